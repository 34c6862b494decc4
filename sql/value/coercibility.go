package value

import (
	"fmt"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value/collate"
)

var (
	errMixOfTwo   = sqlerr.Define(1267, "HY000", "Illegal mix of collations %s and %s for operation '%s'")
	errMixOfThree = sqlerr.Define(1270, "HY000", "Illegal mix of collations %s, %s, %s for operation '%s'")
	errMixOfMany  = sqlerr.Define(1271, "HY000", "Illegal mix of collations for operation '%s'")
)

// A claim is what an operand brings to the choice of a collation.
type claim struct {
	collation    Collation
	coercibility Coercibility
	// ascii is set if the operand can hold nothing that another character set lacks.
	ascii bool
}

func claimOf(t *Type) claim {
	c := claim{collation: t.TextCollation(), coercibility: t.TextCoercibility()}
	c.ascii = t.repertoire == collate.RepertoireASCII || c.coercibility >= CoercibilityNumeric ||
		isASCIICharset(c.collation)
	return c
}

func isASCIICharset(c Collation) bool { return c.Charset() == "ascii" }

func (c claim) String() string {
	names := [...]string{"EXPLICIT", "NONE", "IMPLICIT", "SYSCONST", "COERCIBLE", "NUMERIC", "IGNORABLE"}
	return fmt.Sprintf("(%s,%s)", c.collation.Name(), names[c.coercibility])
}

// CommonCollation applies the rules of coercibility to the operands of op. Two
// that tie may give CoercibilityNone: a string that can be built but not compared.
// Numbers and times alone give CoercibilityNumeric and the default collation,
// which the caller may replace by the connection's.
func CommonCollation(op string, types ...*Type) (Collation, Coercibility, error) {
	winner := claim{CollationBinary, CoercibilityNull, true}
	undecided := false
	for i, t := range types {
		next, ok := claimOf(t), true
		if i > 0 {
			next, ok = winner.against(next)
		}
		if !ok && winner.collation.SameCharset(t.TextCollation()) {
			return 0, 0, illegalMix(op, types)
		}
		if !ok { // a later COLLATE may still decide between two character sets
			next, undecided = claim{collation: CollationBinary, coercibility: CoercibilityNone}, true
		}
		winner = next
	}
	if undecided && winner.coercibility != CoercibilityExplicit {
		return 0, 0, illegalMix(op, types)
	}
	if winner.coercibility == CoercibilityNumeric {
		return CollationDefault, CoercibilityNumeric, nil
	}
	for _, t := range types {
		if !t.literalFits(winner.collation) {
			return 0, 0, illegalMix(op, types)
		}
	}
	return winner.collation, winner.coercibility, nil
}

// literalFits reports whether a literal of type t keeps its bytes or its characters in the character set of c.
func (t *Type) literalFits(c Collation) bool {
	switch {
	case c == CollationBinary || c.SameCharset(t.TextCollation()):
		return true
	case t.literal != "":
		_, lost := c.Recode(t.literal, t.TextCollation())
		return lost < 0
	}
	return t.repertoire == 0 || t.repertoire.Fits(c)
}

// ComparisonCollation is the collation under which op compares its operands.
func ComparisonCollation(op string, types ...*Type) (Collation, error) {
	collation, coercibility, err := CommonCollation(op, types...)
	if err == nil && coercibility == CoercibilityNone {
		err = illegalMix(op, types)
	}
	return collation, err
}

func illegalMix(op string, types []*Type) error {
	switch len(types) {
	case 2:
		return errMixOfTwo.New(claimOf(types[0]), claimOf(types[1]), op)
	case 3:
		return errMixOfThree.New(claimOf(types[0]), claimOf(types[1]), claimOf(types[2]), op)
	}
	return errMixOfMany.New(op)
}

// against decides between two claims, or reports that neither yields.
func (c claim) against(other claim) (winner claim, ok bool) {
	switch {
	case c.collation.SameCharset(other.collation):
		winner, ok = c.withinCharset(other)
	case c.absorbs(other):
		winner, ok = c, true
	case other.absorbs(c):
		winner, ok = other, true
	}
	winner.ascii = c.ascii && other.ascii
	return winner, ok
}

// absorbs reports whether other, of another character set, is converted to c's.
func (c claim) absorbs(other claim) bool {
	mine, theirs := c.collation, other.collation
	switch {
	case c.coercibility > other.coercibility:
		return false
	case mine == CollationBinary:
		return true
	case c.coercibility < other.coercibility:
		return mine.IsUnicode() || theirs == CollationBinary || other.ascii || other.coercibility >= CoercibilitySystem
	case theirs == CollationBinary:
		return false
	case mine.IsUnicode() && (!theirs.IsUnicode() || mine.Charset() == "utf8mb4" || mine.Charset() == "utf32"):
		return true
	}
	return isASCIICharset(theirs) || other.ascii && !c.ascii
}

func (c claim) withinCharset(other claim) (claim, bool) {
	switch {
	case c.coercibility > other.coercibility:
		return other, true
	case c.coercibility < other.coercibility, c.collation == other.collation:
		return c, true
	case c.coercibility == CoercibilityExplicit:
		return claim{}, false
	case c.collation.IsBin() && other.collation.IsBin():
	case c.collation.IsBin():
		return c, true
	case other.collation.IsBin():
		return other, true
	}
	return claim{collation: c.collation.Bin(), coercibility: CoercibilityNone}, true
}

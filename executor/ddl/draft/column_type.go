package draft

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// MySQL's limits on types.
const (
	maxVarcharBytes = 65535
	maxSetMembers   = 64
	maxEnumMembers  = 65535
	maxMemberLength = 255
	// maxComputedVarchar is the longest VARCHAR that MySQL makes to hold an expression.
	maxComputedVarchar = 512
)

var (
	errTooManySetMembers = sqlerr.Define(1097, "HY000", "Too many strings for column %s and SET")
	errConverted         = sqlerr.Define(1246, "HY000", "Converting column '%s' from %s to %s")
	errDuplicateMember   = sqlerr.Define(1291, "HY000", "Column '%s' has duplicated value '%.64s' in %s")
	errIllegalMember     = sqlerr.Define(1367, "22007", "Illegal %s '%.192s' value found during parsing")
	errDeprecated        = sqlerr.Define(1681, "HY000", "%s")
	errTooManyMembers    = sqlerr.Define(3504, "HY000", "Too many enumeration values for column %s.")
	errMemberTooLong     = sqlerr.Define(3505, "HY000", "Too long enumeration/set value for column %s.")
)

// completeType fills in what a declaration leaves out, and checks its limits. A string's collation is set already.
func (b *Builder) completeType(t *value.Type, column string) error {
	if t.IsNumber() {
		b.warnOfDeprecations(t)
	}
	if err := catalog.CompleteType(t, column); err != nil {
		return err
	}
	if t.Members != nil {
		return b.checkMembers(t, column)
	}
	if t.Code == value.TypeVarchar && t.MaxBytes() > maxVarcharBytes {
		return b.convertLongVarchar(t, column)
	}
	return nil
}

func (b *Builder) warnOfDeprecations(t *value.Type) {
	warnIf := func(applies bool, message string) {
		if applies {
			b.stmt.Warn(errDeprecated.New(message))
		}
	}
	const gone = " is deprecated and will be removed in a future release."
	warnIf(t.Zerofill, "The ZEROFILL attribute"+gone+
		" Use the LPAD function to zero-pad numbers, or store the formatted numbers in a CHAR column.")
	// BOOL arrives as TINYINT(1), and earns no warning.
	warnIf(t.IsInteger() && t.Length != parse.Unspecified && (t.Code != value.TypeTinyInt || t.Length != 1),
		"Integer display width"+gone)
	warnIf(t.Code >= value.TypeFloat && t.Scale != parse.Unspecified,
		"Specifying number of digits for floating point data types"+gone)
	warnIf(!t.IsInteger() && t.Unsigned,
		"UNSIGNED for decimal and floating point data types is deprecated and support for it will be removed in a "+
			"future release.")
}

func (b *Builder) convertLongVarchar(t *value.Type, column string) error {
	switch {
	case b.Strict():
		return catalog.ErrColumnTooLong.New(column, maxVarcharBytes/t.Collation.MaxCharBytes())
	case t.Collation == value.CollationBinary:
		b.stmt.Note(errConverted.New(column, "VARBINARY", "BLOB"))
	default:
		b.stmt.Note(errConverted.New(column, "VARCHAR", "TEXT"))
	}
	catalog.FitLargeString(t, t.MaxBytes())
	return nil
}

// recodeMembers brings the members of a declared type into its character set.
func (b *Builder) recodeMembers(t *value.Type, inBytes []bool) {
	t.Members = slices.Clone(t.Members)
	for i, member := range t.Members {
		if i < len(inBytes) && inBytes[i] {
			t.Members[i], _ = t.Collation.Decode(member)
		} else {
			v, _ := value.ClientString(member, b.stmt.Vars.Client, t.Collation)
			t.Members[i] = v.Str()
		}
	}
}

// VariableType checks and completes the type of a stored program's parameter, variable or result.
func (b *Builder) VariableType(declared parse.DeclaredType, database value.Collation) (*value.Type, error) {
	t, err := catalog.VariableType(declared, database)
	switch {
	case err != nil:
		return nil, err
	case t.Members != nil:
		return t, b.checkMembers(t, "")
	case declared.Code == value.TypeVarchar && t.IsLargeString():
		return t, b.convertLongVarchar(new(*t), "")
	}
	return t, nil
}

// checkMembers checks those of an ENUM or a SET.
func (b *Builder) checkMembers(t *value.Type, column string) error {
	switch {
	case t.Code == value.TypeSet && len(t.Members) > maxSetMembers:
		return errTooManySetMembers.New(column)
	case len(t.Members) > maxEnumMembers:
		return errTooManyMembers.New(column)
	case slices.ContainsFunc(t.Members, func(member string) bool { return !utf8.ValidString(member) }):
		return sqlerr.Unsupported("ENUM and SET members that are not text")
	}
	text, seen := value.VarcharType(maxMemberLength, t.Collation), map[string]string{}
	for _, member := range t.Members {
		if utf8.RuneCountInString(member) > maxMemberLength {
			return errMemberTooLong.New(column)
		}
		if t.Code == value.TypeSet && strings.Contains(member, ",") {
			return errIllegalMember.New("set", member)
		}
		key := string(value.AppendKey(nil, value.Text(member), text))
		if first, repeated := seen[key]; repeated {
			if err := b.failIfStrict(sqlerr.LevelNote,
				errDuplicateMember.New(column, first, strings.ToUpper(t.Name()))); err != nil {
				return err
			}
		}
		seen[key] = member
	}
	return nil
}

// packedSize is the number of bytes that MySQL sets aside for a value in a row, on which its limits rest.
func packedSize(t *value.Type) int {
	digitBytes := func(digits int) int { return digits/9*4 + (digits%9+1)/2 }
	switch {
	case t.IsInteger():
		return [...]int{1, 2, 3, 4, 8}[t.Code-value.TypeTinyInt]
	case t.IsTemporal():
		return [...]int{3, 3, 5, 4}[t.Code-value.TypeDate] + (t.Scale+1)/2
	case t.IsLargeString():
		return 9 + int(t.Code-value.TypeTinyText)
	}
	switch t.Code {
	case value.TypeDecimal:
		return digitBytes(t.Length-t.Scale) + digitBytes(t.Scale)
	case value.TypeFloat:
		return 4
	case value.TypeDouble:
		return 8
	case value.TypeBit:
		return (t.Length + 7) / 8
	case value.TypeChar:
		return t.MaxBytes()
	case value.TypeVarchar:
		return t.MaxBytes() + lengthBytes(t.MaxBytes())
	case value.TypeEnum:
		return lengthBytes(len(t.Members))
	case value.TypeSet:
		return (len(t.Members) + 7) / 8
	case value.TypeJSON:
		return 12
	}
	return 1
}

func lengthBytes(n int) int {
	if n > math.MaxUint8 {
		return 2
	}
	return 1
}

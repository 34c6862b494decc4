package value

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/percolite/percolite/sql/value/decimal"
)

// enumValue returns member n of an ENUM, counted from 1. Number 0 is the empty
// string that stands for an invalid value.
func (t *Type) enumValue(n uint64) Value {
	if n == 0 {
		return Value{kind: KindEnum}
	}
	return Value{kind: KindEnum, n: n, s: t.Members[n-1]}
}

// setValue returns the SET of the members whose bits are in mask.
func (t *Type) setValue(mask uint64) Value {
	var names []string
	for i, name := range t.Members {
		if mask&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return Value{kind: KindSet, n: mask, s: strings.Join(names, ",")}
}

func (t *Type) fullSet() uint64 { return math.MaxUint64 >> (64 - len(t.Members)) }

// memberIndex finds a name under the type's collation, or returns -1.
func (t *Type) memberIndex(name string) int {
	if i := slices.Index(t.Members, name); i >= 0 {
		return i
	}
	return slices.IndexFunc(t.Members, func(member string) bool { return t.Collation.Compare(member, name) == 0 })
}

func (t *Type) trimName(name string) string {
	if t.Collation == CollationBinary {
		return name
	}
	return strings.TrimRight(name, " ")
}

// memberNumber reports whether v chooses members by number rather than by name.
func (s *assignment) memberNumber(v Value) (uint64, bool) {
	switch v.kind {
	case KindInt, KindUint, KindBit:
		return v.n, true
	case KindFloat, KindDouble, KindDecimal:
		n, _ := roundToInt(math.Trunc(v.numberAsDouble()))
		return uint64(n), true
	}
	return 0, false
}

// memberNames is v as text in the column's character set.
func (s *assignment) memberNames(v Value, from *Type) string {
	if s.to.Collation == CollationBinary {
		return v.ToBytes(from)
	}
	text := v.ToText()
	if v.isBinary(from) {
		text, _ = s.to.Collation.Decode(text)
	} else if recoded, err := Recode(text, from.TextCollation(), s.to.Collation); err == nil {
		text = recoded
	}
	return text
}

func (s *assignment) enum(v Value, from *Type) Value {
	n, numbered := s.memberNumber(v)
	valid := n != 0
	if !numbered {
		if v.kind == KindEnum && v.n == 0 {
			return v
		}
		name := s.to.trimName(s.memberNames(v, from))
		if i := s.to.memberIndex(name); i >= 0 {
			return s.to.enumValue(uint64(i + 1))
		}
		var err error
		n, err = strconv.ParseUint(decimal.SkipSpace(name), 10, 16)
		valid = err == nil
	}
	if !valid || n > uint64(len(s.to.Members)) {
		s.BadData(s.truncated())
		n = 0
	}
	return s.to.enumValue(n)
}

func (s *assignment) set(v Value, from *Type) Value {
	mask, numbered := s.memberNumber(v)
	valid := mask&^s.to.fullSet() == 0
	if !numbered {
		mask, valid = s.to.parseSet(s.memberNames(v, from))
	}
	if !valid {
		s.BadData(s.truncated())
	}
	return s.to.setValue(mask & s.to.fullSet())
}

// parseSet reads a list of names, or failing that a mask in digits.
func (t *Type) parseSet(list string) (mask uint64, valid bool) {
	if list == "" {
		return 0, true
	}
	valid = true
	for name := range strings.SplitSeq(t.trimName(list), ",") {
		if i := t.memberIndex(name); i >= 0 {
			mask |= 1 << i
		} else {
			valid = false
		}
	}
	if n, err := strconv.ParseUint(decimal.SkipSpace(list), 10, 64); mask == 0 && err == nil && n <= t.fullSet() {
		return n, true
	}
	return mask, valid
}

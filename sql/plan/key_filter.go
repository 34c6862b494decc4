package plan

import (
	"slices"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
)

// A KeyTest is what a condition implies about single columns, in a form that an index can
// answer. Every row that meets the condition passes the test. A nil test passes all rows.
type KeyTest struct {
	// Op is OpAnd or OpOr over children; or it compares column with values, and source is the condition that it came from.
	Op       string
	Children []*KeyTest
	Column   int
	Values   []expr.Expr
	Source   expr.Expr
}

// OpNotNull is the Op of a [KeyTest] for IS NOT NULL.
const OpNotNull = "is not null"

// IsLeaf reports whether k tests one column.
func (k *KeyTest) IsLeaf() bool { return k.Children == nil }

// IsEquality reports whether a leaf lists the values that its column may have.
func (k *KeyTest) IsEquality() bool {
	return k.Op == expr.OpEQ || k.Op == expr.OpIn || k.Op == expr.OpNullSafeEQ || k.Op == expr.OpIsNull
}

// CombineTests joins tests by OpAnd or OpOr. It reuses the slice.
func CombineTests(op string, tests []*KeyTest) *KeyTest {
	if op == expr.OpOr && slices.Contains(tests, nil) {
		return nil
	}
	tests = slices.DeleteFunc(tests, func(k *KeyTest) bool { return k == nil })
	switch len(tests) {
	case 0:
		return nil
	case 1:
		return tests[0]
	}
	return &KeyTest{Op: op, Children: tests}
}

// Terms returns tests that must all pass for k to pass.
func (k *KeyTest) Terms() []*KeyTest {
	switch {
	case k == nil:
		return nil
	case k.Op == expr.OpAnd:
		return k.Children
	}
	return []*KeyTest{k}
}

// Fixes reports whether only one value of a column passes.
func (k *KeyTest) Fixes(column int) bool {
	return slices.ContainsFunc(k.Terms(), func(term *KeyTest) bool {
		return term.IsEquality() && term.Column == column && len(term.Values) <= 1
	})
}

// PartOf returns the position of a column among parts, or -1.
func PartOf(parts []catalog.IndexPart, column int) int {
	return slices.IndexFunc(parts, func(part catalog.IndexPart) bool { return part.Column == column })
}

// OnIndex returns what k says of the columns of an index, with the tests of earlier parts first.
func (k *KeyTest) OnIndex(parts []catalog.IndexPart) *KeyTest {
	if k.IsLeaf() {
		if PartOf(parts, k.Column) < 0 && k.Op != OpConstant {
			return nil
		}
		return k.sharingValues()
	}
	children := make([]*KeyTest, len(k.Children))
	for i, child := range k.Children {
		children[i] = child.OnIndex(parts)
	}
	combined := CombineTests(k.Op, children)
	if combined != nil && combined.Op == expr.OpAnd {
		slices.SortStableFunc(combined.Children, func(a, b *KeyTest) int { return a.firstPart(parts) - b.firstPart(parts) })
	}
	return combined
}

// sharingValues returns a leaf whose values are computed, and warn, once for it and its condition together.
func (k *KeyTest) sharingValues() *KeyTest {
	if !slices.ContainsFunc(k.Values, func(e expr.Expr) bool { return len(e.Children()) > 0 }) {
		return k
	}
	shared := *k
	shared.Values = make([]expr.Expr, len(k.Values))
	for i, e := range k.Values {
		shared.Values[i] = expr.Once(e)
	}
	return &shared
}

func (k *KeyTest) firstPart(parts []catalog.IndexPart) int {
	if k.IsLeaf() {
		return PartOf(parts, k.Column)
	}
	return k.Children[0].firstPart(parts)
}

// KeyReach estimates how far a test narrows an index.
type KeyReach struct {
	// Share is the fraction of the entries that lie in its ranges.
	Share, Ranges float64
	// Depth is the number of leading parts that bound some range, and exact of those that are equal to a value.
	Depth, Exact int
	// Whole is set if every range gives a value other than NULL to every part.
	Whole bool
	// Nullable is set if some part is matched with NULL.
	Nullable bool
}

// A KeyFilter describes the entries of an index that a Scan must read. The keys
// themselves depend on parameters and outer rows, so package keyrange works them out at each opening.
type KeyFilter struct {
	Table *catalog.Table
	Index *catalog.Index
	// Parts are the leading parts of the index that Test restricts.
	Parts []catalog.IndexPart
	Test  *KeyTest
	Reach KeyReach
}

// IsSingle reports whether f gives one whole unique key.
func (f *KeyFilter) IsSingle() bool { return f.Reach.Whole && f.Reach.Ranges == 1 }

// Equalities returns the value of each of Parts if f is one run of equal entries, and otherwise nil.
// IS NULL gives a nil value.
func (f *KeyFilter) Equalities() []expr.Expr {
	if f.Reach.Ranges != 1 || f.Reach.Exact != len(f.Parts) {
		return nil
	}
	values := make([]expr.Expr, len(f.Parts))
	for _, term := range f.Test.Terms() {
		if term.IsEquality() && len(term.Values) == 1 {
			values[PartOf(f.Parts, term.Column)] = term.Values[0]
		}
	}
	return values
}

// Conditions returns the conditions that bound the keys, where they are simple ones.
func (f *KeyFilter) Conditions() (conditions []expr.Expr) {
	for _, term := range f.Test.Terms() {
		if term.IsLeaf() {
			conditions = append(conditions, term.Source)
		}
	}
	return conditions
}

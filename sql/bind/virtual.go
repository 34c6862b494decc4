package bind

import (
	"slices"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/value"
)

// A VIRTUAL column is kept in the row, which serves as long as its value is the same for every connection.
// One that depends on the reader's settings is computed again when it is read, unless an index holds it.

// settingReaders are the functions, of those allowed in a generated column, that read a variable of the connection.
var settingReaders = []string{"aes_decrypt", "aes_encrypt", "date_format", "from_unixtime", "unix_timestamp"}

// computedOnRead returns, in order, the columns of t whose stored values cannot be used.
func computedOnRead(t *catalog.Table, generated []expr.Expr) (columns []plan.Assignment) {
	var varying plan.SlotSet
	for position, e := range generated {
		if !t.Columns[position].IsVirtual() || t.IsIndexed(position) ||
			t.Partitioning.Reads(t.Columns[position].Name) {
			continue
		}
		typ := t.Columns[position].Type
		if typ.Code == value.TypeTimestamp || readsSetting(e) || plan.ReadsAny(e, varying) {
			varying.Add(position)
			columns = append(columns, plan.Assignment{Column: position, Value: &virtualValue{operand: e, typ: typ}})
		}
	}
	return columns
}

func readsSetting(e expr.Expr) bool {
	name, _ := plan.CallOf(e)
	return e.Type().Code == value.TypeTimestamp || slices.Contains(settingReaders, name) ||
		slices.ContainsFunc(e.Children(), readsSetting)
}

// withVirtualColumns puts above a scan the columns that are computed on each read. They take the stored ones' slots.
func (b *binder) withVirtualColumns(scan *plan.Scan) plan.Node {
	var node plan.Node = scan
	if !slices.ContainsFunc(scan.Table.Columns, (*catalog.Column).IsVirtual) {
		return node
	}
	for _, column := range must(CompileRules(scan.Table, b.Settings.Settings)).OnRead {
		computed := shifted(column.Value, scan.Base)
		node = &plan.Project{Input: node, Exprs: []expr.Expr{computed}, Slots: []int{scan.Base + column.Column}}
	}
	return node
}

// A virtualValue fits a value to its column without a word of what is lost, as MySQL does when it reads one.
type virtualValue struct {
	operand expr.Expr
	typ     *value.Type
}

func (v *virtualValue) Type() *value.Type { return v.typ }

func (v *virtualValue) Eval(env *expr.Env) (result value.Value, err error) {
	env.Quietly(func() {
		result, err = v.operand.Eval(env)
		if err == nil {
			result, err = env.Store(result, v.operand.Type(), v.typ, "", 0)
		}
	})
	if result.IsNull() && v.typ.NotNull {
		result = v.typ.Zero()
	}
	return result, err
}

func (v *virtualValue) Children() []expr.Expr { return []expr.Expr{v.operand} }

func (v *virtualValue) WithChildren(children []expr.Expr) expr.Expr {
	return &virtualValue{operand: children[0], typ: v.typ}
}

func (v *virtualValue) String() string { return v.operand.String() }

// storesUnchanged reports whether a column holds an expression's values without
// rounding them or changing how they compare.
func storesUnchanged(column, computed *value.Type) bool {
	switch {
	case column.IsInteger():
		return computed.IsInteger()
	case column.IsString():
		return computed.IsString() && column.Collation == computed.Collation && column.Code != value.TypeChar
	}
	return column.Code == computed.Code && column.Scale >= computed.Scale && column.Members == nil
}

// shifted moves an expression from slots 0 and up to slots base and up.
func shifted(e expr.Expr, base int) expr.Expr {
	return expr.Rewrite(e, func(e expr.Expr) expr.Expr {
		if column, ok := e.(*expr.Column); ok {
			return &expr.Column{Slot: base + column.Slot, Typ: column.Typ, Name: column.Name}
		}
		return nil
	})
}

// indexedExprs makes a [plan.Plan.IndexedExprs]. Few statements have a use for them, so they are compiled on demand.
func indexedExprs(settings expr.Settings) func(*plan.TableRef) []expr.Expr {
	return func(ref *plan.TableRef) []expr.Expr {
		exprs := make([]expr.Expr, len(ref.Table.Columns))
		rules, err := CompileRules(ref.Table, settings)
		if err != nil {
			// An expression that does not compile under these settings matches nothing in the query.
			return exprs
		}
		for i, e := range rules.Generated {
			if e != nil && storesUnchanged(ref.Table.Columns[i].Type, e.Type()) {
				exprs[i] = shifted(e, ref.Base)
			}
		}
		return exprs
	}
}

package plan

import (
	"slices"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/value"
)

// A VIRTUAL column is kept in the row, which serves as long as its value is the same for every connection.
// One that depends on the reader's settings is computed again when it is read, unless an index holds it.

// settingReaders are the functions, of those allowed in a generated column, that read a variable of the connection.
var settingReaders = []string{"aes_decrypt", "aes_encrypt", "date_format", "from_unixtime", "unix_timestamp"}

// computedOnRead returns, in order, the columns of t whose stored values cannot be used.
func computedOnRead(t *catalog.Table, generated []expr.Expr) (columns []Assignment) {
	var varying slotSet
	for position, e := range generated {
		if !t.Columns[position].IsVirtual() || t.IsIndexed(position) {
			continue
		}
		typ := t.Columns[position].Type
		if typ.Code == value.TypeTimestamp || readsSetting(e) || readsAny(e, varying) {
			varying.add(position)
			columns = append(columns, Assignment{Column: position, Value: &virtualValue{operand: e, typ: typ}})
		}
	}
	return columns
}

func readsSetting(e expr.Expr) bool {
	name, _ := callOf(e)
	return e.Type().Code == value.TypeTimestamp || slices.Contains(settingReaders, name) ||
		slices.ContainsFunc(e.Children(), readsSetting)
}

// withVirtualColumns puts above a scan the columns that are computed on each read. They take the stored ones' slots.
func (b *binder) withVirtualColumns(scan *Scan) Node {
	var node Node = scan
	if !slices.ContainsFunc(scan.Table.Columns, (*catalog.Column).IsVirtual) {
		return node
	}
	for _, column := range accepted(CompileRules(scan.Table, b.Settings.Settings)).OnRead {
		computed := shifted(column.Value, scan.Base)
		node = &Project{Input: node, Exprs: []expr.Expr{computed}, Slots: []int{scan.Base + column.Column}}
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

package bind

import (
	"slices"
	"time"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/value"
)

// This file holds the expressions that stand for a value's passing through a table.

// materialized is e as a temporary table would hold it.
func materialized(e expr.Expr) expr.Expr {
	t := materializedType(e.Type())
	if t == e.Type() && (t.Code != value.TypeDecimal || t.Scale == 0) {
		return e
	}
	return &asStored{operand: e, typ: t}
}

// materializedType is the type of the column that a temporary table makes for values of type t.
func materializedType(t *value.Type) *value.Type {
	switch {
	case t.Code == value.TypeNull:
		return value.VarcharType(0, value.CollationBinary)
	case t.HexLiteral || t.Boolean:
		plain := *t
		plain.HexLiteral, plain.Boolean = false, false
		return &plain
	}
	return t
}

// withoutTruth is t for a value that is read from a column or a subquery.
// There a predicate is a plain 1 or 0, also in JSON.
func withoutTruth(t *value.Type) *value.Type {
	if !t.Boolean {
		return t
	}
	plain := *t
	plain.Boolean = false
	return &plain
}

// inColumnOf converts e to t, the type of a set operation's column. There a number that becomes a short
// string is spelled plainly: without a ZEROFILL's zeros, a FLOAT's rounding or a BIT's bytes.
func inColumnOf(e expr.Expr, t *value.Type) expr.Expr {
	switch from := e.Type(); {
	case !t.IsString() || t.IsLargeString():
	case from.Code == value.TypeFloat || from.Code == value.TypeDouble && from.Scale < value.FreeScale:
		return &fitted{operand: expr.Convert(e, value.DoubleType()), typ: t}
	case from.Code == value.TypeBit:
		e = expr.Convert(e, value.BigIntType(true))
	case from.Zerofill:
		plain := *from
		plain.Zerofill = false
		e = expr.Convert(e, &plain)
	}
	return expr.Convert(e, t)
}

// stagedItem is a select item as it leaves the temporary table by which MySQL groups, or computes a
// window or a derived table. There a derived table's aggregated text is as coercible as a column's. Unless
// it comes straight from a column, a YEAR or a BIT is an unsigned integer, an aggregated FLOAT is a
// DOUBLE, and a derived table's INT is a BIGINT.
func (blk *block) stagedItem(it *item) expr.Expr {
	t := it.expr.Type()
	call, aggregated := parse.Bare(it.node).(*ast.AggregateFuncExpr)
	switch {
	case blk.derived && aggregated && t.IsString():
		column := *t
		column.Coercibility = value.CoercibilityColumn
		return &asStored{operand: it.expr, typ: &column}
	case it.field.stored() != nil, aggregated && isName(call.Args[0]):
		return it.expr
	case t.Code == value.TypeFloat && aggregated && (blk.derived || blk.groupsInTable()):
		double := *t
		double.Code = value.TypeDouble
		return expr.Convert(it.expr, &double)
	case t.Code == value.TypeInt && blk.derived && it.field == nil:
		wide := *t
		wide.Code, wide.Length = value.TypeBigInt, t.Precision()
		if !t.Unsigned {
			wide.Length += len("-")
		}
		return &asStored{operand: it.expr, typ: &wide}
	case t.Code != value.TypeYear && t.Code != value.TypeBit:
		return it.expr
	}
	integer := value.BigIntType(true)
	if t.Code == value.TypeYear || t.Length <= 32 {
		integer.Code, integer.Length = value.TypeInt, len("4294967295")
	}
	return expr.Convert(it.expr, integer.WithNotNull(t.NotNull))
}

// groupsInTable reports whether MySQL keeps the running results of the groups in a
// temporary table. It sorts instead for ROLLUP, or if any call is DISTINCT or collects its rows,
// and does neither for keys that are all constant.
func (blk *block) groupsInTable() bool {
	varies := func(key *groupKey) bool { return !plan.IsConstant(key.expr) || plan.IsVolatile(key.expr) }
	return slices.ContainsFunc(blk.groups, varies) && blk.level == nil &&
		!slices.ContainsFunc(blk.calls, func(call aggregateCall) bool { return call.Distinct || call.Collects() })
}

// roundQuotients drops, in place, the hidden digits of those that have any.
func roundQuotients(args []expr.Expr) {
	for i, arg := range args {
		if hasQuotient(arg) {
			args[i] = materialized(arg)
		}
	}
}

func hasQuotient(e expr.Expr) bool {
	name, args := plan.CallOf(e)
	return name == expr.OpDiv || slices.ContainsFunc(args, hasQuotient)
}

func isName(node ast.ExprNode) bool {
	_, ok := parse.Bare(node).(*ast.ColumnNameExpr)
	return ok
}

// asStored drops what no table keeps: the hidden digits of a quotient, and a hex literal's being a number too.
type asStored struct {
	operand expr.Expr
	typ     *value.Type
}

func (s *asStored) Type() *value.Type { return s.typ }

func (s *asStored) Eval(env *expr.Env) (value.Value, error) {
	v, err := s.operand.Eval(env)
	if v.IsHexLiteral() {
		v = value.Bytes(v.Str())
	}
	return v.Rounded(), err
}

func (s *asStored) Children() []expr.Expr { return []expr.Expr{s.operand} }

func (s *asStored) WithChildren(children []expr.Expr) expr.Expr {
	return &asStored{operand: children[0], typ: s.typ}
}

func (s *asStored) String() string { return s.operand.String() }

// fitted stores a value in a column of a recursive table.
// In strict mode one that does not fit is an error, even in a SELECT.
type fitted struct {
	operand expr.Expr
	typ     *value.Type
	column  string
}

func (f *fitted) Type() *value.Type { return f.typ }

func (f *fitted) Eval(env *expr.Env) (value.Value, error) {
	v, err := f.operand.Eval(env)
	if err != nil {
		return v, err
	}
	wasStrict := env.Strict
	env.Strict = env.Mode.Has(value.ModeStrict)
	v, err = env.Store(v, f.operand.Type(), f.typ, f.column, 1)
	env.Strict = wasStrict
	if err != nil {
		return v, err
	}
	return v, env.Escalated()
}

func (f *fitted) Children() []expr.Expr { return []expr.Expr{f.operand} }

func (f *fitted) WithChildren(children []expr.Expr) expr.Expr {
	return &fitted{operand: children[0], typ: f.typ, column: f.column}
}

func (f *fitted) String() string { return f.operand.String() }

// constantDefault is the default of a column that has a constant one.
func constantDefault(c *catalog.Column) expr.Expr {
	if c.Type.Code == value.TypeTimestamp {
		return &storedTimestamp{stored: string(c.Default.Constant), typ: c.Type}
	}
	return &expr.Const{Value: must(value.DecodeStored(string(c.Default.Constant), c.Type, time.UTC)), Typ: c.Type}
}

// storedTimestamp is a constant instant, which each connection sees in its own zone.
type storedTimestamp struct {
	stored string
	typ    *value.Type
}

func (s *storedTimestamp) Type() *value.Type { return s.typ }

func (s *storedTimestamp) Eval(env *expr.Env) (value.Value, error) {
	return value.DecodeStored(s.stored, s.typ, env.Zone)
}

func (s *storedTimestamp) Volatility() expr.Volatility { return expr.PerStatement }

func (s *storedTimestamp) Children() []expr.Expr { return nil }

func (s *storedTimestamp) WithChildren([]expr.Expr) expr.Expr { return s }

func (s *storedTimestamp) String() string { return "default" }

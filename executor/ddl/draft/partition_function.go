package draft

import (
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/opcode"

	"github.com/percolite/percolite/sql/bind"
	"github.com/percolite/percolite/sql/builtin"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/format"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/partition"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

const (
	partitionClause = "partition function"
	unsteadyMessage = "Constant, random or timezone-dependent expressions in (sub)partitioning function are not allowed"
)

var (
	errUnsteadySyntax = sqlerr.Define(1064, "42000", unsteadyMessage)
	errUnsteady       = sqlerr.Define(1486, "HY000", unsteadyMessage)
	errNullBound      = sqlerr.Define(1566, "HY000", "Not allowed to use NULL value in VALUES LESS THAN")
)

var (
	dates = []value.Code{value.TypeDate, value.TypeDateTime}
	times = []value.Code{value.TypeTime, value.TypeDateTime}

	// partitionFunctions are those that may place a row. If one has types, it must be given a column of one of them.
	partitionFunctions = map[string][]value.Code{
		"abs": nil, "ceiling": nil, "floor": nil, "mod": nil,
		"year": dates, "quarter": dates, "month": dates, "yearweek": dates, "weekday": dates, "datediff": dates,
		"dayofmonth": dates, "dayofweek": dates, "dayofyear": dates, "to_days": dates, "to_seconds": dates,
		"hour": times, "minute": times, "second": times, "microsecond": times, "time_to_sec": times,
		"unix_timestamp": {value.TypeTimestamp}, "extract": times, "from_days": {},
		ast.DateLiteral: nil, ast.TimeLiteral: nil, ast.TimestampLiteral: nil,
	}
	partitionOperators = []opcode.Op{opcode.Plus, opcode.Minus, opcode.Mul, opcode.IntDiv, opcode.Mod}
)

// screenPartitionExpression refuses what may appear neither in a partition function nor in a partition's values.
func screenPartitionExpression(e ast.ExprNode) error {
	unsteady, allowed := false, true
	e.Accept(inspector(func(n ast.Node) bool {
		switch n := n.(type) {
		case *parse.Literal, *ast.ColumnNameExpr, *ast.ColumnName, *ast.ParenthesesExpr, *ast.TimeUnitExpr:
		case *ast.UnaryOperationExpr:
			allowed = allowed && slices.Contains(partitionOperators, n.Op)
		case *ast.BinaryOperationExpr:
			allowed = allowed && slices.Contains(partitionOperators, n.Op)
		case *ast.VariableExpr:
			unsteady = true
		case *ast.FuncCallExpr:
			name := format.FunctionName(n)
			_, known := partitionFunctions[name]
			varies := slices.Contains(varyingFunctions, name) && (!known || len(n.Args) == 0)
			unsteady, allowed = unsteady || varies || !known && !builtin.IsFunction(n.FnName.L), allowed && known
		default:
			allowed = false
		}
		return true
	}))
	switch {
	case unsteady:
		return errUnsteadySyntax.New()
	case !allowed:
		return partition.ErrNotAllowed.New()
	}
	return nil
}

// partitionValue computes a constant of VALUES LESS THAN or VALUES IN. Nil is MAXVALUE.
func (b *Builder) partitionValue(e ast.ExprNode) (catalog.PartitionValue, error) {
	if e == nil {
		return catalog.PartitionValue{Kind: catalog.PartitionMaxValue}, nil
	}
	if err := screenPartitionExpression(e); err != nil {
		return catalog.PartitionValue{}, err
	}
	bound, err := bind.OverTable(&catalog.Table{}, e, b.stmt.ExprSettings(), partitionClause)
	if err != nil {
		return catalog.PartitionValue{}, err
	}
	v, err := b.Evaluate(bound)
	switch {
	case err != nil || v.IsNull():
		return catalog.PartitionValue{Kind: catalog.PartitionNull}, err
	case bound.Type().IsInteger() || bound.Type().Code == value.TypeYear:
		return catalog.PartitionValue{Kind: catalog.PartitionInteger, Text: []byte(v.String())}, nil
	case v.Kind() == value.KindBytes:
		return catalog.PartitionValue{Kind: catalog.PartitionBytes, Text: []byte(v.Str())}, nil
	}
	return catalog.PartitionValue{Kind: catalog.PartitionText, Text: []byte(v.String())}, nil
}

// buildPartitionFunction checks a function, given as the statement has it or else as the table has it, and stores it.
func (b *Builder) buildPartitionFunction(d *Draft, scheme *catalog.Scheme, e ast.ExprNode) (err error) {
	if e == nil {
		if e, err = parse.Expression(scheme.Function); err != nil {
			return err
		}
	}
	if err := screenPartitionExpression(e); err != nil {
		return err
	}
	if _, err := bind.OverTable(&d.Table, e, b.stmt.ExprSettings(), partitionClause); err != nil {
		return err
	}
	scheme.Columns = nil
	scheme.Function, err = format.Expression(e, b.stmt.Vars.Connection, func(name string) string {
		name = d.Columns[d.FindColumn(name)].Name
		if !slices.Contains(scheme.Columns, name) {
			scheme.Columns = append(scheme.Columns, name)
		}
		return parse.QuoteName(name)
	})
	if err == nil && (scheme.Columns == nil || !d.isSteady(e)) {
		return errUnsteady.New()
	}
	return err
}

// isSteady reports whether a function's result is the same in every time zone, on every day.
func (d *Draft) isSteady(e ast.ExprNode) bool {
	if _, isColumn := parse.Bare(e).(*ast.ColumnNameExpr); isColumn {
		return true
	}
	steady := true
	e.Accept(inspector(func(n ast.Node) bool {
		if column, ok := n.(*ast.ColumnNameExpr); ok {
			steady = steady && !d.isColumnOf(column, []value.Code{value.TypeTimestamp})
		}
		call, ok := n.(*ast.FuncCallExpr)
		if !ok || partitionFunctions[format.FunctionName(call)] == nil {
			return true
		}
		types, args := partitionFunctions[format.FunctionName(call)], call.Args
		if unit, isExtract := args[0].(*ast.TimeUnitExpr); isExtract {
			types, args = typesWithUnit(unit.Unit.String()), args[1:]
		}
		if call.FnName.L == "yearweek" {
			args = args[:1]
		}
		for _, arg := range args {
			steady = steady && d.isColumnOf(arg, types)
		}
		return false
	}))
	return steady
}

func typesWithUnit(unit string) []value.Code {
	switch {
	case unit == "WEEK":
		return nil
	case slices.Contains([]string{"YEAR", "YEAR_MONTH", "QUARTER", "MONTH", "DAY"}, unit):
		return dates
	case strings.HasPrefix(unit, "DAY_"):
		return []value.Code{value.TypeDateTime}
	}
	return times
}

func (d *Draft) isColumnOf(e ast.ExprNode, types []value.Code) bool {
	column, ok := parse.Bare(e).(*ast.ColumnNameExpr)
	return ok && slices.Contains(types, d.Columns[d.FindColumn(column.Name.Name.O)].Type.Code)
}

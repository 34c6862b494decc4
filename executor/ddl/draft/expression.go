package draft

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/bind"
	"github.com/percolite/percolite/sql/builtin"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/format"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

var (
	errLaterGenerated = sqlerr.Define(3107, "HY000",
		"Generated column can refer only to generated columns defined prior to it.")
	errIndexGivesJSON = sqlerr.Define(3753, "42000",
		"Cannot create a functional index on a function that returns a JSON or GEOMETRY value.")
	errIndexGivesText = sqlerr.Define(3757, "HY000",
		"Cannot create a functional index on an expression that returns a BLOB or TEXT. Please consider using CAST.")
	errIndexOnColumn = sqlerr.Define(3762, "HY000",
		"Functional index on a column is not supported. Consider using a regular index instead.")
	errLaterDefault = sqlerr.Define(3767, "HY000",
		"Default value expression of column '%s' cannot refer to a column defined after it "+
			"if that column is a generated column or has an expression as default value.")
	errDefaultVariable = sqlerr.Define(3772, "HY000",
		"Default value expression of column '%s' cannot refer user or system variables.")
	errIndexFunction = sqlerr.Define(3758, "HY000",
		"Expression of functional index '%[1]s' contains a disallowed function.")
)

// A use is a place in which a table keeps an expression, with the errors for what
// may not appear there. Each error takes the name of the column, index or check.
type use struct {
	clause string
	// varies is set if the value may depend on the time, chance or the connection.
	varies bool
	// function takes the function's name too.
	function, subquery, variable, rowValue, autoIncrement sqlerr.Kind
}

var (
	generatedUse = use{
		clause: "generated column function",
		function: sqlerr.Define(3763, "HY000",
			"Expression of generated column '%s' contains a disallowed function: %s."),
		subquery: sqlerr.Define(3102, "HY000",
			"Expression of generated column '%s' contains a disallowed function."),
		variable:      errDefaultVariable,
		rowValue:      sqlerr.Define(3764, "HY000", "Expression of generated column '%s' cannot refer to a row value."),
		autoIncrement: sqlerr.Define(3109, "HY000", "Generated column '%s' cannot refer to auto-increment column."),
	}
	defaultUse = use{
		clause: "default value expression",
		varies: true,
		function: sqlerr.Define(3770, "HY000",
			"Default value expression of column '%s' contains a disallowed function: %s."),
		subquery: sqlerr.Define(3769, "HY000",
			"Default value expression of column '%s' contains a disallowed function."),
		variable: errDefaultVariable,
		rowValue: sqlerr.Define(3771, "HY000",
			"Default value expression of column '%s' cannot refer to a row value."),
		autoIncrement: sqlerr.Define(3768, "HY000",
			"Default value expression of column '%s' cannot refer to an auto-increment column."),
	}
	indexUse = use{
		clause:        "functional index",
		function:      errIndexFunction,
		subquery:      errIndexFunction,
		variable:      errDefaultVariable,
		rowValue:      sqlerr.Define(3800, "HY000", "Expression of functional index '%s' cannot refer to a row value."),
		autoIncrement: sqlerr.Define(3754, "HY000", "Functional index '%s' cannot refer to an auto-increment column."),
	}
	checkUse = use{
		clause: "check constraint",
		function: sqlerr.Define(3814, "HY000",
			"An expression of a check constraint '%s' contains disallowed function: %s."),
		subquery: sqlerr.Define(3815, "HY000",
			"An expression of a check constraint '%s' contains disallowed function."),
		variable: sqlerr.Define(3816, "HY000",
			"An expression of a check constraint '%s' cannot refer to a user or system variable."),
		rowValue:      sqlerr.Define(3817, "HY000", "Check constraint '%s' cannot refer to a row value."),
		autoIncrement: sqlerr.Define(3818, "HY000", "Check constraint '%s' cannot refer to an auto-increment column."),
	}
)

var (
	// varyingFunctions may be used in a default only.
	varyingFunctions = []string{
		"connection_id", "curdate", "current_user", "curtime", "database", "now", "rand", "random_bytes", "sysdate",
		"unix_timestamp", "user", "utc_date", "utc_time", "utc_timestamp", "uuid", "uuid_short",
	}
	// unstorableFunctions may not be used in any stored expression.
	unstorableFunctions = []string{
		"benchmark", "current_role", "found_rows", "get_lock", "is_free_lock", "is_used_lock", "last_insert_id",
		"load_file",
		"name_const", "release_all_locks", "release_lock", "row_count", "sleep", "version",
	}
)

// An inspector visits a tree from the top, and skips what lies under a node for which it returns false.
type inspector func(ast.Node) bool

func (f inspector) Enter(n ast.Node) (ast.Node, bool) { return n, !f(n) }
func (f inspector) Leave(n ast.Node) (ast.Node, bool) { return n, true }

// screen refuses an expression that cannot be put to this use.
func (u *use) screen(e ast.ExprNode, owner string) (err error) {
	if _, isRow := parse.Bare(e).(*ast.RowExpr); isRow {
		return u.rowValue.New(owner)
	}
	e.Accept(inspector(func(n ast.Node) bool {
		err = cmp.Or(err, u.screenNode(n, owner))
		return err == nil
	}))
	return err
}

func (u *use) screenNode(n ast.Node, owner string) error {
	switch n := n.(type) {
	case *ast.SubqueryExpr, *parse.Param, *parse.Local:
		return u.subquery.New(owner)
	case *ast.VariableExpr:
		return u.variable.New(owner)
	case *ast.AggregateFuncExpr:
		return sqlerr.MisplacedAggregate.New()
	case *ast.WindowFuncExpr:
		return sqlerr.MisplacedWindow.New(strings.ToLower(n.Name))
	case *ast.MatchAgainst:
		return u.function.New(owner, "match")
	case *ast.ValuesExpr:
		return u.function.New(owner, "values")
	case *ast.FuncCallExpr:
		function := format.FunctionName(n)
		if n.Schema.O != "" {
			return u.function.New(owner, parse.QuoteName(n.Schema.O)+"."+parse.QuoteName(n.FnName.O))
		}
		if slices.Contains(unstorableFunctions, function) || !u.varies && slices.Contains(varyingFunctions, function) {
			return u.function.New(owner, function)
		}
	}
	return nil
}

// columnsNamedIn lists the columns that an expression reads, as it spells them.
func columnsNamedIn(e ast.ExprNode) (names []string) {
	e.Accept(inspector(func(n ast.Node) bool {
		if column, ok := n.(*ast.ColumnName); ok {
			names = append(names, column.Name.O)
		}
		return true
	}))
	return names
}

// Reads reports whether a stored expression reads a column.
func Reads(text, column string) bool {
	if text == "" {
		return false
	}
	e, err := parse.Expression(text)
	return err == nil &&
		slices.ContainsFunc(columnsNamedIn(e), func(name string) bool { return strings.EqualFold(name, column) })
}

// A storedExpression is an expression that has been checked against a draft.
type storedExpression struct {
	text  string
	bound expr.Expr
	// columns are the positions of those that it reads.
	columns []int
}

// storeExpression checks an expression, given as the statement has it or else as
// the table has it. What is bound is the text to be stored, so that is known to work.
func (b *Builder) storeExpression(
	d *Draft, u *use, owner string, e ast.ExprNode, text string,
) (stored storedExpression, err error) {
	if e != nil {
		if err := u.screen(e, owner); err != nil {
			return stored, err
		}
		text, err = format.Expression(e, b.stmt.Vars.Connection, func(name string) string {
			if position := d.FindColumn(name); position >= 0 {
				name = d.Columns[position].Name
			}
			return parse.QuoteName(name)
		})
		if err != nil {
			return stored, err
		}
	}
	if e, err = parse.Expression(text); err != nil {
		return stored, err
	}
	for _, name := range columnsNamedIn(e) {
		position := d.FindColumn(name)
		if position < 0 {
			return stored, sqlerr.UnknownColumn.New(name, u.clause)
		}
		if d.Columns[position].AutoIncrement {
			return stored, u.autoIncrement.New(owner)
		}
		stored.columns = append(stored.columns, position)
	}
	stored.text = text
	stored.bound, err = bind.OverTable(&d.Table, e, b.stmt.ExprSettings(), u.clause)
	if sqlerr.DoesNotExist.Matches(err) || sqlerr.NoDatabaseSelected.Matches(err) {
		err = u.function.New(owner, parse.QuoteName(unknownFunctionIn(e)))
	}
	return stored, err
}

func unknownFunctionIn(e ast.ExprNode) (name string) {
	e.Accept(inspector(func(n ast.Node) bool {
		if call, ok := n.(*ast.FuncCallExpr); ok && !builtin.IsFunction(call.FnName.L) {
			name = call.FnName.O
		}
		return name == ""
	}))
	return name
}

// HasDefaultExpression reports whether the default must be computed for each row.
func (c *Column) HasDefaultExpression() bool {
	return c.defaultValue != nil || c.Default != nil && c.Default.Expression != ""
}

// buildColumnExpressions stores the expressions of generated columns and defaults. A row's
// columns are computed from first to last, so neither may read one that is computed later.
func (b *Builder) buildColumnExpressions(d *Draft) error {
	for position, c := range d.ColumnDrafts {
		readsLater := func(e storedExpression, computed func(*Column) bool) bool {
			return slices.ContainsFunc(e.columns, func(read int) bool {
				return read >= position && computed(d.ColumnDrafts[read])
			})
		}
		switch {
		case c.IsGenerated():
			e, err := b.storeExpression(d, &generatedUse, c.Name, c.generated, c.Generated)
			if err != nil {
				return err
			}
			c.Generated = e.text
			if readsLater(e, (*Column).IsGenerated) {
				return errLaterGenerated.New()
			}
		case c.HasDefaultExpression():
			e, err := b.storeExpression(d, &defaultUse, c.Name, c.defaultValue, c.Default.Expression)
			if err != nil {
				return err
			}
			c.Default = &catalog.Default{Expression: e.text}
			if readsLater(e, (*Column).IsGenerated) || readsLater(e, (*Column).HasDefaultExpression) {
				return errLaterDefault.New(c.Name)
			}
		}
	}
	return nil
}

// indexExpressionColumn makes the hidden generated column that holds a part's expression.
func (b *Builder) indexExpressionColumn(d *Draft, index string, p part) (_ *Column, err error) {
	if _, isColumn := parse.Bare(p.expression).(*ast.ColumnNameExpr); isColumn {
		return nil, errIndexOnColumn.New()
	}
	c := &Column{Column: catalog.Column{Role: catalog.RoleIndexExpr, Invisible: true}, Old: p.hidden}
	if p.hidden != nil {
		c.Generated, c.Element = p.hidden.Generated, p.hidden.Element
	} else if p.expression, c.Element, err = b.cutArrayCast(p.expression); err != nil {
		return nil, err
	}
	e, err := b.storeExpression(d, &indexUse, index, p.expression, c.Generated)
	if err != nil {
		return nil, err
	}
	c.Generated, c.Type = e.text, storableType(e.bound.Type()).WithNotNull(false)
	switch {
	case c.Element != nil:
		c.Type = storableType(expr.JSONType())
	case c.Type.Code == value.TypeJSON:
		return nil, errIndexGivesJSON.New()
	case c.Type.IsLargeString() && !c.Type.IsGeometry():
		return nil, errIndexGivesText.New()
	}
	return c, nil
}

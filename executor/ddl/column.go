package ddl

import (
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

var (
	errLargeDefault    = sqlerr.Define(1101, "42000", "BLOB, TEXT, GEOMETRY or JSON column '%s' can't have a default value")
	errInvalidOnUpdate = sqlerr.Define(1294, "HY000", "Invalid ON UPDATE clause for '%s' column")
)

// reservedColumnNames are those of InnoDB's own columns.
var reservedColumnNames = []string{"db_row_id", "db_trx_id", "db_roll_ptr"}

func checkColumnName(column string) error {
	if slices.Contains(reservedColumnNames, strings.ToLower(column)) {
		return errColumnName.New(column)
	}
	return checkName(column, errColumnName)
}

// attributes are the parts of a column's definition that can be judged only once all of it is read.
type attributes struct {
	collation              collationChoice
	defaultValue, onUpdate ast.ExprNode
	primary, unique        bool
}

// defineColumn reads a column's definition. It adds the keys and checks in it to d, but not the column.
func (r *Runner) defineColumn(d *draft, def *parse.ColumnDef) (*column, error) {
	declared := def.Type
	c := &column{Column: catalog.Column{Name: def.Name, Type: &declared.Type, Invisible: def.Invisible}}
	a := attributes{collation: collationChoice{declared.Charset, declared.CollationName}}
	for _, option := range def.Options {
		if err := r.readAttribute(d, c, &a, option); err != nil {
			return nil, err
		}
	}
	if err := c.setCollation(a.collation, declared.BinaryCollation, d.Collation); err != nil {
		return nil, err
	}
	if err := r.completeType(c.Type, c.Name); err != nil {
		return nil, err
	}
	if err := c.setAutomaticValues(a.onUpdate); err != nil {
		return nil, err
	}
	if a.primary {
		d.indexes = append(d.indexes, &index{Index: catalog.Index{Primary: true, Unique: true}, parts: []part{{column: c.Name}}})
	}
	if a.unique {
		d.indexes = append(d.indexes, &index{Index: catalog.Index{Unique: true}, parts: []part{{column: c.Name}}})
	}
	if a.defaultValue != nil {
		return c, r.setDefault(c, a.defaultValue)
	}
	return c, nil
}

func (r *Runner) readAttribute(d *draft, c *column, a *attributes, option *ast.ColumnOption) (err error) {
	switch option.Tp {
	case ast.ColumnOptionNotNull:
		c.Type.NotNull = true
	case ast.ColumnOptionNull:
		c.Type.NotNull, c.saidNull = false, true
	case ast.ColumnOptionAutoIncrement:
		c.AutoIncrement, c.Type.NotNull = true, true
	case ast.ColumnOptionPrimaryKey:
		a.primary, c.Type.NotNull = true, true
	case ast.ColumnOptionUniqKey:
		a.unique = true
	case ast.ColumnOptionDefaultValue:
		a.defaultValue = option.Expr
	case ast.ColumnOptionOnUpdate:
		a.onUpdate = option.Expr
	case ast.ColumnOptionCollate:
		a.collation.collation = option.StrValue
	case ast.ColumnOptionComment:
		c.Comment, err = r.fitComment(option.Expr.(ast.ValueExpr).GetString(), c.Name, columnComment)
	case ast.ColumnOptionGenerated:
		c.generated, c.Stored = option.Expr, option.Stored
	case ast.ColumnOptionCheck:
		d.addCheck(option.ConstraintName, option.Expr, option.Enforced, c.Name)
	case ast.ColumnOptionReference, ast.ColumnOptionColumnFormat, ast.ColumnOptionStorage:
		// MySQL gives these no effect either.
	default:
		err = unsupported(option)
	}
	return err
}

func (c *column) setCollation(choice collationChoice, bytewise bool, tableDefault value.Collation) error {
	t := c.Type
	if t.Code == value.TypeJSON {
		choice.charset = "binary"
	}
	collation, err := choice.resolve(tableDefault)
	if err != nil || !t.IsString() && t.Members == nil {
		return err
	}
	if bytewise {
		collation = collation.Bin()
	}
	t.Collation, t.Coercibility = collation, value.CoercibilityColumn
	c.OwnCollation = choice != collationChoice{} || bytewise
	return nil
}

func (c *column) isGenerated() bool { return c.generated != nil || c.Generated != "" }

// setAutomaticValues checks AUTO_INCREMENT and any ON UPDATE.
func (c *column) setAutomaticValues(onUpdate ast.ExprNode) error {
	c.OnUpdateNow = onUpdate != nil
	switch {
	case c.AutoIncrement && c.isGenerated():
		return sqlerr.WrongUsage.New("AUTO_INCREMENT", "generated column")
	case c.OnUpdateNow && c.isGenerated():
		return sqlerr.WrongUsage.New("ON UPDATE", "generated column")
	case c.AutoIncrement && !c.Type.IsInteger():
		return catalog.ErrColumnSpecifier.New(c.Name)
	case c.OnUpdateNow && !isNowFor(onUpdate, c.Type):
		return errInvalidOnUpdate.New(c.Name)
	}
	return nil
}

// isNowFor reports whether e is CURRENT_TIMESTAMP at the scale of a DATETIME or TIMESTAMP.
func isNowFor(e ast.ExprNode, t *value.Type) bool {
	call, ok := e.(*ast.FuncCallExpr)
	if !ok || catalog.FunctionName(call) != "now" || t.Code != value.TypeDateTime && t.Code != value.TypeTimestamp {
		return false
	}
	if len(call.Args) == 0 {
		return t.Scale == 0
	}
	scale, ok := call.Args[0].(*parse.Literal)
	return ok && scale.Value.Int() == int64(t.Scale)
}

func (r *Runner) setDefault(c *column, e ast.ExprNode) error {
	if c.isGenerated() {
		return sqlerr.WrongUsage.New("DEFAULT", "generated column")
	}
	c.Default, c.defaultValue, c.NoDefault = nil, nil, false
	switch e := e.(type) {
	case *ast.ParenthesesExpr:
		c.Default, c.defaultValue = &catalog.Default{}, e
	case *ast.FuncCallExpr:
		if isNowFor(e, c.Type) {
			c.Default = &catalog.Default{Now: true}
			break
		}
		if catalog.FunctionName(e) == "now" {
			return sqlerr.InvalidDefault.New(c.Name)
		}
		return r.setConstantDefault(c, e)
	default:
		return r.setConstantDefault(c, e)
	}
	if c.AutoIncrement {
		return sqlerr.InvalidDefault.New(c.Name)
	}
	return nil
}

func (r *Runner) setConstantDefault(c *column, e ast.ExprNode) error {
	bound, err := plan.BindOverTable(&catalog.Table{}, e, r.stmt.ExprSettings(), "field list")
	if err != nil {
		return err
	}
	v, err := r.evaluate(bound)
	switch {
	case err != nil:
		return err
	case v.IsNull() && c.AutoIncrement:
		return nil
	case v.IsNull() && !c.Type.NotNull:
		c.Default = &catalog.Default{Null: true}
		return nil
	case v.IsNull(), c.AutoIncrement, c.Type.Members != nil && !bound.Type().IsString():
		return sqlerr.InvalidDefault.New(c.Name)
	case c.Type.IsLargeString() || c.Type.Code == value.TypeJSON:
		if v.String() != "" {
			return errLargeDefault.New(c.Name)
		}
		return r.failIfStrict(sqlerr.LevelWarning, errLargeDefault.New(c.Name))
	}
	return r.storeDefault(c, v, bound.Type())
}

// storeDefault makes v the column's default, if it fits without loss.
func (r *Runner) storeDefault(c *column, v value.Value, from *value.Type) error {
	trial := value.Context{Mode: r.stmt.Eval.Mode, Zone: r.stmt.Eval.Zone, Now: r.stmt.Eval.Now}
	trial.Strict = true
	if !r.strict() {
		trial.Mode &^= value.ModeNoZeroDate | value.ModeNoZeroInDate
	}
	v, err := trial.Store(v, from, c.Type, c.Name, 1)
	if err != nil || trial.Escalated() != nil {
		return sqlerr.InvalidDefault.New(c.Name)
	}
	for _, condition := range trial.Conditions() {
		r.stmt.Eval.Add(condition.Level, condition.Err)
	}
	c.Default = &catalog.Default{Constant: storedForm(v, c.Type)}
	return nil
}

// storedForm is nil only for NULL.
func storedForm(v value.Value, t *value.Type) []byte {
	if v.IsNull() {
		return nil
	}
	return value.AppendStored([]byte{}, v, t)
}

// evaluate computes an expression that reads no column.
func (r *Runner) evaluate(e expr.Expr) (value.Value, error) {
	var env expr.Env
	r.stmt.AttachEnv(&env)
	return e.Eval(&env)
}

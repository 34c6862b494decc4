package draft

import (
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/bind"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/format"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

var (
	errLargeDefault = sqlerr.Define(1101, "42000",
		"BLOB, TEXT, GEOMETRY or JSON column '%s' can't have a default value")
	errInvalidOnUpdate = sqlerr.Define(1294, "HY000", "Invalid ON UPDATE clause for '%s' column")
)

// reservedColumnNames are those of InnoDB's own columns.
var reservedColumnNames = []string{"db_row_id", "db_trx_id", "db_roll_ptr"}

func checkColumnName(column string) error {
	if slices.Contains(reservedColumnNames, strings.ToLower(column)) {
		return errColumnName.New(column)
	}
	return CheckName(column, errColumnName)
}

// attributes are the parts of a column's definition that can be judged only once all of it is read.
type attributes struct {
	collation              collationChoice
	defaultValue, onUpdate ast.ExprNode
	primary, unique        bool
}

// defineColumn reads a column's definition. It adds the keys and checks in it to d, but not the column.
func (b *Builder) defineColumn(d *Draft, def *parse.ColumnDef) (*Column, error) {
	declared := def.Type
	c := &Column{Column: catalog.Column{Name: def.Name, Type: &declared.Type, Invisible: def.Invisible}}
	a := attributes{collation: collationChoice{declared.Charset, declared.CollationName}}
	for _, option := range def.Options {
		if err := b.readAttribute(d, c, &a, option); err != nil {
			return nil, err
		}
	}
	if err := c.setCollation(a.collation, declared.BinaryCollation, d.Collation); err != nil {
		return nil, err
	}
	b.recodeMembers(c.Type, declared.InBytes)
	if err := b.completeType(c.Type, c.Name); err != nil {
		return nil, err
	}
	if err := c.setAutomaticValues(a.onUpdate); err != nil {
		return nil, err
	}
	if a.primary {
		d.IndexDrafts = append(d.IndexDrafts,
			&Index{Index: catalog.Index{Primary: true, Unique: true}, parts: []part{{column: c.Name}}})
	}
	if a.unique {
		d.IndexDrafts = append(d.IndexDrafts,
			&Index{Index: catalog.Index{Unique: true}, parts: []part{{column: c.Name}}})
	}
	if a.defaultValue != nil {
		return c, b.setDefault(c, a.defaultValue)
	}
	return c, nil
}

func (b *Builder) readAttribute(d *Draft, c *Column, a *attributes, option *ast.ColumnOption) (err error) {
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
		c.Comment, err = b.fitComment(option.Expr.(ast.ValueExpr).GetString(), c.Name, columnComment)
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

func (c *Column) setCollation(choice collationChoice, bytewise bool, tableDefault value.Collation) error {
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

// IsGenerated reports whether the column is VIRTUAL or STORED.
func (c *Column) IsGenerated() bool { return c.generated != nil || c.Generated != "" }

// setAutomaticValues checks AUTO_INCREMENT and any ON UPDATE.
func (c *Column) setAutomaticValues(onUpdate ast.ExprNode) error {
	c.OnUpdateNow = onUpdate != nil
	switch {
	case c.AutoIncrement && c.IsGenerated():
		return sqlerr.WrongUsage.New("AUTO_INCREMENT", "generated column")
	case c.OnUpdateNow && c.IsGenerated():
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
	if !ok || format.FunctionName(call) != "now" || t.Code != value.TypeDateTime && t.Code != value.TypeTimestamp {
		return false
	}
	if len(call.Args) == 0 {
		return t.Scale == 0
	}
	scale, ok := call.Args[0].(*parse.Literal)
	return ok && scale.Value.Int() == int64(t.Scale)
}

func (b *Builder) setDefault(c *Column, e ast.ExprNode) error {
	if c.IsGenerated() {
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
		if format.FunctionName(e) == "now" {
			return sqlerr.InvalidDefault.New(c.Name)
		}
		return b.setConstantDefault(c, e)
	default:
		return b.setConstantDefault(c, e)
	}
	if c.AutoIncrement {
		return sqlerr.InvalidDefault.New(c.Name)
	}
	return nil
}

func (b *Builder) setConstantDefault(c *Column, e ast.ExprNode) error {
	bound, err := bind.OverTable(&catalog.Table{}, e, b.stmt.ExprSettings(), "field list")
	if err != nil {
		return err
	}
	v, err := b.Evaluate(bound)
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
		return b.failIfStrict(sqlerr.LevelWarning, errLargeDefault.New(c.Name))
	}
	return b.storeDefault(c, v, bound.Type())
}

// storeDefault makes v the column's default, if it fits without loss.
func (b *Builder) storeDefault(c *Column, v value.Value, from *value.Type) error {
	trial := value.Context{Mode: b.stmt.Eval.Mode, Zone: b.stmt.Eval.Zone, Now: b.stmt.Eval.Now}
	trial.Strict = true
	if !b.Strict() {
		trial.Mode &^= value.ModeNoZeroDate | value.ModeNoZeroInDate
	}
	v, err := trial.Store(v, from, c.Type, c.Name, 1)
	if err != nil || trial.Escalated() != nil {
		return sqlerr.InvalidDefault.New(c.Name)
	}
	for _, condition := range trial.Conditions() {
		b.stmt.Eval.Add(condition.Level, condition.Err)
	}
	c.Default = &catalog.Default{Constant: StoredForm(v, c.Type)}
	return nil
}

// StoredForm is nil only for NULL.
func StoredForm(v value.Value, t *value.Type) []byte {
	if v.IsNull() {
		return nil
	}
	return value.AppendStored([]byte{}, v, t)
}

// Evaluate computes an expression that reads no column.
func (b *Builder) Evaluate(e expr.Expr) (value.Value, error) {
	var env expr.Env
	b.stmt.AttachEnv(&env)
	return e.Eval(&env)
}

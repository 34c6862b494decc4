package bind

import (
	"slices"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/builtin"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// The errors of [OverTable] that MySQL numbers differently for each kind of stored expression.
var (
	ErrStoredSubquery = sqlerr.Unsupported("a subquery in a table's definition")
	ErrStoredVariable = sqlerr.Unsupported("a variable or parameter in a table's definition")
)

// OverTable binds a stored expression with slot i for column i. It refuses
// subqueries, aggregates, variables and parameters. clause names the place in errors.
func OverTable(t *catalog.Table, e ast.ExprNode, settings expr.Settings, clause string) (bound expr.Expr, err error) {
	b, s := tableBinder(t, settings)
	b.storedClause = clause
	err = catch(func() { bound = b.expr(s, e) })
	return bound, err
}

func tableBinder(t *catalog.Table, settings expr.Settings) (*binder, *scope) {
	b := newBinder(nil, Request{Settings: Settings{Settings: settings, Database: t.Database}})
	b.plan.Uses = []plan.Use{{Table: t}}
	src := &source{database: t.Database, alias: t.Name, table: t, scan: &plan.Scan{TableRef: &plan.TableRef{Table: t}}}
	src.addColumnsOf(t, 0)
	return b, scopeOver(relationOf(nil, src), inValues)
}

// CompileRules compiles a table's defaults, generated columns and checks.
func CompileRules(t *catalog.Table, settings expr.Settings) (*plan.Rules, error) {
	rules := &plan.Rules{Defaults: make([]expr.Expr, len(t.Columns)), Generated: make([]expr.Expr, len(t.Columns))}
	// What a table's definition means must not depend on who writes to it.
	settings.Collation = value.CollationDefault
	b, s := tableBinder(t, settings)
	compile := func(text, clause string) expr.Expr {
		b.storedClause = clause
		return b.expr(s, must(parse.Expression(text)))
	}
	err := catch(func() {
		for i, c := range t.Columns {
			switch {
			case c.Element != nil:
				index := t.Indexes[slices.IndexFunc(t.Indexes, func(index *catalog.Index) bool { return index.Has(i) })]
				cast := builtin.CastArray(c.Element, index.Name)
				rules.Generated[i] = must(b.Call(plan.OpCastArray, cast, compile(c.Generated, "functional index")))
			case c.Generated != "":
				rules.Generated[i] = compile(c.Generated, "generated column function")
			case c.Default == nil:
			case c.Default.Expression != "":
				rules.Defaults[i] = compile(c.Default.Expression, "default value expression")
			case c.Default.Now:
				rules.Defaults[i] = b.call(ast.Now, b.constant(value.Int(int64(c.Type.Scale))))
			case c.Default.Null:
				rules.Defaults[i] = b.constant(value.Null)
			default:
				rules.Defaults[i] = constantDefault(c)
			}
		}
		for _, check := range t.Checks {
			if check.Enforced {
				rules.Checks = append(rules.Checks,
					plan.CheckRule{Name: check.Name, Condition: compile(check.Expression, "check constraint")})
			}
		}
	})
	if err != nil {
		return nil, err
	}
	rules.OnRead = computedOnRead(t, rules.Generated)
	return rules, nil
}

// defaultOf binds DEFAULT(column).
func (b *binder) defaultOf(s *scope, n *ast.DefaultExpr) expr.Expr {
	if n.Name == nil {
		throw(errDefaultInValues.New())
	}
	var f *field
	for at := s; at != nil && f == nil; at = at.outer {
		f = at.from.findOne(n.Name, s.clause.String())
	}
	if f == nil {
		throw(sqlerr.UnknownColumn.New(spelling(n.Name), s.clause))
	}
	b.resolved.noteColumn(n.Name, f, nil, false)
	f = f.shown()
	if f == nil {
		throw(sqlerr.NoDefault.New(n.Name.Name.O))
	}
	c := f.definition()
	switch d := c.Default; {
	case d == nil && (c.Generated != "" || c.Type.NotNull && !c.AutoIncrement):
		throw(sqlerr.NoDefault.New(c.Name))
	case d != nil && d.Expression != "":
		throw(errDefaultIsComputed.New())
	case d != nil && !d.Null && !d.Now:
		return constantDefault(c)
	case c.Type.NotNull:
		return &expr.Const{Value: c.Type.Zero(), Typ: c.Type}
	}
	return &expr.Const{Typ: c.Type}
}

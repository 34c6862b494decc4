package bind

import (
	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// ErrArgumentCount refuses a call of a routine.
var ErrArgumentCount = sqlerr.Define(1318, "42000", "Incorrect number of arguments for %s %s; expected %d, got %d")

// Scalar binds req.Node, an expression of a stored program, as a Query of one value. to, unless nil, is the type of
// the variable that it is for. With locks, its subqueries lock what they read, as those of an INSERT do.
func Scalar(env Environment, req Request, to *value.Type, locks bool) (*plan.Plan, error) {
	return newBinder(env, req).run(func(b *binder) plan.Statement {
		if locks {
			b.lockSources()
		}
		e := b.expr(scopeOver(&relation{}, inValues), req.Node.(ast.ExprNode))
		result := (&query{root: oneEmptyRow(), items: []item{{expr: e}}}).result()
		if to != nil {
			result.Outputs[0] = expr.AsStored(e, to)
		}
		return result
	})
}

// local binds a variable of a stored program, all of whose variables are the parameters of each of its plans.
func (b *binder) local(v *parse.Variable) expr.Expr {
	b.rejectInDefinition()
	if v.Type == nil {
		throw(sqlerr.UnknownColumn.New(v.Name, v.Row))
	}
	return &expr.Param{Index: v.Slot, Typ: v.Type}
}

// readsVariable notes that the plan rests on the type of a user variable.
func (b *binder) readsVariable(name string) {
	if !b.listsVariables {
		b.plan.SingleUse = true
		return
	}
	b.plan.Variables = append(b.plan.Variables, plan.Variable{Name: name, Type: b.env.UserVariableType(name)})
}

func (b *binder) storedFunction(s *scope, n *ast.FuncCallExpr) expr.Expr {
	database := b.databaseOr(n.Schema.O)
	if b.storedClause != "" || b.env == nil {
		throw(sqlerr.DoesNotExist.New(parse.Function, dotted(database, n.FnName.O)))
	}
	p := must(b.env.Function(database, n.FnName.O, len(b.views) > 0))
	if len(n.Args) != len(p.Parameters) {
		throw(ErrArgumentCount.New(p.Kind, p.FullName(), len(p.Parameters), len(n.Args)))
	}
	args := make([]expr.Expr, len(n.Args))
	for i, parameter := range p.Parameters {
		args[i] = expr.AsStored(must(expr.Assigned(b.expr(s, n.Args[i]), parameter.Type)), parameter.Type)
	}
	if b.resolved != nil {
		b.resolved.storedCalls[n] = true
	}
	f := &plan.Function{Program: p, Via: b.via}
	b.plan.Functions = append(b.plan.Functions, f)
	b.setsVariables = b.setsVariables || p.HasEffects
	return f.Call(args)
}

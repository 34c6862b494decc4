package bind

import (
	"math"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/builtin"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/collate"
)

func (b *binder) constant(v value.Value) expr.Expr {
	return &expr.Const{Value: v, Typ: value.TypeOf(v, b.Collation)}
}

func (b *binder) literal(n *parse.Literal) expr.Expr {
	if n.Form == parse.FormBoolean {
		return &expr.Const{Value: n.Value, Typ: truthType(true)}
	}
	v, collation := plan.LiteralValue(n, &b.Settings.Settings)
	if v.Kind() == value.KindText && (n.Collation != 0 || b.resolved != nil) && !collation.Holds(v.Str()) {
		illFormed := value.IllFormed(v.Str(), collation)
		// The catalog can keep no text that is ill-formed.
		if b.resolved != nil || n.Form != parse.FormPlain && collation.MaxCharBytes() > 1 {
			throw(illFormed)
		}
		b.warn(illFormed)
	}
	t := value.TypeOf(v, collation)
	if n.OnlyFraction {
		t.Length = t.Scale
	}
	return &expr.Const{Value: v, Typ: t}
}

// rejectInDefinition throws an error for a variable or a parameter in text that the schema keeps.
func (b *binder) rejectInDefinition() {
	if b.storedClause != "" {
		throw(ErrStoredVariable)
	}
	if b.resolved != nil {
		throw(parse.ErrViewHasVariable.New())
	}
}

func (b *binder) parameter(n *parse.Param) expr.Expr {
	b.rejectInDefinition()
	if n.Index >= len(b.params) {
		throw(sqlerr.Syntax.New("?", 1))
	}
	return b.params[n.Index]
}

// rowCount binds the count or the offset of a LIMIT.
func (b *binder) rowCount(s *scope, node ast.ExprNode) expr.Expr {
	return must(expr.Assigned(b.expr(s, node), value.BigIntType(true)))
}

func (b *binder) variable(s *scope, n *ast.VariableExpr) expr.Expr {
	b.rejectInDefinition()
	name := strings.ToLower(n.Name)
	switch {
	case n.IsSystem:
		return b.systemVariable(name, n)
	case n.Value != nil:
		assigned := b.expr(s, n.Value)
		if b.env.UserVariableType(name).Code == value.TypeNull && b.assignedTypes[name] == nil {
			b.noteAssigned(name, value.VarcharType(math.MaxUint16/4, b.Collation))
		}
		return expr.AssignUserVariable(name, assigned)
	}
	b.readsVariable(name)
	if t := b.assignedTypes[name]; t != nil {
		return expr.UserVariable(name, t)
	}
	if b.setsVariables {
		return expr.UserVariable(name, b.env.UserVariableType(name))
	}
	return expr.SteadyUserVariable(name, b.env.UserVariableType(name))
}

func (b *binder) noteAssigned(name string, t *value.Type) {
	if b.assignedTypes == nil {
		b.assignedTypes = map[string]*value.Type{}
	}
	b.assignedTypes[name] = t
}

func (b *binder) systemVariable(name string, n *ast.VariableExpr) expr.Expr {
	scope := AnyScope
	switch {
	case n.IsInstance:
		throw(sqlerr.UnknownVariable.New("instance." + name))
	case n.IsGlobal:
		scope = GlobalScope
	case n.ExplicitScope:
		scope = SessionScope
	}
	t, global, err := b.env.SystemVariableType(name, scope)
	return expr.SystemVariable(name, global, must(t, err))
}

// castType is the type that a CAST names, on a connection with the given collation.
func castType(n *ast.FuncCastExpr, connection value.Collation) *value.Type {
	declared := must(parse.TypeOf(n.Tp))
	t := declared.Type
	if !t.IsString() {
		return &t
	}
	t.Code = value.TypeChar
	if t.Length == parse.Unspecified {
		t.Code = value.TypeVarchar
	}
	t.Collation = connection
	if declared.Charset != "" {
		var known bool
		t.Collation, known = collate.LookupCharset(declared.Charset)
		if !known {
			throw(sqlerr.UnknownCharset.New(declared.Charset))
		}
	}
	if declared.BinaryCollation {
		t.Collation = t.Collation.Bin()
	}
	return &t
}

func (b *binder) jsonValue(s *scope, n *parse.JSONValue) expr.Expr {
	var returning *value.Type
	if n.Returning != nil {
		returning = castType(n.Returning, value.CollationUTF8Bin)
	}
	return must(builtin.JSONValue(b.Settings.Settings, b.expr(s, n.Document), b.constant(value.Text(n.Path)), returning,
		b.jsonFallback(n.OnEmpty), b.jsonFallback(n.OnError)))
}

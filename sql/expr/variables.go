package expr

import "github.com/percolite/percolite/sql/value"

const opVariable, opAssign = "variable", ":="

// UserVariable reads @name, converted to the type t that it had when bound.
func UserVariable(name string, t *value.Type) Expr { return userVariable(name, t, Volatile) }

// SteadyUserVariable is UserVariable in a statement that assigns to none, where it is as good as a constant.
func SteadyUserVariable(name string, t *value.Type) Expr { return userVariable(name, t, PerStatement) }

func userVariable(name string, t *value.Type, volatility Volatility) Expr {
	return variableCall(opVariable, "@"+name, t.WithNotNull(false), volatility, func(x invocation, _ []value.Value) (value.Value, error) {
		v, current := x.Connection.UserVariable(name)
		if v.IsNull() || v.Kind() == t.Kind() && !t.IsString() {
			return v, nil
		}
		return x.Convert(v, current, t)
	})
}

// AssignUserVariable is @name := e.
func AssignUserVariable(name string, e Expr) Expr {
	e = AsVariable(e)
	return variableCall(opAssign, "@"+name, e.Type(), Volatile, func(x invocation, args []value.Value) (value.Value, error) {
		x.Connection.SetUserVariable(name, args[0], x.call.typ)
		return args[0], nil
	}, e)
}

// AsVariable converts e to what a user variable can hold: an integer, a DECIMAL, a DOUBLE or a string.
func AsVariable(e Expr) Expr {
	switch t := e.Type(); classOf(t) {
	case classExact, classDouble:
		return toNumber(e)
	case classNull:
		return toString(e, value.CollationBinary)
	default:
		return Convert(e, value.StringType(t.CharLength(), t.TextCollation(), value.CoercibilityColumn))
	}
}

// SystemVariable reads @@name.
func SystemVariable(name string, global bool, t *value.Type) Expr {
	spelling := "@@" + name
	if global {
		spelling = "@@global." + name
	}
	return variableCall(opVariable, spelling, t, PerStatement, func(x invocation, _ []value.Value) (value.Value, error) {
		return x.Connection.SystemVariable(name, global)
	})
}

func variableCall(op, spelling string, t *value.Type, volatility Volatility, f body, args ...Expr) Expr {
	return (&Call{Name: op, Args: args, typ: t, detail: spelling, volatility: volatility, compile: leniently(f)}).link()
}

package expr

import (
	"slices"
	"strings"

	"github.com/percolite/percolite/sql/value"
)

const opVariable, opUnsetVariable, opAssign = "variable", "unset variable", ":="

// unsetVariableLength is the length of a variable whose value is not known yet.
const unsetVariableLength = 16383

// UserVariable reads @name, converted to the type t that it had when bound. A
// variable that was never set has the type of NULL, and takes one from its use.
func UserVariable(name string, t *value.Type) Expr { return userVariable(name, t, Volatile) }

// SteadyUserVariable is UserVariable in a statement that assigns to none, where it is as good as a constant.
func SteadyUserVariable(name string, t *value.Type) Expr { return userVariable(name, t, PerStatement) }

func userVariable(name string, t *value.Type, volatility Volatility) Expr {
	op := opVariable
	if t.Code == value.TypeNull {
		op, t = opUnsetVariable, value.VarcharType(unsetVariableLength, value.CollationBinary)
	}
	if t.IsInteger() {
		t = IntType(len("-18446744073709551615"), t.Unsigned)
	}
	read := variableCall(op, "@"+name, t.WithNotNull(false), volatility,
		func(x Invocation, _ []value.Value) (value.Value, error) {
			v, current := x.Connection.UserVariable(name)
			if v.IsNull() || v.Kind() == t.Kind() && !t.IsString() {
				return v, nil
			}
			return x.Convert(v, current, t)
		})
	if t.Code == value.TypeDecimal {
		// The value has its own scale, which AsWritten shows.
		return NewConversion(read, t)
	}
	return read
}

// typeUnsetVariables gives each variable that was never set the type of the
// operands that it meets, so that IFNULL(@n, 0) is an integer, or else makes it text.
func (s Settings) typeUnsetVariables(name string, args []Expr) {
	isUnset := func(e Expr) bool {
		c, ok := e.(*Call)
		return ok && c.Name == opUnsetVariable
	}
	if !slices.ContainsFunc(args, isUnset) {
		return
	}
	t := value.VarcharType(unsetVariableLength, s.Collation)
	for _, peer := range peersOf(name, args) {
		if !isUnset(peer) && peer.Type().Code != value.TypeNull {
			t = AsVariable(peer).Type()
			break
		}
	}
	for i, arg := range args {
		if isUnset(arg) {
			args[i] = UserVariable(strings.TrimPrefix(arg.String(), "@"), t)
		}
	}
}

// peersOf returns the arguments of a function that are expected to be alike.
func peersOf(name string, args []Expr) []Expr {
	if _, compares := relations[name]; compares {
		return args
	}
	switch name {
	case "if":
		return args[1:]
	case OpCase:
		return resultsOf(args)
	case OpAdd, OpSub, OpMul, OpDiv, OpMod, OpIn, OpBetween, "ifnull", "coalesce", "greatest", "least":
		return args
	}
	return nil
}

// AssignUserVariable is @name := e.
func AssignUserVariable(name string, e Expr) Expr {
	held, t := AsVariable(e), e.Type()
	if held.Type().IsString() {
		t = value.StringType(t.CharLength(), t.TextCollation(), value.CoercibilityColumn).WithNotNull(t.NotNull)
	} else if t.Code != value.TypeDecimal {
		t = held.Type()
	}
	return variableCall(opAssign, "@"+name, t, Volatile, func(x Invocation, args []value.Value) (value.Value, error) {
		v := args[0]
		if err := x.Connection.SetUserVariable(name, v, held.Type()); err != nil {
			return value.Null, err
		}
		if v.Kind() == value.KindDecimal {
			v = value.Decimal(v.Decimal().Show(min(v.Scale(), t.Scale)))
		}
		return v, nil
	}, held)
}

// AsVariable converts e to what a user variable can hold: an integer, a DECIMAL, a DOUBLE or a string.
func AsVariable(e Expr) Expr {
	switch t := e.Type(); {
	case t.Code == value.TypeDecimal:
		return ConvertBy(e, widestDecimal(), func(_ *value.Context, v value.Value) value.Value {
			return value.Decimal(v.Decimal().Unhidden())
		})
	case t.Boolean:
		return NewConversion(e, value.BigIntType(false))
	case classOf(t) == classExact:
		return Convert(e, value.BigIntType(NumericType(t).Unsigned))
	case classOf(t) == classDouble:
		return Convert(e, DoubleType())
	default:
		return NewConversion(AsWritten(e),
			value.StringType(max(t.CharLength(), unsetVariableLength), t.TextCollation(), value.CoercibilityColumn))
	}
}

// SystemVariable reads @@name.
func SystemVariable(name string, global bool, t *value.Type) Expr {
	spelling := "@@" + name
	if global {
		spelling = "@@global." + name
	}
	return variableCall(opVariable, spelling, t, PerStatement, func(x Invocation, _ []value.Value) (value.Value, error) {
		return x.Connection.SystemVariable(name, global)
	})
}

func variableCall(op, spelling string, t *value.Type, volatility Volatility, f Body, args ...Expr) Expr {
	return (&Call{Name: op, Args: args, Typ: t, Detail: spelling, volatility: volatility, compile: Leniently(f)}).link()
}

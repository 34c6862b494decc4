package expr

import (
	"slices"
	"strings"

	"github.com/percolite/percolite/sql/value"
)

// A statement that assigns to a variable may change its type on the way, as @sum := @sum + price does to a zero.
// MySQL keeps the first type for the variable as a result. An operator that wants a fraction or a string
// asks the present value for one, and so loses nothing.

// rereadAs returns a read, as type t, of the variable that e reads as an integer. It returns nil for anything else.
func rereadAs(e Expr, t *value.Type) Expr {
	c, ok := e.(*Call)
	if !ok || c.Name != opVariable || c.volatility != Volatile || !c.Typ.IsInteger() {
		return nil
	}
	return AsWritten(UserVariable(strings.TrimPrefix(c.Detail, "@"), t))
}

// rereadBesideDecimals replaces, in place, the integer variables that an operator would compute with as decimals.
func rereadBesideDecimals(name string, args []Expr) {
	isDecimal := func(e Expr) bool { return e.Type().Code == value.TypeDecimal }
	if name != OpDiv && !slices.ContainsFunc(peersOf(name, args), isDecimal) {
		return
	}
	for i, arg := range args {
		if reread := rereadAs(arg, value.DecimalType(len("18446744073709551615"), 0)); reread != nil {
			args[i] = reread
		}
	}
}

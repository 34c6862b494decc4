package expr

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// builtins holds every operator and scalar function, by lower-case name. Since
// it is made from the families' tables, no entry of theirs may refer to it: to
// build on another function, use [binding.apply].
var builtins = mergeFamilies(
	arithmeticOperators, bitOperators, logicalOperators, comparisonOperators,
	castFunctions, controlFunctions, informationFunctions, lockFunctions,
	stringFunctions, numericFunctions, regexpFunctions, hashFunctions,
	dateFunctions, jsonFunctions, uuidFunctions, inetFunctions, miscFunctions,
)

func mergeFamilies(families ...map[string]builtin) map[string]builtin {
	merged := map[string]builtin{}
	for _, family := range families {
		for name, f := range family {
			if _, taken := merged[name]; taken {
				panic("two built-in functions are named " + name)
			}
			merged[name] = f
		}
	}
	return merged
}

// IsFunction reports whether name is a built-in.
func IsFunction(name string) bool {
	_, ok := builtins[name]
	return ok
}

// Call types an operator or a function over args, or says why it cannot.
func (s Settings) Call(name string, args ...Expr) (Expr, error) {
	f, ok := builtins[name]
	if !ok {
		return nil, sqlerr.DoesNotExist.New("FUNCTION", name)
	}
	e, err := s.apply(name, f, args...)
	if c, ok := e.(*Call); ok && c.size > maxExpressionSize {
		return nil, errExpressionSize.New(maxExpressionSize)
	}
	return e, err
}

// maxExpressionSize bounds the work of walking a tree in which row comparisons have repeated their operands.
const maxExpressionSize = 1 << 24

var errExpressionSize = sqlerr.Define(1436, "HY000", "Thread stack overrun: an expression expands to more than %d terms")

// apply types a call of f under the given name.
func (s Settings) apply(name string, f builtin, args ...Expr) (Expr, error) {
	if len(args) < f.minArgs || len(args) > f.maxArgs {
		return nil, wrongArgumentCount(name)
	}
	if !f.takesRows && slices.ContainsFunc(args, isRow) {
		return nil, sqlerr.OperandColumns.New(1)
	}
	if !anyInRows(args, isLifted) {
		return s.applyAt(nil, name, f, args)
	}
	if err := admitLifted(name, args); err != nil {
		return nil, err
	}
	e, err := s.applyAt(nil, name, f, args)
	if err == nil {
		deferDateChecks(e)
	}
	return e, err
}

// applyAt is apply for a call whose place expects a type, or none if place is nil.
func (s Settings) applyAt(place *value.Type, name string, f builtin, written []Expr) (Expr, error) {
	args := slices.Clone(written)
	s.typeUnsetVariables(name, args)
	rereadBesideDecimals(name, args)
	untyped, err := typeMarkers(name, args, place)
	if err != nil {
		return nil, err
	}
	e, err := f.bind(&binding{Settings: s, name: name, args: args, volatility: f.volatility})
	if c, ok := e.(*Call); ok && err == nil {
		notePlaces(c)
		if untyped && place == nil && c.retype == nil {
			c.retype = s.retyper(c, f, name, slices.Clone(written))
		}
	}
	return e, err
}

// keywordFunctions have their arguments spelled out in MySQL's grammar.
var keywordFunctions = strings.Fields(`ascii charset coalesce collation current_user database date day format hour if
	insert_func left log microsecond minute month quarter repeat replace reverse right row_count schema second time
	timestamp truncate user week year`)

func wrongArgumentCount(name string) error {
	if slices.Contains(keywordFunctions, name) {
		return sqlerr.Syntax.New(")", 1)
	}
	return sqlerr.WrongArgumentCount.New(name)
}

func isRow(e Expr) bool {
	c, ok := e.(*Call)
	return ok && c.Name == OpRow
}

// unlimited is the most arguments of a function that takes any number.
const unlimited = math.MaxInt

// A builtin is one entry in a family's table. Make it with [strict1], [strict2],
// [strict3], [strict], [lenient] or, if none of those fits, [custom].
type builtin struct {
	minArgs, maxArgs int
	takesRows        bool
	volatility       Volatility
	bind             func(b *binding) (Expr, error)
}

// custom is a function that types itself and evaluates its arguments as it likes.
//
//	custom(1, 1, func(b *binding) (Expr, error) {
//		return b.call(b.args[0].Type(), func(c *Call) evaluator { return c.operands[0].Eval }), nil
//	})
func custom(minArgs, maxArgs int, bind func(b *binding) (Expr, error)) builtin {
	return builtin{minArgs: minArgs, maxArgs: maxArgs, bind: bind}
}

// overRows marks an operator whose operands may be rows.
func (f builtin) overRows() builtin {
	f.takesRows = true
	return f
}

// perStatement marks a function that reads the clock or the connection.
func (f builtin) perStatement() builtin {
	f.volatility = PerStatement
	return f
}

// volatile marks a function that has an effect, or a new value each time.
func (f builtin) volatile() builtin {
	f.volatility = Volatile
	return f
}

// neverNull marks a [strict] function that gives NULL only for NULL.
func (f builtin) neverNull() builtin {
	bind := f.bind
	f.bind = func(b *binding) (Expr, error) {
		e, err := bind(b)
		if c, ok := e.(*Call); ok {
			c.typ = c.typ.WithNotNull(all(c.Args, isNotNull))
		}
		return e, err
	}
	return f
}

// A binding is a call that is being typed.
type binding struct {
	Settings
	name string
	// args may be replaced by their conversions.
	args       []Expr
	volatility Volatility
	// collation and coercibility are those on which the asString arguments
	// agree or, if there are none, those of a literal.
	collation    value.Collation
	coercibility value.Coercibility
}

// call completes the binding.
func (b *binding) call(t *value.Type, compile compiler) *Call {
	return (&Call{Name: b.name, Args: b.args, typ: t, volatility: b.volatility, compile: compile}).link()
}

// constant returns the value of argument i if literals alone decide it. It
// serves typing only: the warnings that it drops are raised at execution.
func (b *binding) constant(i int) (value.Value, bool) {
	if i >= len(b.args) || !isLiteral(b.args[i]) {
		return value.Null, false
	}
	v, err := b.args[i].Eval(b.bindingEnv())
	return v, err == nil
}

// bindingEnv evaluates literals while a statement is bound.
func (s Settings) bindingEnv() *Env {
	ctx := &value.Context{Mode: s.Mode, Zone: time.UTC}
	ctx.Strict = s.Strict
	return &Env{Context: ctx, Cancel: impatient}
}

// isLiteral reports whether e is made of constants and immutable calls.
func isLiteral(e Expr) bool {
	switch e := e.(type) {
	case *Const:
		return true
	case *Call:
		return e.invariant && e.volatility == Immutable && all(e.Args, isLiteral)
	}
	return false
}

// An invocation is a call that is being evaluated. Through it a function warns
// (x.Warn, x.BadData), converts (x.ToInt) and keeps state ([stateOf]).
type invocation struct {
	*Env
	call *Call
}

// text makes the result of a string function: bytes if its type is binary.
func (x invocation) text(s string) value.Value { return stringValue(x.call.typ, s) }

func stringValue(t *value.Type, s string) value.Value {
	if t.Collation == value.CollationBinary {
		return value.Bytes(s)
	}
	return value.Text(s)
}

// outOfRange is the error for a result that overflows the named type.
func (c *Call) outOfRange(typeName string) error {
	return sqlerr.ValueOutOfRange.New(typeName, c.String())
}

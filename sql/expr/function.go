package expr

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// Operators are the functions whose meaning the optimizer knows, by name.
var Operators = MergeFamilies(
	arithmeticOperators, logicalOperators, comparisonOperators, castFunctions, controlFunctions,
)

// MergeFamilies makes one table of several, which must share no name.
func MergeFamilies(families ...map[string]Function) map[string]Function {
	merged := map[string]Function{}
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

// Call types a call of f, under the given name, or says why it cannot.
func (s Settings) Call(name string, f Function, args ...Expr) (Expr, error) {
	e, err := s.Apply(name, f, args...)
	if c, ok := e.(*Call); ok && c.size > maxExpressionSize {
		return nil, errExpressionSize.New(maxExpressionSize)
	}
	return e, err
}

// maxExpressionSize bounds the work of walking a tree in which row comparisons have repeated their operands.
const maxExpressionSize = 1 << 24

var errExpressionSize = sqlerr.Define(1436, "HY000",
	"Thread stack overrun: an expression expands to more than %d terms")

// Apply is Call for a part of a larger call, which is left to check the size.
func (s Settings) Apply(name string, f Function, args ...Expr) (Expr, error) {
	if len(args) < f.MinArgs || len(args) > f.MaxArgs {
		return nil, wrongArgumentCount(name)
	}
	if !f.takesRows && slices.ContainsFunc(args, IsRow) {
		return nil, sqlerr.OperandColumns.New(1)
	}
	if err := admitLifted(name, args); err != nil {
		return nil, err
	}
	return s.applyAt(nil, name, f, args)
}

// applyAt is apply for a call whose place expects a type, or none if place is nil.
func (s Settings) applyAt(place *value.Type, name string, f Function, written []Expr) (Expr, error) {
	args := slices.Clone(written)
	s.typeUnsetVariables(name, args)
	rereadBesideDecimals(name, args)
	untyped, err := TypeMarkers(name, args, place)
	if err != nil {
		return nil, err
	}
	e, err := f.Bind(&Binding{Settings: s, Name: name, Args: args, Volatility: f.volatility})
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

// IsRow reports whether e is a row constructor.
func IsRow(e Expr) bool {
	c, ok := e.(*Call)
	return ok && c.Name == OpRow
}

// Unlimited is the most arguments of a function that takes any number.
const Unlimited = math.MaxInt

// A Function is one entry in a table of operators or built-ins. Make it with [Custom], or as package builtin does.
type Function struct {
	MinArgs, MaxArgs int
	takesRows        bool
	volatility       Volatility
	Bind             func(b *Binding) (Expr, error)
}

// Custom is a function that types itself and evaluates its arguments as it likes.
//
//	custom(1, 1, func(b *binding) (Expr, error) {
//		return b.call(b.args[0].Type(), func(c *Call) evaluator { return c.operands[0].Eval }), nil
//	})
func Custom(minArgs, maxArgs int, bind func(b *Binding) (Expr, error)) Function {
	return Function{MinArgs: minArgs, MaxArgs: maxArgs, Bind: bind}
}

// overRows marks an operator whose operands may be rows.
func (f Function) overRows() Function {
	f.takesRows = true
	return f
}

// PerStatement marks a function that reads the clock or the connection.
func (f Function) PerStatement() Function {
	f.volatility = PerStatement
	return f
}

// Volatile marks a function that has an effect, or a new value each time.
func (f Function) Volatile() Function {
	f.volatility = Volatile
	return f
}

// NeverNull marks a [strict] function that gives NULL only for NULL.
func (f Function) NeverNull() Function {
	bind := f.Bind
	f.Bind = func(b *Binding) (Expr, error) {
		e, err := bind(b)
		if c, ok := e.(*Call); ok {
			c.Typ = c.Typ.WithNotNull(All(c.Args, IsNotNull))
		}
		return e, err
	}
	return f
}

// A Binding is a call that is being typed.
type Binding struct {
	Settings
	Name string
	// Args may be replaced by their conversions.
	Args       []Expr
	Volatility Volatility
	// AgreedCollation and coercibility are those on which the asString arguments
	// agree or, if there are none, those of a literal.
	AgreedCollation    value.Collation
	AgreedCoercibility value.Coercibility
}

// Finish completes the binding.
func (b *Binding) Finish(t *value.Type, compile Compiler) *Call {
	return (&Call{Name: b.Name, Args: b.Args, Typ: t, volatility: b.Volatility, compile: compile}).link()
}

// Constant returns the value of argument i if literals alone decide it. It
// serves typing only: the warnings that it drops are raised at execution.
func (b *Binding) Constant(i int) (value.Value, bool) {
	if i >= len(b.Args) || !IsLiteral(b.Args[i]) {
		return value.Null, false
	}
	v, err := b.Args[i].Eval(b.BindingEnv())
	return v, err == nil
}

// BindingEnv evaluates literals while a statement is bound.
func (s Settings) BindingEnv() *Env {
	ctx := &value.Context{Mode: s.Mode, Zone: time.UTC}
	ctx.Strict = s.Strict
	return &Env{Context: ctx, Cancel: impatient}
}

// IsLiteral reports whether e is made of constants and immutable calls. Whoever asks may
// go on to read its value, so any lifted operands in such an expression are kept.
func IsLiteral(e Expr) bool {
	if !isFromLiterals(e) {
		return false
	}
	keepOperands(e, true)
	return firstLifted(e) == nil
}

// An Invocation is a call that is being evaluated. Through it a function warns
// (x.Warn, x.BadData), converts (x.ToInt) and keeps state ([stateOf]).
type Invocation struct {
	*Env
	Call *Call
}

// Text makes the result of a string function: bytes if its type is binary.
func (x Invocation) Text(s string) value.Value { return StringValue(x.Call.Typ, s) }

// StringValue makes text, or bytes if t is binary.
func StringValue(t *value.Type, s string) value.Value {
	if t.Collation == value.CollationBinary {
		return value.Bytes(s)
	}
	return value.Text(s)
}

// OutOfRange is the error for a result that overflows the named type.
func (c *Call) OutOfRange(typeName string) error {
	return sqlerr.ValueOutOfRange.New(typeName, c.String())
}

package builtin

import (
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/value"
)

// A parameter says how an argument is converted, and whether it may be left out.
type parameter struct {
	// convert is nil if any type will do.
	convert func(b *expr.Binding, arg expr.Expr) expr.Expr
	// collated arguments must agree on a collation.
	collated           bool
	omittable, repeats bool
	fallback           expr.Expr
}

// A param is a parameter whose values a function reads as a T.
type param[T any] struct {
	parameter
	read func(value.Value) T
}

// The parameters. Each gives values of the kind that its reader expects.
var (
	// asAny leaves the argument as it is.
	asAny = param[value.Value]{read: itself}
	// asNumber gives the integer, DECIMAL or DOUBLE that arithmetic would use.
	asNumber = converted(expr.ToNumber, itself)
	// asInt saturates at the limits of a BIGINT, as a count or a position does.
	asInt = converted(expr.ToSigned, value.Value.Int)
	// asBits takes an integer's 64 bits, whatever its sign.
	asBits   = converted(expr.ToBits, value.Value.Uint)
	asDouble = converted(expr.ToDouble, value.Value.Double)
	// asBytes gives a string's bytes in its own character set.
	asBytes = converted(func(e expr.Expr) expr.Expr { return expr.ToString(e, value.CollationBinary) }, value.Value.Str)
	// asASCII is asBytes for a notation in ASCII, which a wide character set spells with several bytes.
	asASCII = converted(func(e expr.Expr) expr.Expr {
		if e.Type().TextCollation().MinCharBytes() > 1 {
			e = expr.ToString(e, value.CollationDefault)
		}
		return expr.ToString(e, value.CollationBinary)
	}, value.Value.Str)
	// asText gives UTF-8, or bytes if the argument is binary, whatever the other arguments are.
	asText = param[string]{parameter{convert: (*expr.Binding).OwnString}, value.Value.Str}
	// asString is as asText, but in the collation on which all asString arguments agree.
	asString = param[string]{parameter{convert: agreedString, collated: true}, value.Value.Str}
	// asDateTime gives a KindDate or KindDateTime, or NULL for bad data.
	asDateTime = converted(expr.ToDateTime, value.Value.DateTime)
	// asTime gives a KindTime, or NULL for bad data.
	asTime = converted(expr.ToTime, value.Value.Duration)
)

func itself(v value.Value) value.Value { return v }

func converted[T any](convert func(expr.Expr) expr.Expr, read func(value.Value) T) param[T] {
	return param[T]{parameter{convert: func(_ *expr.Binding, arg expr.Expr) expr.Expr { return convert(arg) }}, read}
}

func agreedString(b *expr.Binding, arg expr.Expr) expr.Expr {
	return expr.ToString(arg, b.AgreedCollation)
}

// losslessString is agreedString, but fails rather than let a character become a '?' that could match.
func losslessString(b *expr.Binding, arg expr.Expr) expr.Expr {
	agreed, from, to := agreedString(b, arg), arg.Type(), b.AgreedCollation
	if from.Kind() != value.KindText || to == value.CollationBinary || from.Collation.Charset() == to.Charset() {
		return agreed
	}
	return expr.Fold(expr.NewCall(expr.OpConvert, agreed.Type(),
		expr.Singly(func(_ expr.Invocation, v value.Value) (value.Value, error) {
			text, err := value.Recode(v.Str(), from.Collation, to)
			return value.Text(text), err
		}), arg))
}

// orElse lets the argument be left out, and stand for v.
func (p param[T]) orElse(v value.Value) param[T] {
	p.omittable = true
	p.fallback = expr.NewLiteral(v)
	return p
}

// optional lets the argument of a [strict] or [lenient] function be left out.
func (p param[T]) optional() param[T] {
	p.omittable = true
	return p
}

// repeated lets the last argument of a [strict] or [lenient] function be given many times.
func (p param[T]) repeated() param[T] {
	p.repeats = true
	return p
}

func (p parameter) untyped() parameter { return p }

// A signature lists a function's parameters.
type signature []parameter

func takes(params ...interface{ untyped() parameter }) signature {
	sig := make(signature, len(params))
	for i, p := range params {
		sig[i] = p.untyped()
	}
	return sig
}

func (sig signature) at(i int) parameter { return sig[min(i, len(sig)-1)] }

// define makes the function that has this signature, and is typed by bind once its arguments are converted.
func (sig signature) define(bind func(b *expr.Binding) (expr.Expr, error)) expr.Function {
	minArgs, maxArgs := 0, len(sig)
	for _, p := range sig {
		if !p.omittable {
			minArgs++
		}
		if p.repeats {
			maxArgs = expr.Unlimited
		}
	}
	return expr.Custom(minArgs, maxArgs, func(b *expr.Binding) (expr.Expr, error) {
		if err := convertArguments(b, sig); err != nil {
			return nil, err
		}
		return bind(b)
	})
}

// convertArguments chooses the call's collation, and converts its arguments as sig says.
func convertArguments(b *expr.Binding, sig signature) error {
	var collated []*value.Type
	for i, arg := range b.Args {
		if sig.at(i).collated {
			collated = append(collated, arg.Type())
		}
	}
	if err := agreeOnCollation(b, collated); err != nil {
		return err
	}
	for len(b.Args) < len(sig) && sig[len(b.Args)].fallback != nil {
		b.Args = append(b.Args, sig[len(b.Args)].fallback)
	}
	for i, arg := range b.Args {
		if convert := sig.at(i).convert; convert != nil {
			b.Args[i] = convert(b, arg)
		}
	}
	return nil
}

func agreeOnCollation(b *expr.Binding, types []*value.Type) (err error) {
	if len(types) > 0 {
		b.AgreedCollation, b.AgreedCoercibility, err = value.CommonCollation(b.Name, types...)
	}
	// Numbers and times become text in the connection's collation.
	if len(types) == 0 || b.AgreedCoercibility == value.CoercibilityNumeric && b.AgreedCollation != value.CollationBinary {
		b.AgreedCollation, b.AgreedCoercibility = b.Collation, value.CoercibilityLiteral
	}
	return err
}

// A result is a function's type rule, with the way in which an R becomes its value.
type result[R any] struct {
	typeOf expr.TypeRule
	wrap   func(t *value.Type, r R) value.Value
}

func fixedType(t *value.Type) expr.TypeRule { return func(*expr.Binding) *value.Type { return t } }

// givesInt is a BIGINT of the given display width.
func givesInt(width int) result[int64] {
	return result[int64]{
		fixedType(expr.IntType(width, false)), func(_ *value.Type, n int64) value.Value { return value.Int(n) },
	}
}

// givesUint is a BIGINT UNSIGNED of the given display width.
func givesUint(width int) result[uint64] {
	return result[uint64]{
		fixedType(expr.IntType(width, true)), func(_ *value.Type, n uint64) value.Value { return value.Uint(n) },
	}
}

// givesBool is 1 or 0.
func givesBool() result[bool] {
	return result[bool]{
		fixedType(expr.BooleanType(false)), func(_ *value.Type, b bool) value.Value { return value.Bool(b) },
	}
}

// givesOrder is -1, 0 or 1, which MySQL counts as a truth value.
func givesOrder() result[int64] {
	t := expr.IntType(len("-1"), false)
	t.Boolean = true
	r := givesInt(t.Length)
	r.typeOf = fixedType(t)
	return r
}

// givesDouble is a DOUBLE.
func givesDouble() result[float64] {
	return result[float64]{
		fixedType(expr.DoubleType()), func(_ *value.Type, f float64) value.Value { return value.Double(f) },
	}
}

// givesString is a string of at most so many characters, in the binding's collation.
func givesString(length func(b *expr.Binding) int) result[string] {
	return result[string]{func(b *expr.Binding) *value.Type {
		return value.StringType(length(b), b.AgreedCollation, b.AgreedCoercibility)
	}, expr.StringValue}
}

// givesBytes is a binary string of at most so many bytes.
func givesBytes(length func(b *expr.Binding) int) result[string] {
	return result[string]{func(b *expr.Binding) *value.Type {
		return value.StringType(length(b), value.CollationBinary, value.CoercibilityLiteral)
	}, expr.StringValue}
}

// givesValue is a value that the function makes itself, of the type that the rule gives.
func givesValue(rule expr.TypeRule) result[value.Value] {
	return result[value.Value]{rule, func(_ *value.Type, v value.Value) value.Value { return v }}
}

// fixedLength is the length of a result that does not depend on the arguments.
func fixedLength(n int) func(*expr.Binding) int { return func(*expr.Binding) int { return n } }

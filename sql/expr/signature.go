package expr

import (
	"math"

	"github.com/percolite/percolite/sql/value"
)

// A parameter says how an argument is converted, and whether it may be left out.
type parameter struct {
	// convert is nil if any type will do.
	convert func(b *binding, arg Expr) Expr
	// collated arguments must agree on a collation.
	collated           bool
	omittable, repeats bool
	fallback           Expr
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
	asNumber = converted(toNumber, itself)
	// asInt saturates at the limits of a BIGINT, as a count or a position does.
	asInt = converted(toSigned, value.Value.Int)
	// asBits takes an integer's 64 bits, whatever its sign.
	asBits   = converted(toBits, value.Value.Uint)
	asDouble = converted(toDouble, value.Value.Double)
	// asBytes gives a string's bytes in its own character set.
	asBytes = converted(func(e Expr) Expr { return toString(e, value.CollationBinary) }, value.Value.Str)
	// asText gives UTF-8, or bytes if the argument is binary, whatever the other arguments are.
	asText = param[string]{parameter{convert: (*binding).ownString}, value.Value.Str}
	// asString is as asText, but in the collation on which all asString arguments agree.
	asString = param[string]{parameter{convert: (*binding).agreedString, collated: true}, value.Value.Str}
	// asDateTime gives a KindDate or KindDateTime, or NULL for bad data.
	asDateTime = converted(toDateTime, value.Value.DateTime)
	// asTime gives a KindTime, or NULL for bad data.
	asTime = converted(toTime, value.Value.Duration)
)

func itself(v value.Value) value.Value { return v }

func converted[T any](convert func(Expr) Expr, read func(value.Value) T) param[T] {
	return param[T]{parameter{convert: func(_ *binding, arg Expr) Expr { return convert(arg) }}, read}
}

func (b *binding) agreedString(arg Expr) Expr { return toString(arg, b.collation) }

// losslessString is agreedString, but fails rather than let a character become a '?' that could match.
func (b *binding) losslessString(arg Expr) Expr {
	agreed, from, to := b.agreedString(arg), arg.Type(), b.collation
	if from.Kind() != value.KindText || to == value.CollationBinary || from.Collation.Charset() == to.Charset() {
		return agreed
	}
	return fold(newCall(OpConvert, agreed.Type(), singly(func(_ invocation, v value.Value) (value.Value, error) {
		return v, value.CheckConvertible(v.Str(), from.Collation, to)
	}), arg))
}

func (b *binding) ownString(arg Expr) Expr {
	if t := arg.Type(); hasCollation(t) || t.Code == value.TypeJSON || t.Code == value.TypeBit {
		return toString(arg, t.TextCollation())
	}
	return toString(arg, b.Collation)
}

// orElse lets the argument be left out, and stand for v.
func (p param[T]) orElse(v value.Value) param[T] {
	p.omittable = true
	p.fallback = literal(v)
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
func (sig signature) define(bind func(b *binding) (Expr, error)) builtin {
	minArgs, maxArgs := 0, len(sig)
	for _, p := range sig {
		if !p.omittable {
			minArgs++
		}
		if p.repeats {
			maxArgs = unlimited
		}
	}
	return custom(minArgs, maxArgs, func(b *binding) (Expr, error) {
		if err := b.convertArguments(sig); err != nil {
			return nil, err
		}
		return bind(b)
	})
}

// convertArguments settles the call's collation, and converts its arguments as sig says.
func (b *binding) convertArguments(sig signature) error {
	var collated []*value.Type
	for i, arg := range b.args {
		if sig.at(i).collated {
			collated = append(collated, arg.Type())
		}
	}
	if err := b.agreeOnCollation(collated); err != nil {
		return err
	}
	for len(b.args) < len(sig) && sig[len(b.args)].fallback != nil {
		b.args = append(b.args, sig[len(b.args)].fallback)
	}
	for i, arg := range b.args {
		if convert := sig.at(i).convert; convert != nil {
			b.args[i] = convert(b, arg)
		}
	}
	return nil
}

func (b *binding) agreeOnCollation(types []*value.Type) (err error) {
	if len(types) > 0 {
		b.collation, b.coercibility, err = value.CommonCollation(b.name, types...)
	}
	// Numbers and times become text in the connection's collation.
	if len(types) == 0 || b.coercibility == value.CoercibilityNumeric && b.collation != value.CollationBinary {
		b.collation, b.coercibility = b.Collation, value.CoercibilityLiteral
	}
	return err
}

// A typeRule gives a function's type once its arguments are converted. The type is nullable.
type typeRule func(b *binding) *value.Type

// A result is a function's type rule, with the way in which an R becomes its value.
type result[R any] struct {
	typeOf typeRule
	wrap   func(t *value.Type, r R) value.Value
}

func fixedType(t *value.Type) typeRule { return func(*binding) *value.Type { return t } }

// givesInt is a BIGINT of the given display width.
func givesInt(width int) result[int64] {
	return result[int64]{fixedType(intType(width, false)), func(_ *value.Type, n int64) value.Value { return value.Int(n) }}
}

// givesUint is a BIGINT UNSIGNED of the given display width.
func givesUint(width int) result[uint64] {
	return result[uint64]{fixedType(intType(width, true)), func(_ *value.Type, n uint64) value.Value { return value.Uint(n) }}
}

// givesBool is 1 or 0.
func givesBool() result[bool] {
	return result[bool]{fixedType(booleanType(false)), func(_ *value.Type, b bool) value.Value { return value.Bool(b) }}
}

// givesDouble is a DOUBLE.
func givesDouble() result[float64] {
	return result[float64]{fixedType(doubleType()), func(_ *value.Type, f float64) value.Value { return value.Double(f) }}
}

// givesString is a string of at most so many characters, in the binding's collation.
func givesString(length func(b *binding) int) result[string] {
	return result[string]{func(b *binding) *value.Type {
		return value.StringType(length(b), b.collation, b.coercibility)
	}, stringValue}
}

// givesBytes is a binary string of at most so many bytes.
func givesBytes(length func(b *binding) int) result[string] {
	return result[string]{func(b *binding) *value.Type {
		return value.StringType(length(b), value.CollationBinary, value.CoercibilityLiteral)
	}, stringValue}
}

// givesValue is a value that the function makes itself, of the type that the rule gives.
func givesValue(rule typeRule) result[value.Value] {
	return result[value.Value]{rule, func(_ *value.Type, v value.Value) value.Value { return v }}
}

// fixedLength is the length of a result that does not depend on the arguments.
func fixedLength(n int) func(*binding) int { return func(*binding) int { return n } }

// lengthOfArg is the length of a result that is no longer than argument i.
func lengthOfArg(i int) func(*binding) int {
	return func(b *binding) int { return min(b.args[i].Type().CharLength(), math.MaxUint32) }
}

func intType(width int, unsigned bool) *value.Type {
	return &value.Type{Code: value.TypeBigInt, Unsigned: unsigned, Length: width}
}

// doubleType is that of a computed DOUBLE, which MySQL calls one wider than a column.
func doubleType() *value.Type {
	return &value.Type{Code: value.TypeDouble, Length: 23, Scale: value.FreeScale}
}

func booleanType(notNull bool) *value.Type {
	return &value.Type{Code: value.TypeBigInt, Length: 1, NotNull: notNull, Boolean: true}
}

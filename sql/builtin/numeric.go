package builtin

import (
	"cmp"
	"hash/crc32"
	"math"
	"math/bits"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/decimal"
)

var errLogarithm = sqlerr.Define(3020, "2201E", "Invalid argument for logarithm")

var numericFunctions = map[string]expr.Function{
	"abs":      takes(asMagnitude).define(bindAbs),
	"sign":     strict1(asDouble, givesInt(21), func(f float64) int64 { return int64(cmp.Compare(f, 0)) }),
	"ceil":     toWholeNumber(math.Ceil, decimal.Decimal.Ceil),
	"ceiling":  toWholeNumber(math.Ceil, decimal.Decimal.Ceil),
	"floor":    toWholeNumber(math.Floor, decimal.Decimal.Floor),
	"round":    takes(asMagnitude, asInt.optional()).define(halfEven.bind),
	"truncate": takes(asMagnitude, asInt).define(towardZero.bind),

	"sqrt":  realFunction(math.Sqrt),
	"exp":   realFunction(exponential),
	"pow":   powerFunction,
	"power": powerFunction,
	"ln":    logarithm(takes(asDouble), naturalLog),
	"log":   logarithm(takes(asDouble, asDouble.optional()), naturalLog),
	"log2":  logarithm(takes(asDouble), binaryLog),
	"log10": logarithm(takes(asDouble), decimalLog),

	"pi":      expr.Custom(0, 0, bindPi),
	"degrees": realFunction(func(f float64) float64 { return f * (180 / math.Pi) }).NeverNull(),
	"radians": realFunction(func(f float64) float64 { return f * (math.Pi / 180) }).NeverNull(),
	"sin":     realFunction(sine),
	"cos":     realFunction(cosine),
	"tan":     realFunction(tangent),
	"cot":     realFunction(func(f float64) float64 { return 1 / tangent(f) }),
	"asin":    realFunction(arcsine),
	"acos":    realFunction(arccosine),
	"atan":    arctangentFunction,
	"atan2":   arctangentFunction,

	"rand":      takes(asBits.optional()).define(bindRand).Volatile(),
	"crc32":     strict1(asBytes, givesUint(10), func(s string) uint64 { return uint64(crc32.ChecksumIEEE([]byte(s))) }),
	"bit_count": expr.Custom(1, 1, bindBitCount),
	"conv":      strict(takes(asDigits, asInt, asInt), givesString(fixedLength(65)), conv),
	"bin":       toBase(2),
	"oct":       toBase(8),
}

// asMagnitude is as asNumber, except that a time or a hex literal is a DOUBLE.
var asMagnitude = converted(func(e expr.Expr) expr.Expr {
	if t := e.Type(); t.IsTemporal() || t.HexLiteral {
		return expr.ToDouble(e)
	}
	return expr.ToNumber(e)
}, itself)

var (
	powerFunction = strict(takes(asDouble, asDouble), givesDouble(),
		func(x expr.Invocation, args []value.Value) (value.Value, error) {
			return finite(x, power(args[0].Double(), args[1].Double()))
		})
	arctangentFunction = strict(takes(asDouble, asDouble.orElse(value.Int(1))), givesDouble(),
		func(x expr.Invocation, args []value.Value) (value.Value, error) {
			return finite(x, arctangent(args[0].Double(), args[1].Double()))
		})
)

func finite(x expr.Invocation, f float64) (value.Value, error) {
	if math.IsInf(f, 0) || math.IsNaN(f) {
		return value.Null, x.Call.OutOfRange("DOUBLE")
	}
	return value.Double(f), nil
}

// realFunction gives NULL outside f's domain, and fails on overflow.
func realFunction(f func(float64) float64) expr.Function {
	return strict(takes(asDouble), givesDouble(), func(x expr.Invocation, args []value.Value) (value.Value, error) {
		if result := f(args[0].Double()); !math.IsNaN(result) {
			return finite(x, result)
		}
		return value.Null, nil
	})
}

// logarithm takes a number, or a base and a number.
func logarithm(sig signature, log func(float64) float64) expr.Function {
	return strict(sig, givesDouble(), func(x expr.Invocation, args []value.Value) (value.Value, error) {
		first, number := args[0].Double(), args[len(args)-1].Double()
		switch {
		case first <= 0 || number <= 0 || len(args) == 2 && first == 1:
			x.BadData(errLogarithm.New())
			return value.Null, nil
		case len(args) == 2:
			return value.Double(log(number) / log(first)), nil
		}
		return value.Double(log(number)), nil
	})
}

// bindPi makes a constant that shows six digits after the point, though it holds them all.
func bindPi(b *expr.Binding) (expr.Expr, error) {
	t := &value.Type{Code: value.TypeDouble, Length: 8, Scale: 6, NotNull: true}
	return b.Finish(t, expr.Leniently(func(expr.Invocation, []value.Value) (value.Value, error) {
		return value.Double(math.Pi).WithScale(t.Scale), nil
	})), nil
}

// computedType is the type of a number computed from an argument of type t, and of much its size.
func computedType(t *value.Type) *value.Type {
	switch {
	case t.IsInteger():
		return expr.IntType(t.CharLength(), t.Unsigned).WithNotNull(t.NotNull)
	case t.Code == value.TypeDecimal:
		return value.DecimalType(t.Length, t.Scale).WithNotNull(t.NotNull)
	}
	return &value.Type{Code: value.TypeDouble, Length: max(t.Length, 23), Scale: t.Scale, NotNull: t.NotNull}
}

func bindAbs(b *expr.Binding) (expr.Expr, error) {
	t := computedType(b.Args[0].Type())
	return b.Finish(t, expr.Singly(func(x expr.Invocation, v value.Value) (value.Value, error) {
		switch v.Kind() {
		case value.KindUint:
			return value.Uint(v.Uint()), nil
		case value.KindDecimal:
			return value.Decimal(v.Decimal().Abs()), nil
		case value.KindDouble:
			return value.Double(math.Abs(v.Double())).WithScale(t.Scale), nil
		}
		if v.Int() == math.MinInt64 {
			return value.Null, x.Call.OutOfRange("BIGINT")
		}
		return value.Int(max(v.Int(), -v.Int())), nil
	})), nil
}

// bindRand makes one sequence from a seed that does not change, and otherwise starts a new one for each row.
func bindRand(b *expr.Binding) (expr.Expr, error) {
	return b.Finish(expr.DoubleType().WithNotNull(true),
		expr.Leniently(func(x expr.Invocation, args []value.Value) (value.Value, error) {
			if len(args) == 0 {
				return value.Double(rand.Float64()), nil
			}
			g := expr.StateOf[seededRandom](x)
			if !g.seeded || !expr.IsInvariant(x.Call.Args[0]) {
				g.seed(uint32(args[0].Uint()))
			}
			return value.Double(g.next()), nil
		})), nil
}

// seededRandom gives the numbers that MySQL does for the same seed.
type seededRandom struct {
	seeded bool
	a, b   uint64
}

const randomModulus = 1<<30 - 1

func (g *seededRandom) seed(n uint32) {
	*g = seededRandom{true, uint64(n*0x10001+55555555) % randomModulus, uint64(n*0x10000001) % randomModulus}
}

func (g *seededRandom) next() float64 {
	g.a = (3*g.a + g.b) % randomModulus
	g.b = (g.a + g.b + 33) % randomModulus
	return float64(g.a) / randomModulus
}

func bindBitCount(b *expr.Binding) (expr.Expr, error) {
	if t := b.Args[0].Type(); t.Kind() != value.KindBytes || t.HexLiteral {
		return b.Apply(b.Name, strict1(asBits, givesInt(21), func(n uint64) int64 { return int64(bits.OnesCount64(n)) }),
			b.Args...)
	}
	return b.Apply(b.Name, strict1(asBytes, givesInt(21), func(raw string) (count int64) {
		for i := range len(raw) {
			count += int64(bits.OnesCount8(raw[i]))
		}
		return count
	}), b.Args...)
}

// asDigits is a string of digits, or the number itself for a BIT or a hex literal, which has no base.
var asDigits = param[value.Value]{parameter{convert: func(b *expr.Binding, arg expr.Expr) expr.Expr {
	if t := arg.Type(); t.Code == value.TypeBit || t.HexLiteral && t.Length > 0 {
		return expr.ToBits(arg)
	}
	return b.OwnString(arg)
}}, itself}

func toBase(base int64) expr.Function {
	return strict(takes(asDigits), givesString(fixedLength(65)),
		func(x expr.Invocation, args []value.Value) (value.Value, error) {
			return conv(x, []value.Value{args[0], value.Int(10), value.Int(base)})
		})
}

// conv works in 64 bits. A negative base makes its side signed.
func conv(x expr.Invocation, args []value.Value) (value.Value, error) {
	valid := func(base int64) bool { return base >= 2 && base <= 36 || base >= -36 && base <= -2 }
	n, from, to := args[0].Uint(), args[1].Int(), args[2].Int()
	if !valid(from) || !valid(to) {
		return value.Null, nil
	}
	if args[0].Kind() != value.KindUint {
		if args[0].Str() == "" {
			return value.Null, nil
		}
		var ok bool
		if n, ok = parseInBase(args[0].Str(), int(from)); !ok {
			x.BadData(sqlerr.TruncatedValue.New("DECIMAL", args[0].Str()))
		}
	}
	if to < 0 {
		return x.Text(strings.ToUpper(strconv.FormatInt(int64(n), int(-to)))), nil
	}
	return x.Text(strings.ToUpper(strconv.FormatUint(n, int(to)))), nil
}

// parseInBase reads the digits that s begins with. It reports false if there are none, or too many.
func parseInBase(s string, base int) (n uint64, ok bool) {
	s = strings.ToLower(strings.TrimLeft(s, " \t\n\v\f\r"))
	sign := ""
	if s != "" && (s[0] == '-' || s[0] == '+') {
		sign, s = s[:1], s[1:]
	}
	digits := s[:len(s)-len(strings.TrimLeft(s, "0123456789abcdefghijklmnopqrstuvwxyz"[:max(base, -base)]))]
	if base < 0 {
		signed, err := strconv.ParseInt(sign+digits, -base, 64)
		return uint64(signed), err == nil
	}
	n, err := strconv.ParseUint(digits, base, 64)
	if sign == "-" && err == nil {
		n = -n
	}
	return n, err == nil
}

package builtin

import (
	"math"
	"strings"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/value"
)

// stringFunctions are those that measure, cut, join and search strings. Those
// that spell something as a string are in string_forms.go.
var stringFunctions = expr.MergeFamilies(stringForms, map[string]expr.Function{
	"length":           byteLength,
	"octet_length":     byteLength,
	"bit_length":       strict1(asBytes, givesInt(10), func(s string) int64 { return 8 * int64(len(s)) }),
	"char_length":      charLength,
	"character_length": charLength,
	"ascii":            strict1(asBytes, givesInt(3), firstByte),
	"ord":              strict1Collated(givesInt(21), firstCharacterCode),

	"concat":      strict(takes(asString.repeated()), givesString(totalLength), concat),
	"concat_ws":   lenient(takes(asString, asString.repeated()), givesString(joinedLength), concatWithSeparator),
	"repeat":      strict(takes(asString, asInt), givesString(repeatedLength), repeat),
	"space":       strict(takes(asInt), givesString(spacesLength), space),
	"lpad":        strict(takes(asString, asInt, asLikeFirst), givesString(countAt(1)), padding(true)),
	"rpad":        strict(takes(asString, asInt, asLikeFirst), givesString(countAt(1)), padding(false)),
	"replace":     strict(takes(asString, asLikeFirst, asLikeFirst), givesString(replacedLength), replace),
	"insert_func": strict(takes(asString, asInt, asInt, asLikeFirst), givesString(insertedLength), insert),

	"left":            strict(takes(asString, asInt), givesString(cutLength(1)), left),
	"right":           strict(takes(asString, asInt), givesString(cutLength(1)), right),
	"substring":       substringFunction,
	"substr":          substringFunction,
	"mid":             substringFunction,
	"substring_index": strict(takes(asString, asLikeFirst, asInt), givesString(expr.LengthOfArg(0)), substringIndex),
	"ltrim": strict1(asString, givesString(expr.LengthOfArg(0)), func(s string) string {
		return strings.TrimLeft(s, " ")
	}),
	"rtrim": strict1(asString, givesString(expr.LengthOfArg(0)), func(s string) string {
		return strings.TrimRight(s, " ")
	}),
	"trim": strict3(asString, asLikeFirst.orElse(value.Text(" ")), asText.orElse(value.Text("BOTH")),
		givesString(expr.LengthOfArg(0)), trim),

	"lower":   lowerFunction,
	"lcase":   lowerFunction,
	"upper":   upperFunction,
	"ucase":   upperFunction,
	"reverse": strict1Collated(givesString(expr.LengthOfArg(0)), reverse),

	"locate":      locateFunction,
	"position":    locateFunction,
	"instr":       strict(takes(asString, asLikeFirst), givesInt(11), instr).NeverNull(),
	"strcmp":      comparingStrings(givesOrder(), strcmp),
	"find_in_set": expr.Custom(2, 2, bindFindInSet),
	"field":       expr.Custom(2, expr.Unlimited, bindField),
	"elt":         takes(asInt, asString.repeated()).define(bindElt),
})

var (
	byteLength = strict1(asBytes, givesInt(10), func(s string) int64 { return int64(len(s)) })
	charLength = strict1Collated(givesInt(10),
		func(c value.Collation, s string) int64 { return int64(c.Length(s)) })
	substringFunction = strict(takes(asString, asInt, asInt.optional()), givesString(substringLength), substring)
	lowerFunction     = strict1Collated(givesString(expr.LengthOfArg(0)), value.Collation.Lower)
	upperFunction     = strict1Collated(givesString(expr.LengthOfArg(0)), value.Collation.Upper)
	locateFunction    = strict(takes(asLikeFirst, asString, asInt.optional()), givesInt(11), locate).NeverNull()

	// asLikeFirst is a string that takes the collation of the asString argument and has no say in it.
	asLikeFirst = param[string]{parameter{convert: losslessString}, value.Value.Str}
)

// strict1Collated is as [strict1], for a function of a string and its collation.
func strict1Collated[R any](r result[R], f func(c value.Collation, s string) R) expr.Function {
	return infallible(takes(asString), r.typeOf, expr.Singly(func(x expr.Invocation, v value.Value) (value.Value, error) {
		return r.wrap(x.Call.Typ, f(collationOf(x, 0), v.Str())), nil
	}))
}

func collationOf(x expr.Invocation, arg int) value.Collation {
	return x.Call.Args[arg].Type().Collation
}

// countOf reads a number of characters, of which no string has more than 2^31.
func countOf(v value.Value) int { return int(min(max(v.Int(), 0), math.MaxInt32)) }

func firstByte(raw string) int64 {
	if raw == "" {
		return 0
	}
	return int64(raw[0])
}

func firstCharacterCode(c value.Collation, s string) (code int64) {
	for _, b := range []byte(c.Bytes(s[:c.Offset(s, 1)])) {
		code = code<<8 | int64(b)
	}
	return code
}

func concat(x expr.Invocation, args []value.Value) (value.Value, error) {
	return join(x, args, ""), nil
}

func concatWithSeparator(x expr.Invocation, args []value.Value) (value.Value, error) {
	if args[0].IsNull() {
		return value.Null, nil
	}
	return join(x, args[1:], args[0].Str()), nil
}

// join joins the parts that are not NULL.
func join(x expr.Invocation, parts []value.Value, separator string) value.Value {
	size := -len(separator)
	for _, part := range parts {
		if !part.IsNull() {
			size += len(separator) + len(part.Str())
		}
	}
	if x.TooLarge(int64(size)) {
		return value.Null
	}
	var joined strings.Builder
	joined.Grow(max(size, 0))
	before := ""
	for _, part := range parts {
		if !part.IsNull() {
			joined.WriteString(before)
			joined.WriteString(part.Str())
			before = separator
		}
	}
	return x.Text(joined.String())
}

func repeated(x expr.Invocation, s string, count int) value.Value {
	if x.TooLarge(int64(len(s)) * int64(count)) {
		return value.Null
	}
	return x.Text(strings.Repeat(s, count))
}

func repeat(x expr.Invocation, args []value.Value) (value.Value, error) {
	return repeated(x, args[0].Str(), countOf(args[1])), nil
}

func space(x expr.Invocation, args []value.Value) (value.Value, error) {
	return repeated(x, " ", countOf(args[0])), nil
}

func padding(onLeft bool) expr.Body {
	return func(x expr.Invocation, args []value.Value) (value.Value, error) {
		c, s, length, pad := collationOf(x, 0), args[0].Str(), countOf(args[1]), args[2].Str()
		missing := length - c.Length(s)
		switch {
		case args[1].Int() < 0:
			return value.Null, nil
		case missing <= 0:
			return x.Text(s[:c.Offset(s, length)]), nil
		case x.TooLarge(int64(length) * int64(c.MaxCharBytes())):
			return value.Null, nil
		case pad == "":
			return x.Text(""), nil
		}
		fill := strings.Repeat(pad, missing/c.Length(pad)) + pad[:c.Offset(pad, missing%c.Length(pad))]
		if onLeft {
			return x.Text(fill + s), nil
		}
		return x.Text(s + fill), nil
	}
}

func replace(x expr.Invocation, args []value.Value) (value.Value, error) {
	s, from, to := args[0].Str(), args[1].Str(), args[2].Str()
	switch {
	case from == "":
		return args[0], nil
	case len(to) > len(from) && x.TooLarge(int64(len(s)+strings.Count(s, from)*(len(to)-len(from)))):
		return value.Null, nil
	}
	return x.Text(strings.ReplaceAll(s, from, to)), nil
}

func insert(x expr.Invocation, args []value.Value) (value.Value, error) {
	c, s, position := collationOf(x, 0), args[0].Str(), countOf(args[1])
	// MySQL checks the position against the length in bytes.
	if position < 1 || position > c.ByteLength(s) {
		return args[0], nil
	}
	start, end := c.Offset(s, position-1), len(s)
	if args[2].Int() >= 0 {
		end = start + c.Offset(s[start:], countOf(args[2]))
	}
	return join(x, []value.Value{x.Text(s[:start]), args[3], x.Text(s[end:])}, ""), nil
}

func left(x expr.Invocation, args []value.Value) (value.Value, error) {
	s := args[0].Str()
	return x.Text(s[:collationOf(x, 0).Offset(s, countOf(args[1]))]), nil
}

func right(x expr.Invocation, args []value.Value) (value.Value, error) {
	c, s := collationOf(x, 0), args[0].Str()
	return x.Text(s[c.Offset(s, max(c.Length(s)-countOf(args[1]), 0)):]), nil
}

func substring(x expr.Invocation, args []value.Value) (value.Value, error) {
	c, s, skipped := collationOf(x, 0), args[0].Str(), int64(countOf(args[1]))-1
	if args[1].Int() < 0 {
		skipped = int64(c.Length(s)) + args[1].Int()
	}
	if skipped < 0 {
		return x.Text(""), nil
	}
	s = s[c.Offset(s, int(skipped)):]
	if len(args) > 2 {
		s = s[:c.Offset(s, countOf(args[2]))]
	}
	return x.Text(s), nil
}

func substringIndex(x expr.Invocation, args []value.Value) (value.Value, error) {
	s, delimiter, count := args[0].Str(), args[1].Str(), args[2].Int()
	if delimiter == "" || count == 0 {
		return x.Text(""), nil
	}
	// From the right, the same delimiters are found as from the left.
	before := count
	if count < 0 {
		before += int64(strings.Count(s, delimiter)) + 1
	}
	end := 0
	for range before {
		at := strings.Index(s[end:], delimiter)
		if at < 0 {
			return args[0], nil
		}
		end += at + len(delimiter)
	}
	if count < 0 {
		return x.Text(s[end:]), nil
	}
	return x.Text(s[:end-len(delimiter)]), nil
}

func trim(s, cut, side string) string {
	for side != "TRAILING" && cut != "" && strings.HasPrefix(s, cut) {
		s = s[len(cut):]
	}
	for side != "LEADING" && cut != "" && strings.HasSuffix(s, cut) {
		s = s[:len(s)-len(cut)]
	}
	return s
}

func reverse(c value.Collation, s string) string {
	reversed := make([]byte, len(s))
	for s != "" {
		size := c.Offset(s, 1)
		copy(reversed[len(s)-size:], s[:size])
		s = s[size:]
	}
	return string(reversed)
}

// bindElt evaluates only the string that is chosen.
func bindElt(b *expr.Binding) (expr.Expr, error) {
	longest := 0
	for _, arg := range b.Args[1:] {
		longest = max(longest, arg.Type().CharLength())
	}
	return b.Finish(value.StringType(longest, b.AgreedCollation, b.AgreedCoercibility), func(c *expr.Call) expr.Evaluator {
		return func(env *expr.Env) (value.Value, error) {
			n, err := c.Operands[0].Eval(env)
			if err != nil || n.Int() < 1 || n.Int() >= int64(len(c.Operands)) {
				return value.Null, err
			}
			return c.Operands[n.Int()].Eval(env)
		}
	}), nil
}

// Padded returns a stored column as PAD_CHAR_TO_FULL_LENGTH reads it.
func Padded(s expr.Settings, column *expr.Column) expr.Expr {
	t := column.Typ
	if !s.Mode.Has(value.ModePadCharToFullLength) || t.Code != value.TypeChar || t.Kind() != value.KindText {
		return column
	}
	return expr.NewCall("padded", t, expr.Singly(func(_ expr.Invocation, v value.Value) (value.Value, error) {
		return value.Text(v.Str() + strings.Repeat(" ", max(t.Length-t.Collation.Length(v.Str()), 0))), nil
	}), column)
}

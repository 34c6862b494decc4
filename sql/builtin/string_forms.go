package builtin

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"math/bits"
	"strconv"
	"strings"
	"unicode"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/collate"
)

var errUnreadableArgument = sqlerr.Define(1411, "HY000", "Incorrect %s value: '%.128s' for function %s")

// stringForms spell a value as a string, read such a spelling, or describe a string.
var stringForms = map[string]expr.Function{
	"hex":   expr.Custom(1, 1, bindHex),
	"unhex": strict(takes(asBytes), givesBytes(scaledLength(1, 2, 0)), unhex),
	"to_base64": strict(takes(asBytes), givesString(func(b *expr.Binding) int {
		return base64Length(b.LengthOf(0))
	}), toBase64),
	"from_base64": strict(takes(asASCII), givesBytes(scaledLength(3, 4, 0)), fromBase64),
	"char_func":   expr.Custom(2, expr.Unlimited, bindChar),

	"quote": lenient(takes(asQuoted), givesString(func(b *expr.Binding) int { return max(2*b.LengthOf(0)+2, 4) }),
		quote),
	"soundex":    strict1Collated(givesString(func(b *expr.Binding) int { return max(b.LengthOf(0), 4) }), soundex),
	"format":     expr.Custom(2, 3, bindFormat),
	"make_set":   lenient(takes(asBits, asString.repeated()), givesString(setLength), makeSet).NeverNull(),
	"export_set": strict(exportSetSignature, givesString(exportedLength), exportSet),

	"weight_string": expr.Custom(1, 4, bindWeightString),
	"charset":       describing(func(t *value.Type) value.Value { return value.Text(declaredCollation(t).Charset()) }),
	"collation":     describing(func(t *value.Type) value.Value { return value.Text(declaredCollation(t).Name()) }),
	"coercibility":  expr.Custom(1, 1, bindCoercibility),
}

// unreadable warns that the first argument is not what the function reads.
func unreadable(x expr.Invocation, kind string) (value.Value, error) {
	x.BadData(errUnreadableArgument.New(kind, x.Call.Args[0], x.Call.Name))
	return value.Null, nil
}

func bindHex(b *expr.Binding) (expr.Expr, error) {
	if t := b.Args[0].Type(); t.IsNumber() || t.Code == value.TypeBit || t.Code == value.TypeYear {
		return b.Apply(b.Name, strict1(asBits, givesString(fixedLength(16)), func(n uint64) string {
			return strings.ToUpper(strconv.FormatUint(n, 16))
		}), b.Args...)
	}
	return b.Apply(b.Name, strict(takes(asBytes), givesString(scaledLength(2, 1, 0)), hexOfBytes), b.Args...)
}

func hexOfBytes(x expr.Invocation, args []value.Value) (value.Value, error) {
	if x.TooLarge(2 * int64(len(args[0].Str()))) {
		return value.Null, nil
	}
	return x.Text(fmt.Sprintf("%X", args[0].Str())), nil
}

func unhex(x expr.Invocation, args []value.Value) (value.Value, error) {
	digits := args[0].Str()
	raw, err := hex.DecodeString(strings.Repeat("0", len(digits)%2) + digits)
	if err != nil {
		return unreadable(x, "string")
	}
	return value.Bytes(string(raw)), nil
}

const base64Line = 76

func base64Length(bytes int) int {
	length := base64.StdEncoding.EncodedLen(bytes)
	return length + max(length-1, 0)/base64Line
}

func toBase64(x expr.Invocation, args []value.Value) (value.Value, error) {
	if x.TooLarge(int64(base64Length(len(args[0].Str())))) {
		return value.Null, nil
	}
	var lines strings.Builder
	rest := base64.StdEncoding.EncodeToString([]byte(args[0].Str()))
	for ; len(rest) > base64Line; rest = rest[base64Line:] {
		lines.WriteString(rest[:base64Line])
		lines.WriteByte('\n')
	}
	return x.Text(lines.String() + rest), nil
}

var blankRemover = strings.NewReplacer(" ", "", "\t", "", "\v", "", "\f", "")

func fromBase64(_ expr.Invocation, args []value.Value) (value.Value, error) {
	if raw, err := base64.StdEncoding.DecodeString(blankRemover.Replace(args[0].Str())); err == nil {
		return value.Bytes(string(raw)), nil
	}
	return value.Null, nil
}

func fourBytesEach(b *expr.Binding) int { return 4 * len(b.Args) }

// charCodes gives the bytes of each 32-bit number, without leading zeros.
func charCodes(_ expr.Invocation, args []value.Value) (value.Value, error) {
	var raw []byte
	for _, v := range args {
		code := uint32(v.Uint())
		for shift := max(bits.Len32(code)-1, 0) &^ 7; shift >= 0 && !v.IsNull(); shift -= 8 {
			raw = append(raw, byte(code>>shift))
		}
	}
	return value.Bytes(string(raw)), nil
}

// bindChar is CHAR, whose last argument is the character set after USING, or NULL.
func bindChar(b *expr.Binding) (expr.Expr, error) {
	last := len(b.Args) - 1
	name, _ := b.Constant(last)
	raw, err := b.Apply("char", lenient(takes(asBits.repeated()), givesBytes(fourBytesEach), charCodes), b.Args[:last]...)
	if err != nil || name.IsNull() {
		return raw, err
	}
	c, ok := collate.LookupCharset(name.Str())
	if !ok {
		return nil, sqlerr.UnknownCharset.New(name.Str())
	}
	b.Args = []expr.Expr{raw}
	return b.Finish(value.StringType(4*last, c, value.CoercibilityLiteral),
		expr.Singly(func(x expr.Invocation, v value.Value) (value.Value, error) {
			text, valid := c.Decode(v.Str())
			if valid {
				return x.Text(text), nil
			}
			return x.InvalidString(v.Str(), c), nil
		})), nil
}

// asQuoted reads a binary string in the connection's character set.
var asQuoted = param[string]{parameter{collated: true, convert: func(b *expr.Binding, arg expr.Expr) expr.Expr {
	if b.AgreedCollation == value.CollationBinary {
		b.AgreedCollation, b.AgreedCoercibility = b.Collation, value.CoercibilityLiteral
	}
	return agreedString(b, arg)
}}, value.Value.Str}

var quoteEscapes = strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\x00", `\0`, "\x1a", `\Z`)

func quote(x expr.Invocation, args []value.Value) (value.Value, error) {
	if args[0].IsNull() {
		return x.Text("NULL"), nil
	}
	return join(x, []value.Value{x.Text("'"), x.Text(quoteEscapes.Replace(args[0].Str())), x.Text("'")}, ""), nil
}

// soundex is the original algorithm, which drops vowels before it drops repeats, and has no limit on length.
func soundex(c value.Collation, s string) string {
	const codes = "01230120022455012623010202" // of A to Z
	var first rune
	var digits []byte
	var last byte
	for _, r := range s {
		code := byte('0')
		switch upper := unicode.ToUpper(r); {
		case r <= 'z' && upper >= 'A' && upper <= 'Z':
			r, code = upper, codes[upper-'A']
		case r < 0xC0 || c == value.CollationBinary:
			continue
		}
		if first == 0 {
			first, last = r, code
		} else if code != '0' && code != last {
			digits, last = append(digits, code), code
		}
	}
	if first == 0 {
		return ""
	}
	return string(first) + string(digits) + strings.Repeat("0", max(3-len(digits), 0))
}

func makeSet(x expr.Invocation, args []value.Value) (value.Value, error) {
	if args[0].IsNull() {
		return value.Null, nil
	}
	var chosen []value.Value
	for i, member := range args[1:] {
		if args[0].Uint()>>i&1 != 0 {
			chosen = append(chosen, member)
		}
	}
	return join(x, chosen, ","), nil
}

var exportSetSignature = takes(asBits, asString, asString, asString.orElse(value.Text(",")),
	asBits.orElse(value.Int(64)))

func exportedLength(b *expr.Binding) int {
	return 64*max(b.LengthOf(1), b.LengthOf(2)) + 63*b.LengthOf(3)
}

func exportSet(x expr.Invocation, args []value.Value) (value.Value, error) {
	set, on, off := args[0].Uint(), args[1], args[2]
	parts := make([]value.Value, min(args[4].Uint(), 64))
	for i := range parts {
		parts[i] = off
		if set>>i&1 != 0 {
			parts[i] = on
		}
	}
	return join(x, parts, args[3].Str()), nil
}

// describing is a function of its argument's type alone.
func describing(describe func(t *value.Type) value.Value) expr.Function {
	return expr.Custom(1, 1, func(b *expr.Binding) (expr.Expr, error) {
		v := describe(b.Args[0].Type())
		t := expr.IntType(10, false).WithNotNull(true)
		if v.Kind() == value.KindText {
			t = value.StringType(64, value.CollationSystem, value.CoercibilityLiteral)
		}
		return b.Finish(t, func(*expr.Call) expr.Evaluator {
			return func(*expr.Env) (value.Value, error) { return v, nil }
		}), nil
	})
}

// declaredCollation is what CHARSET and COLLATION report, which is binary for all but strings.
func declaredCollation(t *value.Type) value.Collation {
	if expr.HasCollation(t) || t.Code == value.TypeJSON {
		return t.TextCollation()
	}
	return value.CollationBinary
}

// bindCoercibility is COERCIBILITY(), to which a user variable is like a column whatever it holds.
func bindCoercibility(b *expr.Binding) (expr.Expr, error) {
	read, isCall := expr.AsWritten(b.Args[0]).(*expr.Call)
	return describing(func(t *value.Type) value.Value {
		if isCall && expr.IsUserVariable(read) {
			return value.Int(int64(value.CoercibilityColumn))
		}
		return value.Int(int64(t.TextCoercibility()))
	}).Bind(b)
}

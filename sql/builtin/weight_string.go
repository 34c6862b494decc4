package builtin

import (
	"fmt"
	"math"
	"strings"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/temporal"
)

// bindWeightString takes a string, and optionally 'CHAR' or 'BINARY' with a length.
// With four arguments it takes the bytes of the result, the characters to weigh, and flags.
func bindWeightString(b *expr.Binding) (expr.Expr, error) {
	as, _ := b.Constant(1)
	length, sized := count(b, 2)
	var limit weightLimit
	if len(b.Args) == 4 {
		const padToLimit = 0x80
		flags, _ := count(b, 3)
		limit.bytes, _ = count(b, 1)
		sized, limit.pads = length > 0, flags&padToLimit != 0
	}
	arg := b.Args[0]
	switch t := arg.Type(); {
	case as.Str() == "BINARY":
		b.Args = []expr.Expr{expr.ToString(arg, value.CollationBinary)}
	case t.IsTemporal():
		return b.Apply(b.Name, strict1(asAny, givesBytes(fixedLength(8)), weightOfTime), arg)
	case t.IsInteger(), t.Code == value.TypeYear, t.Code == value.TypeBit, t.Members != nil && expr.IsTableColumn(arg):
		return b.Apply(b.Name, strict1(asBits, givesBytes(fixedLength(8)), func(n uint64) string {
			if !t.Unsigned && t.Code != value.TypeYear {
				n ^= 1 << 63
			}
			return bytesOfUint(n)
		}), arg)
	case t.IsNumber():
		return &expr.Const{Value: value.Null, Typ: value.StringType(0, value.CollationBinary, value.CoercibilityLiteral)}, nil
	default:
		b.Args = []expr.Expr{b.OwnString(arg)}
	}
	const longestWeight = 16
	room := weightLength(b.Args[0].Type().Collation, max(length, b.Args[0].Type().MaxBytes()))
	t := value.StringType(max(room, limit.bytes), value.CollationBinary, value.CoercibilityLiteral)
	call := b.Finish(t, expr.Singly(func(x expr.Invocation, v value.Value) (value.Value, error) {
		c, s := collationOf(x, 0), v.Str()
		if x.TooLarge(int64(max(length, len(s)))*longestWeight + int64(limit.bytes)) {
			return value.Null, nil
		}
		switch {
		case sized && c == value.CollationBinary && as.Str() != "BINARY":
			s = s[:min(len(s), length)]
		case sized:
			s = resizeForWeights(x, c, s, length)
		}
		return value.Bytes(limit.apply(c, c.WeightString(s))), nil
	}))
	call.Detail = fmt.Sprint(as.Str(), length, limit)
	return call, nil
}

// weightOfTime is the signed integer into which MySQL packs a date or a time.
func weightOfTime(v value.Value) string {
	d, sign := v.DateTime(), 1
	if v.Kind() == value.KindTime {
		d = temporal.ClockOf(v.Duration().Abs())
		if v.Duration() < 0 {
			sign = -1
		}
	}
	day := (d.Year*13+d.Month)<<5 | d.Day
	second := day<<17 | d.Hour<<12 | d.Minute<<6 | d.Second
	return bytesOfUint(uint64(sign*(second<<24|d.Micro)) ^ 1<<63)
}

func bytesOfUint(n uint64) string { return value.Bit(n, 64).String() }

func resizeForWeights(x expr.Invocation, c value.Collation, s string, length int) string {
	missing := length - c.Length(s)
	switch {
	case missing < 0 && c == value.CollationBinary:
		x.BadData(sqlerr.TruncatedValue.New(fmt.Sprintf("BINARY(%d)", length), s))
	case c == value.CollationBinary:
		s += strings.Repeat("\x00", missing)
	case c.PadSpace() && !strings.HasSuffix(c.Name(), "_czech_cs"):
		s += strings.Repeat(" ", max(missing, 0))
	}
	return s[:c.Offset(s, min(length, math.MaxInt32))]
}

// A weightLimit is the most bytes of a weight string, unless that is zero, and whether a shorter one is filled up.
type weightLimit struct {
	bytes int
	pads  bool
}

func (l weightLimit) apply(c value.Collation, weights string) string {
	if missing := l.bytes - len(weights); l.pads && missing > 0 {
		filler := "\x00"
		if c.Name() == "latin2_czech_cs" {
			filler = " "
		} else if c.PadSpace() && c.Name() != "cp1250_czech_cs" {
			filler = c.WeightString(" ")
		}
		weights += strings.Repeat(filler, missing/len(filler)+1)
	}
	if l.bytes > 0 && len(weights) > l.bytes {
		return weights[:l.bytes]
	}
	return weights
}

package builtin

import (
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

var errUnequalBitOperands = sqlerr.Define(3513, "HY000", "Binary operands of bitwise operators must be of equal length")

var bitOperators = map[string]expr.Function{
	expr.OpBitAnd:     bitwise(andBits),
	expr.OpBitOr:      bitwise(orBits),
	expr.OpBitXor:     bitwise(xorBits),
	expr.OpShiftLeft:  shift(func(n, by uint64) uint64 { return n << by }, 1),
	expr.OpShiftRight: shift(func(n, by uint64) uint64 { return n >> by }, -1),
	expr.OpBitNot: numberOrBytes(1,
		strict1(asBits, givesUint(21), func(n uint64) uint64 { return ^n }),
		strict1(asBytes, givesBytes(expr.LengthOfArg(0)), func(s string) string {
			return combineBytes(s, s, func(a, _ uint64) uint64 { return ^a })
		})),
}

func andBits(a, b uint64) uint64 { return a & b }
func orBits(a, b uint64) uint64  { return a | b }
func xorBits(a, b uint64) uint64 { return a ^ b }

// numberOrBytes works on bytes if its first few operands are binary strings, and not all of them bare literals.
func numberOrBytes(deciding int, onNumbers, onBytes expr.Function) expr.Function {
	return expr.Custom(onNumbers.MinArgs, onNumbers.MaxArgs, func(b *expr.Binding) (expr.Expr, error) {
		if takesBytewise(b.Args[:deciding]...) {
			return onBytes.Bind(b)
		}
		return onNumbers.Bind(b)
	})
}

func takesBytewise(operands ...expr.Expr) bool {
	binary := func(e expr.Expr) bool { return e.Type().Kind() == value.KindBytes || e.Type().Code == value.TypeNull }
	literal := func(e expr.Expr) bool { return e.Type().HexLiteral || e.Type().Code == value.TypeNull }
	return expr.All(operands, binary) && !expr.All(operands, literal)
}

func bitwise(combine func(a, b uint64) uint64) expr.Function {
	longer := func(b *expr.Binding) int { return max(b.Args[0].Type().Length, b.Args[1].Type().Length) }
	return numberOrBytes(2,
		strict2(asBits, asBits, givesUint(21), combine),
		strict(takes(asBytes, asBytes), givesBytes(longer), func(_ expr.Invocation, args []value.Value) (value.Value, error) {
			return combineBinary(args[0], args[1], combine)
		}))
}

func combineBinary(a, b value.Value, combine func(a, b uint64) uint64) (value.Value, error) {
	if len(a.Str()) != len(b.Str()) {
		return value.Null, errUnequalBitOperands.New()
	}
	return value.Bytes(combineBytes(a.Str(), b.Str(), combine)), nil
}

func combineBytes(a, b string, combine func(a, b uint64) uint64) string {
	combined := make([]byte, len(a))
	for i := range combined {
		combined[i] = byte(combine(uint64(a[i]), uint64(b[i])))
	}
	return string(combined)
}

// shift moves bits to the left if leftward is 1, and to the right if it is -1.
func shift(onNumber func(n, by uint64) uint64, leftward int) expr.Function {
	return numberOrBytes(1,
		strict2(asBits, asBits, givesUint(21), onNumber),
		strict2(asBytes, asBits, givesBytes(expr.LengthOfArg(0)), func(s string, by uint64) string {
			return shiftBytesLeft(s, leftward*int(min(by, 8*uint64(len(s)))))
		}))
}

func shiftBytesLeft(s string, by int) string {
	at := func(i int) byte {
		if i < 0 || i >= len(s) {
			return 0
		}
		return s[i]
	}
	wholeBytes, rest := by>>3, by&7
	shifted := make([]byte, len(s))
	for i := range shifted {
		shifted[i] = at(i+wholeBytes)<<rest | at(i+wholeBytes+1)>>(8-rest)
	}
	return string(shifted)
}

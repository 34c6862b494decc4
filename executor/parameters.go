package executor

import (
	"unicode/utf8"

	"github.com/percolite/percolite/sql/value"
)

// shortString is the most characters that a VARCHAR holds in utf8mb4.
const shortString = 16383

// normalizeParameters turns into bytes the text that is not to be read as characters.
func normalizeParameters(params []value.Value, connection value.Collation) {
	for i, v := range params {
		if v.Kind() == value.KindText && (connection == value.CollationBinary || !utf8.ValidString(v.Str())) {
			params[i] = value.Bytes(v.Str())
		}
	}
}

// parameterVariant tells apart the types that parameters of one kind can have.
func parameterVariant(v value.Value) byte {
	switch v.Kind() {
	case value.KindText, value.KindBytes:
		return byte(value.Bool(len(v.Str()) > shortString).Int())
	case value.KindDecimal, value.KindDateTime, value.KindTime:
		return byte(v.Scale())
	}
	return 0
}

// parameterTypes gives each parameter the widest type of its kind and variant,
// so that the plan suits every value that has the same key.
func parameterTypes(params []value.Value, connection value.Collation) []*value.Type {
	types := make([]*value.Type, len(params))
	known := map[[2]byte]*value.Type{}
	for i, v := range params {
		class := [2]byte{byte(v.Kind()), parameterVariant(v)}
		if known[class] == nil {
			known[class] = parameterType(v, connection)
		}
		types[i] = known[class]
	}
	return types
}

func parameterType(v value.Value, connection value.Collation) *value.Type {
	t := *value.TypeOf(v, connection)
	t.NotNull = false
	switch v.Kind() {
	case value.KindInt, value.KindUint:
		t.Code, t.Length = value.TypeBigInt, 21
	case value.KindDecimal:
		t.Length = 65
	case value.KindText, value.KindBytes:
		t.Code, t.Length = value.TypeVarchar, shortString
		if len(v.Str()) > shortString {
			t.Code, t.Length = value.TypeLongText, 1<<30
		}
	}
	return &t
}

package builtin

import (
	"crypto/rand"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/value"
)

var uuidFunctions = map[string]expr.Function{
	"uuid": lenient(takes(), givesValue(
		fixedType(value.StringType(uuidText, value.CollationSystem, value.CoercibilityLiteral))), newUUID).Volatile(),
	"uuid_short":  lenient(takes(), givesUint(21), newShortUUID).NeverNull().Volatile(),
	"uuid_to_bin": lenient(takes(asBytes, zeroByDefault), givesBytes(fixedLength(uuidBytes)), uuidToBinary),
	"bin_to_uuid": lenient(takes(asBytes, zeroByDefault), givesString(fixedLength(uuidText)), binaryToUUID),
	"is_uuid":     strict1(asBytes, givesBool(), func(s string) bool { return parseUUID(s) != "" }),
}

const uuidBytes, uuidText = 16, 36

// newUUID makes a version 1 UUID. Its clock sequence and node are random, so no two connections need agree on them.
func newUUID(expr.Invocation, []value.Value) (value.Value, error) {
	const ticksBefore1970 = 0x01B21DD213814000 // of 100 ns, since 1582
	ticks := uint64(time.Now().UnixNano()/100) + ticksBefore1970
	raw := make([]byte, uuidBytes)
	binary.BigEndian.PutUint64(raw, 1<<60|ticks)
	_, err := rand.Read(raw[8:])
	raw[8] = raw[8]&0x3F | 0x80
	raw[10] |= 1 // a multicast address, which no network card has
	return value.Text(formatUUID(timeLowFirst(string(raw)))), err
}

// lastShortUUID belongs to the process, so that its servers never give the same one.
var lastShortUUID atomic.Uint64

// newShortUUID counts up from a server id of 1 and the time in seconds.
func newShortUUID(expr.Invocation, []value.Value) (value.Value, error) {
	lastShortUUID.CompareAndSwap(0, 1<<56|uint64(time.Now().Unix())<<24)
	return value.Uint(lastShortUUID.Add(1)), nil
}

// timeHighFirst reorders a UUID's timestamp so that its bytes sort by time. timeLowFirst undoes that.
func timeHighFirst(raw string) string { return raw[6:8] + raw[4:6] + raw[:4] + raw[8:] }

func timeLowFirst(raw string) string { return raw[4:8] + raw[2:4] + raw[:2] + raw[8:] }

func formatUUID(raw string) string {
	return fmt.Sprintf("%x-%x-%x-%x-%x", raw[:4], raw[4:6], raw[6:8], raw[8:10], raw[10:])
}

// parseUUID returns the bytes of a UUID written bare, with dashes, or with dashes and braces; or else "".
func parseUUID(s string) string {
	if len(s) == uuidText+2 && s[0] == '{' && s[len(s)-1] == '}' {
		s = s[1 : len(s)-1]
	}
	if len(s) == uuidText && s[8] == '-' && s[13] == '-' && s[18] == '-' && s[23] == '-' {
		s = strings.ReplaceAll(s, "-", "")
	}
	if raw, err := hex.DecodeString(s); err == nil && len(raw) == uuidBytes {
		return string(raw)
	}
	return ""
}

func uuidToBinary(x expr.Invocation, args []value.Value) (value.Value, error) {
	switch raw := parseUUID(args[0].Str()); {
	case args[0].IsNull():
		return value.Null, nil
	case raw == "":
		return value.Null, errUnreadableArgument.New("string", args[0].Printable(), x.Call.Name)
	case args[1].Int() != 0:
		return value.Bytes(timeHighFirst(raw)), nil
	default:
		return value.Bytes(raw), nil
	}
}

func binaryToUUID(x expr.Invocation, args []value.Value) (value.Value, error) {
	raw := args[0].Str()
	switch {
	case args[0].IsNull():
		return value.Null, nil
	case len(raw) != uuidBytes:
		return value.Null, errUnreadableArgument.New("string", args[0].Printable(), x.Call.Name)
	case args[1].Int() != 0:
		raw = timeLowFirst(raw)
	}
	return x.Text(formatUUID(raw)), nil
}

package expr

import (
	"crypto/rand"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"net/netip"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

var miscFunctions = map[string]builtin{
	"uuid":        lenient(takes(), givesValue(fixedType(value.StringType(uuidText, value.CollationSystem, value.CoercibilityLiteral))), newUUID).volatile(),
	"uuid_short":  lenient(takes(), givesUint(21), newShortUUID).neverNull().volatile(),
	"uuid_to_bin": lenient(takes(asBytes, zeroByDefault), givesBytes(fixedLength(uuidBytes)), uuidToBinary),
	"bin_to_uuid": lenient(takes(asBytes, zeroByDefault), givesString(fixedLength(uuidText)), binaryToUUID),
	"is_uuid":     strict1(asBytes, givesBool(), func(s string) bool { return parseUUID(s) != "" }),

	"inet_aton":      strict(takes(asBytes), givesUint(21), inetToNumber),
	"inet_ntoa":      strict(takes(asBits), givesString(fixedLength(31)), numberToInet),
	"inet6_aton":     strict(takes(asAny), givesBytes(fixedLength(16)), inetToBinary),
	"inet6_ntoa":     strict(takes(asAny), givesString(fixedLength(39)), binaryToInet),
	"is_ipv4":        strict1(asBytes, givesBool(), func(s string) bool { return parseInet(s).Is4() }),
	"is_ipv6":        strict1(asBytes, givesBool(), func(s string) bool { return parseInet(s).Is6() }),
	"is_ipv4_compat": strict1(asAny, givesBool(), func(v value.Value) bool { return holdsIPv4(binaryInet(v)) }),
	"is_ipv4_mapped": strict1(asAny, givesBool(), func(v value.Value) bool { return binaryInet(v).Is4In6() }),

	"format_bytes":     inUnits(byteUnits),
	"format_pico_time": inUnits(timeUnits),

	// MySQL rates every password 0 unless a component is installed, and there are none here.
	"validate_password_strength": strict1(asText, givesInt(10), func(string) int64 { return 0 }),

	"extractvalue": refused, "updatexml": refused, "icu_version": refused, "roles_graphml": refused,
	"statement_digest": refused, "statement_digest_text": refused, "ps_current_thread_id": refused, "ps_thread_id": refused,
	"gtid_subset": refused, "gtid_subtract": refused, "wait_for_executed_gtid_set": refused,
	"source_pos_wait": refused, "master_pos_wait": refused,
}

// refused is a function of MySQL's that Percolite lacks.
var refused = custom(0, unlimited, func(b *binding) (Expr, error) {
	return nil, sqlerr.Unsupported(strings.ToUpper(b.name) + "()")
})

type sizeUnit struct {
	size float64
	name string
}

var (
	byteUnits = []sizeUnit{{1, "bytes"}, {1 << 10, "KiB"}, {1 << 20, "MiB"}, {1 << 30, "GiB"}, {1 << 40, "TiB"}, {1 << 50, "PiB"}, {1 << 60, "EiB"}}
	timeUnits = []sizeUnit{{1, "ps"}, {1e3, "ns"}, {1e6, "us"}, {1e9, "ms"}, {1e12, "s"}, {60e12, "min"}, {3600e12, "h"}, {86400e12, "d"}}
)

// inUnits writes an amount in the largest unit of which it has at least one.
func inUnits(units []sizeUnit) builtin {
	return strict1(asDouble, givesString(fixedLength(11)), func(amount float64) string {
		unit := units[0]
		for _, larger := range units {
			if math.Abs(amount) >= larger.size {
				unit = larger
			}
		}
		switch amount /= unit.size; {
		case unit == units[0]:
			return fmt.Sprintf("%*d %s", min(len(unit.name)+1, 4), int(amount), unit.name)
		case math.Abs(amount) >= 1e5:
			return fmt.Sprintf("%.2e %s", amount, unit.name)
		}
		return fmt.Sprintf("%.2f %s", amount, unit.name)
	})
}

const uuidBytes, uuidText = 16, 36

// newUUID makes a version 1 UUID. Its clock sequence and node are random, so no two connections need agree on them.
func newUUID(invocation, []value.Value) (value.Value, error) {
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
func newShortUUID(invocation, []value.Value) (value.Value, error) {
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

func uuidToBinary(x invocation, args []value.Value) (value.Value, error) {
	switch raw := parseUUID(args[0].Str()); {
	case args[0].IsNull():
		return value.Null, nil
	case raw == "":
		return value.Null, errUnreadableArgument.New("string", args[0].Printable(), x.call.Name)
	case args[1].Int() != 0:
		return value.Bytes(timeHighFirst(raw)), nil
	default:
		return value.Bytes(raw), nil
	}
}

func binaryToUUID(x invocation, args []value.Value) (value.Value, error) {
	raw := args[0].Str()
	switch {
	case args[0].IsNull():
		return value.Null, nil
	case len(raw) != uuidBytes:
		return value.Null, errUnreadableArgument.New("string", args[0].Printable(), x.call.Name)
	case args[1].Int() != 0:
		raw = timeLowFirst(raw)
	}
	return x.text(formatUUID(raw)), nil
}

// inetToNumber also reads short forms, in which the last part is the last byte: 127.1 is 127.0.0.1.
func inetToNumber(x invocation, args []value.Value) (value.Value, error) {
	parts := strings.SplitN(args[0].Str(), ".", 4)
	var address uint64
	for i, part := range parts {
		n, err := strconv.ParseUint("0"+part, 10, 8)
		switch last := i == len(parts)-1; {
		case err != nil || last && part == "":
			return x.unreadable("string")
		case last:
			address |= n
		default:
			address |= n << (24 - 8*i)
		}
	}
	return value.Uint(address), nil
}

func numberToInet(x invocation, args []value.Value) (value.Value, error) {
	if args[0].Uint() > math.MaxUint32 {
		return x.unreadable("integer")
	}
	return x.text(netip.AddrFrom4([4]byte([]byte(bytesOfUint(args[0].Uint())[4:]))).String()), nil
}

// parseInet returns the zero address for anything but IPv4 in four parts, or IPv6 without a zone.
func parseInet(s string) netip.Addr {
	if address, err := netip.ParseAddr(s); err == nil && address.Zone() == "" {
		return address
	}
	// Unlike Go, MySQL allows leading zeros.
	var raw []byte
	for _, part := range strings.SplitN(s, ".", 4) {
		n, err := strconv.ParseUint(part, 10, 8)
		if err != nil || len(part) > 3 {
			return netip.Addr{}
		}
		raw = append(raw, byte(n))
	}
	address, _ := netip.AddrFromSlice(raw)
	return address
}

// binaryInet returns the zero address for anything but a binary string of 4 or 16 bytes.
func binaryInet(v value.Value) (address netip.Addr) {
	if v.Kind() == value.KindBytes {
		address, _ = netip.AddrFromSlice([]byte(v.Str()))
	}
	return address
}

// holdsIPv4 reports whether address is an IPv4 address after twelve zero bytes. :: and ::1 are not.
func holdsIPv4(address netip.Addr) bool {
	raw := address.As16()
	return address.Is6() && [12]byte(raw[:12]) == [12]byte{} && binary.BigEndian.Uint32(raw[12:]) > 1
}

func inetToBinary(x invocation, args []value.Value) (value.Value, error) {
	address := parseInet(args[0].String())
	if !address.IsValid() {
		return x.unreadable("string")
	}
	return value.Bytes(string(address.AsSlice())), nil
}

func binaryToInet(x invocation, args []value.Value) (value.Value, error) {
	address := binaryInet(args[0])
	raw := address.As16()
	switch text := address.String(); {
	case !address.IsValid():
		return x.unreadable("string")
	case holdsIPv4(address) && raw[12]|raw[13] != 0:
		return x.text("::" + netip.AddrFrom4([4]byte(raw[12:])).String()), nil
	case address.Is6() && !strings.Contains(text, "::"):
		// Unlike Go, MySQL shortens a single group of zeros too.
		return x.text(shortenZeroGroup(text)), nil
	default:
		return x.text(text), nil
	}
}

func shortenZeroGroup(text string) string {
	before, after, found := strings.Cut(":"+text+":", ":0:")
	if !found {
		return text
	}
	return strings.TrimPrefix(before, ":") + "::" + strings.TrimSuffix(after, ":")
}

package builtin

import (
	"encoding/binary"
	"math"
	"net/netip"
	"strconv"
	"strings"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/value"
)

var inetFunctions = map[string]expr.Function{
	"inet_aton":      strict(takes(asASCII), givesUint(21), inetToNumber),
	"inet_ntoa":      strict(takes(asBits), givesString(fixedLength(31)), numberToInet),
	"inet6_aton":     strict(takes(asAny), givesBytes(fixedLength(16)), inetToBinary),
	"inet6_ntoa":     strict(takes(asAny), givesString(fixedLength(39)), binaryToInet),
	"is_ipv4":        strict1(asASCII, givesBool(), func(s string) bool { return parseInet(s).Is4() }),
	"is_ipv6":        strict1(asASCII, givesBool(), func(s string) bool { return parseInet(s).Is6() }),
	"is_ipv4_compat": strict1(asAny, givesBool(), func(v value.Value) bool { return holdsIPv4(binaryInet(v)) }),
	"is_ipv4_mapped": strict1(asAny, givesBool(), func(v value.Value) bool { return binaryInet(v).Is4In6() }),
}

// inetToNumber also reads short forms, in which the last part is the last byte: 127.1 is 127.0.0.1.
func inetToNumber(x expr.Invocation, args []value.Value) (value.Value, error) {
	parts := strings.SplitN(args[0].Str(), ".", 4)
	var address uint64
	for i, part := range parts {
		n, err := strconv.ParseUint("0"+part, 10, 8)
		switch last := i == len(parts)-1; {
		case err != nil || last && part == "":
			return unreadable(x, "string")
		case last:
			address |= n
		default:
			address |= n << (24 - 8*i)
		}
	}
	return value.Uint(address), nil
}

func numberToInet(x expr.Invocation, args []value.Value) (value.Value, error) {
	if args[0].Uint() > math.MaxUint32 {
		return unreadable(x, "integer")
	}
	return x.Text(netip.AddrFrom4([4]byte([]byte(bytesOfUint(args[0].Uint())[4:]))).String()), nil
}

// parseInet returns the zero address for anything but IPv4 in four parts, or IPv6 without a zone.
func parseInet(s string) netip.Addr {
	if address, err := netip.ParseAddr(s); err == nil && address.Zone() == "" {
		return address
	}
	// Unlike Go, MySQL allows leading zeros.
	if colon := strings.LastIndexByte(s, ':'); colon >= 0 {
		tail := parseInet(s[colon+1:])
		address, err := netip.ParseAddr(s[:colon+1] + tail.String())
		if err != nil || address.Zone() != "" {
			return netip.Addr{}
		}
		return address
	}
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

func inetToBinary(x expr.Invocation, args []value.Value) (value.Value, error) {
	address := parseInet(args[0].String())
	if !address.IsValid() {
		return unreadable(x, "string")
	}
	return value.Bytes(string(address.AsSlice())), nil
}

func binaryToInet(x expr.Invocation, args []value.Value) (value.Value, error) {
	address := binaryInet(args[0])
	raw := address.As16()
	switch text := address.String(); {
	case !address.IsValid():
		return unreadable(x, "string")
	case holdsIPv4(address) && raw[12]|raw[13] != 0:
		return x.Text("::" + netip.AddrFrom4([4]byte(raw[12:])).String()), nil
	case address.Is6() && !strings.Contains(text, "::"):
		// Unlike Go, MySQL shortens a single group of zeros too.
		return x.Text(shortenZeroGroup(text)), nil
	default:
		return x.Text(text), nil
	}
}

func shortenZeroGroup(text string) string {
	before, after, found := strings.Cut(":"+text+":", ":0:")
	if !found {
		return text
	}
	return strings.TrimPrefix(before, ":") + "::" + strings.TrimSuffix(after, ":")
}

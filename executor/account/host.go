package account

import (
	"net"
	"net/netip"
	"strings"

	"github.com/percolite/percolite/sql/value"
)

// matchesHost reports whether a client's address, or "localhost" for a socket,
// matches a pattern. Names are never resolved, but loopback is localhost too.
func matchesHost(pattern, client string) bool {
	address, err := netip.ParseAddr(client)
	if err == nil {
		if network, ok := parseNetwork(pattern); ok {
			return network.Contains(address.Unmap())
		}
		if address.IsLoopback() && pattern == "localhost" {
			return true
		}
	}
	return pattern == "" || value.CollationUTF8Bin.Like(client, pattern, '\\')
}

// parseNetwork reads 10.0.0.0/8 or 10.0.0.0/255.0.0.0.
func parseNetwork(pattern string) (netip.Prefix, bool) {
	base, mask, _ := strings.Cut(pattern, "/")
	if dotted := net.ParseIP(mask).To4(); dotted != nil {
		address, err := netip.ParseAddr(base)
		ones, bits := net.IPMask(dotted).Size()
		return netip.PrefixFrom(address, ones), err == nil && bits != 0
	}
	network, err := netip.ParsePrefix(pattern)
	return network, err == nil
}

// specificity ranks patterns: of the accounts that match a client, the highest is used.
func specificity(pattern string) int {
	const networks, literals = 1 << 10, 1 << 11
	if pattern == "" {
		return -1 // it matches all, as % does, and comes after that
	}
	if network, ok := parseNetwork(pattern); ok {
		return networks + network.Bits()
	}
	if wildcards := strings.Count(pattern, "%") + strings.Count(pattern, "_"); wildcards > 0 {
		return len(pattern) - wildcards
	}
	return literals
}

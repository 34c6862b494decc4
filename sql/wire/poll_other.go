//go:build !unix

package wire

// peerClosed cannot tell on this system, where a client's absence shows at the next write.
func peerClosed(uintptr) bool { return false }

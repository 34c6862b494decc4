//go:build !unix

package wire

import (
	"net"
	"sync/atomic"
)

// On this system a socket stays in Go's poller, and a client's absence shows at the next write.
func lingering(socket net.Conn, _ *atomic.Bool) net.Conn { return socket }

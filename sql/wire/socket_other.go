//go:build !linux || race

package wire

import (
	"net"
	"sync/atomic"
)

func quicken(socket net.Conn, _ *atomic.Bool) net.Conn { return socket }

package wire

import (
	"net"
	"syscall"
	"time"
)

// hungUp reports whether either end has closed a connection. It reads nothing and does not block.
func hungUp(socket net.Conn) bool {
	system, ok := socket.(syscall.Conn)
	if !ok {
		// A pipe has no descriptor to ask, but refuses deadlines once either end is closed.
		return socket.SetWriteDeadline(time.Time{}) != nil
	}
	descriptor, err := system.SyscallConn()
	closed := false
	return err != nil || descriptor.Control(func(fd uintptr) { closed = peerClosed(fd) }) != nil || closed
}

package wire

import (
	"net"
	"runtime"
	"sync/atomic"
	"syscall"
)

// A goroutine that parks in Go's poller costs two trips through the scheduler and the
// waking of a second thread, which is as much as a short statement. While there are
// more cores than busy connections, each can afford to wait for its next command in
// the kernel, on its own thread, for a moment.
const lingerMilliseconds = 1

type lingeringSocket struct {
	net.Conn
	descriptor   syscall.RawConn
	coresToSpare *atomic.Bool
}

// lingering returns socket itself if the system does not know it, as with a pipe.
func (s *Server) lingering(socket net.Conn) net.Conn {
	if system, ok := socket.(syscall.Conn); ok {
		if descriptor, err := system.SyscallConn(); err == nil {
			return &lingeringSocket{socket, descriptor, &s.coresToSpare}
		}
	}
	return socket
}

func (s *lingeringSocket) Read(p []byte) (int, error) {
	if s.coresToSpare.Load() {
		_ = s.descriptor.Control(awaitInput) // the read reports any failure
	}
	return s.Conn.Read(p)
}

// noteBusy takes the number of connections that did anything since the watchdog last looked.
func (s *Server) noteBusy(busy int) { s.coresToSpare.Store(busy < runtime.GOMAXPROCS(0)) }

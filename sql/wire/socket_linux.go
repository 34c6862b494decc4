//go:build !race

package wire

import (
	"net"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A quickSocket spares a short statement two costs of Go's sockets. The race detector
// would miss the order that its calls give, so its builds do without.
//
// A write wakes the client, which often takes the core at once. The runtime mistakes that
// for a blocked call, and hands the processor to another thread. A write that cannot block need not tell it.
//
// A read that finds nothing puts the thread to sleep, and waking it takes as long as a
// short statement. So while cores are spare, a client that answers promptly is polled for a moment.
type quickSocket struct {
	net.Conn
	raw         syscall.RawConn
	spareCores  *atomic.Bool
	in, out     transfer
	poll, send  func(fd uintptr) bool
	pause, wait int // how many reads go without polling after a poll in vain, and how many still have to
}

// A transfer is the argument and the result of one call.
type transfer struct {
	data []byte
	done int
}

const (
	pollTime     = 150 * time.Microsecond
	longestPause = 256
)

// quicken returns what to read and write socket through. spareCores says when polling takes a core from nobody.
func quicken(socket net.Conn, spareCores *atomic.Bool) net.Conn {
	var raw syscall.RawConn
	switch system := socket.(type) {
	case *net.TCPConn:
		raw, _ = system.SyscallConn() // fails only for a zero value
	case *net.UnixConn:
		raw, _ = system.SyscallConn()
	default:
		return socket
	}
	s := &quickSocket{Conn: socket, raw: raw, spareCores: spareCores}
	s.poll = func(fd uintptr) bool {
		for start := time.Now(); s.in.try(unix.SYS_RECVFROM, fd, 0) == unix.EAGAIN && time.Since(start) < pollTime; {
		}
		return true
	}
	s.send = func(fd uintptr) bool {
		_ = s.out.try(unix.SYS_SENDTO, fd, unix.MSG_NOSIGNAL) // a failure recurs in the ordinary call
		return true
	}
	return s
}

func (t *transfer) try(call, fd, flags uintptr) syscall.Errno {
	n, _, errno := unix.RawSyscall6(call, fd, uintptr(unsafe.Pointer(unsafe.SliceData(t.data))), uintptr(len(t.data)),
		flags|unix.MSG_DONTWAIT, 0, 0)
	if errno == 0 {
		t.done = int(n)
	}
	return errno
}

// Read leaves every failure, and the end of the stream, for the ordinary call to report.
func (s *quickSocket) Read(p []byte) (int, error) {
	if s.wait > 0 || !s.spareCores.Load() {
		s.wait = max(s.wait-1, 0)
		return s.Conn.Read(p)
	}
	s.in = transfer{data: p}
	_ = s.raw.Read(s.poll)
	s.in.data = nil
	if s.in.done > 0 {
		s.pause /= 2
		return s.in.done, nil
	}
	s.wait, s.pause = s.pause, min(2*s.pause+1, longestPause)
	return s.Conn.Read(p)
}

// Write leaves to the ordinary call what the socket does not take at once.
func (s *quickSocket) Write(p []byte) (int, error) {
	s.out = transfer{data: p}
	_ = s.raw.Write(s.send)
	s.out.data = nil
	if s.out.done == len(p) {
		return len(p), nil
	}
	n, err := s.Conn.Write(p[s.out.done:])
	return s.out.done + n, err
}

//go:build unix

package wire

import (
	"errors"
	"net"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A packet for a socket in Go's poller wakes a thread that then wakes the goroutine,
// which costs as much as a short statement. So while there are more cores than busy
// connections, one whose client answers quickly leaves the poller, and waits for the
// next command in the kernel on its own thread. It goes back when that takes too long.
const (
	// lingerMilliseconds is longer than the kernel's tick, so that a wait sets no hardware timer.
	lingerMilliseconds = 20
	// readsBeforeDetaching keeps a slower client from paying for the move each time.
	readsBeforeDetaching = 64
	// A goroutine that never parks looks stuck to Go's runtime, which then watches it closely.
	readsPerYield = 32
)

// A lingeringSocket is read and written by one goroutine. Any may call the other methods.
type lingeringSocket struct {
	coresToSpare  *atomic.Bool
	local, remote net.Addr
	reads         int // since it last went back

	mu sync.Mutex
	// Either polled is set, or the socket is detached and fd is its descriptor.
	polled net.Conn
	fd     int
	// pinned is set while polled has state that a descriptor cannot carry: a deadline, or its being closed.
	pinned bool
}

// lingering returns socket itself if the system does not know it, as with a pipe.
func lingering(socket net.Conn, coresToSpare *atomic.Bool) net.Conn {
	if _, ok := socket.(syscall.Conn); !ok {
		return socket
	}
	return &lingeringSocket{coresToSpare: coresToSpare, local: socket.LocalAddr(), remote: socket.RemoteAddr(), polled: socket}
}

func (s *lingeringSocket) Read(p []byte) (int, error) {
	s.reads++
	spare := s.coresToSpare.Load()
	if spare && s.reads%readsPerYield == 0 {
		runtime.Gosched()
	}
	s.mu.Lock()
	if spare && s.reads > readsBeforeDetaching && s.detach() {
		if ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(s.fd), Events: unix.POLLIN}}, lingerMilliseconds); ready > 0 {
			if n, _ := unix.Read(s.fd, p); n > 0 {
				s.mu.Unlock()
				return n, nil
			}
		}
		s.reads = 0
	}
	// A read through the poller meets any failure again, and words it.
	return s.attachAndUnlock().Read(p)
}

func (s *lingeringSocket) Write(p []byte) (written int, err error) {
	s.mu.Lock()
	if s.polled == nil {
		n, _ := unix.Write(s.fd, p)
		if written = max(n, 0); written == len(p) {
			s.mu.Unlock()
			return written, nil
		}
	}
	n, err := s.attachAndUnlock().Write(p[written:])
	return written + n, err
}

// detach swaps the polled socket for a duplicate of its descriptor, if it can.
func (s *lingeringSocket) detach() bool {
	if s.polled == nil || s.pinned {
		return s.polled == nil
	}
	var failure error
	if err := control(s.polled, func(fd uintptr) { s.fd, failure = unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0) }); errors.Join(err, failure) != nil {
		return false
	}
	_ = s.polled.Close() // the duplicate keeps the connection open
	s.polled = nil
	return true
}

func (s *lingeringSocket) attachAndUnlock() net.Conn {
	defer s.mu.Unlock()
	if s.polled == nil {
		s.polled = fileSocket{os.NewFile(uintptr(s.fd), "socket"), s}
	}
	return s.polled
}

// A fileSocket is a descriptor that is back in the poller.
type fileSocket struct {
	*os.File
	addresses
}

type addresses interface {
	LocalAddr() net.Addr
	RemoteAddr() net.Addr
}

func (s *lingeringSocket) pin(pinned bool) net.Conn {
	s.mu.Lock()
	s.pinned = pinned
	return s.attachAndUnlock()
}

func (s *lingeringSocket) Close() error                       { return s.pin(true).Close() }
func (s *lingeringSocket) SetDeadline(t time.Time) error      { return s.pin(!t.IsZero()).SetDeadline(t) }
func (s *lingeringSocket) SetReadDeadline(t time.Time) error  { return s.pin(true).SetReadDeadline(t) }
func (s *lingeringSocket) SetWriteDeadline(t time.Time) error { return s.pin(true).SetWriteDeadline(t) }
func (s *lingeringSocket) LocalAddr() net.Addr                { return s.local }
func (s *lingeringSocket) RemoteAddr() net.Addr               { return s.remote }

// peerClosed sees the end of the stream even behind unread bytes, such as a COM_QUIT.
func (s *lingeringSocket) peerClosed() (closed bool) {
	look := func(fd uintptr) {
		polled := []unix.PollFd{{Fd: int32(fd), Events: pollPeerClosed}}
		n, err := unix.Poll(polled, 0)
		closed = err == nil && n > 0 && polled[0].Revents&(pollPeerClosed|unix.POLLHUP|unix.POLLERR) != 0
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.polled == nil {
		look(uintptr(s.fd))
		return closed
	}
	return control(s.polled, look) != nil || closed
}

func control(socket net.Conn, use func(fd uintptr)) error {
	descriptor, err := socket.(syscall.Conn).SyscallConn()
	if err != nil {
		return err
	}
	return descriptor.Control(use)
}

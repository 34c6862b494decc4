//go:build unix

package wire

import "golang.org/x/sys/unix"

// peerClosed sees the end of the stream even behind unread bytes, such as a COM_QUIT.
func peerClosed(fd uintptr) bool {
	polled := []unix.PollFd{{Fd: int32(fd), Events: pollPeerClosed}}
	n, err := unix.Poll(polled, 0)
	return err == nil && n > 0 && polled[0].Revents&(pollPeerClosed|unix.POLLHUP|unix.POLLERR) != 0
}

package wire

import (
	"bytes"
	"io"
	"net"
	"sync/atomic"
	"testing"
)

// The message is more than a socket takes at once, and its reader polls or does not.
func TestQuickSocketCarriesEveryByte(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer func() { must(t, listener.Close()) }()
	message := bytes.Repeat([]byte("0123456789abcde"), 1<<20)
	for _, polls := range []bool{false, true} {
		var spareCores atomic.Bool
		spareCores.Store(polls)
		near, err := net.Dial("tcp", listener.Addr().String())
		must(t, err)
		far, err := listener.Accept()
		must(t, err)
		written := make(chan int)
		go func() {
			n, _ := quicken(near, &spareCores).Write(message)
			_ = near.Close()
			written <- n
		}()
		reader := quicken(far, &spareCores)
		got, err := io.ReadAll(reader)
		if n := <-written; err != nil || n != len(message) || !bytes.Equal(got, message) {
			t.Errorf("%d of %d bytes were written, and %d read: %v", n, len(message), len(got), err)
		}
		must(t, far.Close())
		if _, err := reader.Write(message); err == nil {
			t.Error("a closed socket took a write")
		}
	}
}

//go:build unix

package wire

import (
	"bytes"
	"errors"
	"io"
	"net"
	"os"
	"sync/atomic"
	"testing"
	"time"
)

// detachedSocket returns both ends of a connection whose server end has left the poller.
func detachedSocket(t *testing.T) (*lingeringSocket, net.Conn) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	client, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	accepted, err := listener.Accept()
	if err = errors.Join(err, listener.Close()); err != nil {
		t.Fatal(err)
	}
	var spare atomic.Bool
	spare.Store(true)
	s := lingering(accepted, &spare).(*lingeringSocket)
	t.Cleanup(func() { _, _ = client.Close(), s.Close() })
	for s.polled != nil {
		_, err := client.Write([]byte{1})
		if _, readErr := s.Read(make([]byte, 1)); err != nil || readErr != nil {
			t.Fatal(err, readErr)
		}
	}
	return s, client
}

func TestDetachedSocketWritesMoreThanTheKernelHolds(t *testing.T) {
	s, client := detachedSocket(t)
	sent := bytes.Repeat([]byte("0123456"), 2<<20)
	go func() { _, _ = s.Write(sent); _ = s.Close() }()
	if received, err := io.ReadAll(client); err != nil || !bytes.Equal(received, sent) {
		t.Errorf("received %d of %d bytes: %v", len(received), len(sent), err)
	}
}

func TestDetachedSocketIsInterrupted(t *testing.T) {
	s, _ := detachedSocket(t)
	go func() { _ = s.SetReadDeadline(time.Unix(1, 0)) }()
	if _, err := s.Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestDetachedSocketSeesItsEnd(t *testing.T) {
	s, client := detachedSocket(t)
	if hungUp(s) {
		t.Error("hung up too soon")
	}
	_ = client.Close()
	if _, err := s.Read(make([]byte, 1)); !errors.Is(err, io.EOF) || !hungUp(s) {
		t.Errorf("got %v", err)
	}
}

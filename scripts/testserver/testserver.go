// Package testserver starts servers for the project's own tests.
//
// The package is internal to Percolite and makes no promise to other programs.
package testserver

import (
	"log/slog"
	"net"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/percolite/percolite"
)

// Start runs a server in memory until the test ends, and returns its port.
func Start(t testing.TB, variables map[string]string) string {
	t.Helper()
	log := slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	server, err := percolite.Start(percolite.Config{Addr: "127.0.0.1:0", Variables: variables, Logger: log})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := server.Close(); err != nil {
			t.Error(err)
		}
	})
	return portOf(server.Addr())
}

// Build compiles sqlserver, and returns the path of the binary.
func Build(t testing.TB) string {
	t.Helper()
	binary := filepath.Join(t.TempDir(), "sqlserver")
	build := exec.CommandContext(t.Context(), "go", "build", "-ldflags=-s -w", "-o", binary,
		"github.com/percolite/percolite/cmd/sqlserver")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return binary
}

// FreePort returns a port on loopback that nothing was listening on.
func FreePort(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err == nil {
		err = listener.Close()
	}
	if err != nil {
		t.Fatal(err)
	}
	return portOf(listener.Addr().String())
}

func portOf(address string) string {
	_, port, _ := net.SplitHostPort(address)
	return port
}

// Command mockcluster serves one in-process TiKV cluster through a server on each of
// the given ports of loopback, until it is interrupted. Nothing is kept.
//
//	go run ./scripts/mockcluster [-shake N] 4001 4002
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"syscall"

	"github.com/percolite/percolite"
	"github.com/percolite/percolite/txn/tikv/mock"
)

func main() {
	shake := flag.Int("shake", 0, "fail about one request in `N`, and as often split a region")
	flag.Parse()
	if err := serve(flag.Args(), *shake); err != nil {
		fmt.Fprintln(os.Stderr, "mockcluster:", err)
		os.Exit(1)
	}
}

func serve(ports []string, shake int) (err error) {
	if len(ports) == 0 {
		return errors.New("name at least one port")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	cluster, err := mock.New()
	if err != nil {
		return err
	}
	for i, port := range ports {
		link := cluster.NewLink()
		server, startErr := percolite.Start(percolite.Config{Store: link.URL(), Addr: net.JoinHostPort("127.0.0.1", port), Logger: slog.With("port", port)})
		if startErr != nil {
			return startErr
		}
		defer func() { err = errors.Join(err, server.Close()) }()
		if shake > 0 {
			link.Shake(uint64(i), shake)
		}
		fmt.Println("serving on", server.Addr())
	}
	<-ctx.Done()
	fmt.Println("regions:", cluster.Regions())
	return nil
}

// Command mockcluster serves an in-process TiKV cluster until it is interrupted, and keeps nothing.
// The first port gives its connections in turn to a server on each of the others.
//
//	go run ./scripts/mockcluster [-shake N] 4000 4001 4002
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/percolite/percolite"
	"github.com/percolite/percolite/scripts/testcluster"
)

func main() {
	shake := flag.Int("shake", 0, "fail about one request in `N`, and as often split a region")
	flag.Parse()
	if err := serve(flag.Args(), *shake); err != nil {
		fmt.Fprintln(os.Stderr, "mockcluster:", err)
		os.Exit(1)
	}
}

func serve(ports []string, shake int) error {
	if len(ports) < 2 {
		return errors.New("name a port for all servers, and then one for each")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	cluster, err := testcluster.Start(percolite.Config{Logger: slog.Default()}, ports[0], ports[1:]...)
	if err != nil {
		return err
	}
	if shake > 0 {
		cluster.Shake(shake)
	}
	fmt.Println("serving on ports", ports)
	<-ctx.Done()
	fmt.Println("regions at the end:", cluster.Regions())
	return cluster.Close()
}

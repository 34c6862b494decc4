package main

import (
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"strconv"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/percolite/percolite"
	"github.com/percolite/percolite/sql/sysvar"
)

type serveOptions struct {
	config      percolite.Config
	bindAddress string
	port        uint16
}

func newServeCommand() *cobra.Command {
	var o serveOptions
	cmd := &cobra.Command{
		Use:           "sqlserver",
		Short:         "Percolite, a MySQL-compatible database with Percolator transactions",
		Args:          cobra.NoArgs,
		SilenceUsage:  true,
		SilenceErrors: true,
		RunE:          func(cmd *cobra.Command, _ []string) error { return o.serve(cmd) },
	}
	flags := cmd.Flags()
	flags.StringVar(&o.config.Dir, "datadir", "./percolite-data", "data directory, made if it does not exist")
	flags.StringVar(&o.bindAddress, "bind-address", "127.0.0.1", "address to listen on")
	flags.Uint16Var(&o.port, "port", 4000, "TCP port to listen on; 0 picks a free one")
	flags.StringVar(&o.config.Socket, "socket", "", "Unix socket to listen on as well")
	flags.Var((*byteSize)(&o.config.CacheSize), "cache-size", "memory for caching data, such as 512M (default: by the machine's memory)")
	o.config.TxnTotalSizeLimit, o.config.TxnEntrySizeLimit = 1<<30, 64<<20
	flags.Var((*byteSize)(&o.config.TxnTotalSizeLimit), "txn-total-size-limit", "most bytes that one transaction may write")
	flags.Var((*byteSize)(&o.config.TxnEntrySizeLimit), "txn-entry-size-limit", "most bytes in one row or index entry")
	flags.Int64Var(&o.config.TxnEntryCountLimit, "txn-entry-count-limit", 0, "most entries that one transaction may write; 0 is no limit")
	return cmd
}

func (o *serveOptions) serve(cmd *cobra.Command) error {
	if o.config.Dir == "" {
		return fmt.Errorf("--datadir must name a directory")
	}
	ctx, stopListening := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stopListening()
	log := slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
	o.config.Logger, o.config.Addr = log, net.JoinHostPort(o.bindAddress, strconv.Itoa(int(o.port)))
	server, err := percolite.Start(o.config)
	if err != nil {
		return err
	}
	log.Info("ready", "version", sysvar.Version, "address", server.Addr(), "datadir", o.config.Dir)
	host, port, _ := net.SplitHostPort(server.Addr())
	_, _ = fmt.Fprintf(cmd.OutOrStdout(), "Connect with: mysql -h %s -P %s -u root test\n", host, port)

	select {
	case <-ctx.Done():
		stopListening() // a second signal ends the process at once
		log.Info("shutting down")
	case <-server.Done():
	}
	if err := server.Close(); err != nil {
		return err
	}
	log.Info("stopped")
	return nil
}

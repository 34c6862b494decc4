package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/percolite/percolite"
	"github.com/percolite/percolite/cmd/sqlserver/internal/status"
	"github.com/percolite/percolite/sql/sysvar"
)

const (
	defaultDataDirectory = "./percolite-data"
	defaultPort          = 4000
	stopTime             = 30 * time.Second
	loopback             = "127.0.0.1"
)

type serveOptions struct {
	config                               percolite.Config
	cluster                              clusterOptions
	clusterURL                           string
	bindAddress, statusBindAddress       string
	port, statusPort                     uint16
	certificate, key                     string
	defaultsFile, initFile, setupScripts string
}

func newServeCommand() *cobra.Command {
	var o serveOptions
	cmd := &cobra.Command{
		Use:   "sqlserver",
		Short: "Percolite, a MySQL-compatible database with Percolator transactions",
		Long: "Percolite, a MySQL-compatible database with Percolator transactions.\n\n" +
			"With no command it serves. Any global variable is a flag too, such as --sql-mode.",
		Args:          cobra.NoArgs,
		SilenceUsage:  true,
		SilenceErrors: true,
		PreRunE:       func(cmd *cobra.Command, _ []string) error { return o.configure(cmd) },
		RunE:          func(cmd *cobra.Command, _ []string) error { return o.serve(cmd) },
	}
	addDataDirectoryFlag(cmd, &o.config.Dir, "data directory, made if it does not exist")
	o.cluster.addFlags(cmd, "a cluster to keep the data in instead")
	flags := cmd.Flags()
	flags.StringVar(&o.bindAddress, "bind-address", loopback, "address to listen on")
	flags.Uint16Var(&o.port, "port", defaultPort, "TCP port to listen on; 0 picks a free one")
	flags.StringVar(&o.config.Socket, "socket", "", "Unix socket to listen on as well")
	flags.Uint16Var(&o.statusPort, "status-port", 0,
		"HTTP port for /healthz, /metrics and the status page (default: none)")
	flags.StringVar(&o.statusBindAddress, "status-bind-address", loopback, "address of --status-port")
	flags.Var((*byteSize)(&o.config.CacheSize), "cache-size",
		"most memory for caching data (default: an eighth of the machine's)")
	o.config.TxnEntrySizeLimit = 64 << 20
	flags.Var((*byteSize)(&o.config.TxnTotalSizeLimit), "txn-total-size-limit",
		"most bytes that one transaction may write (default: no limit, or 1G on TiKV)")
	flags.Var((*byteSize)(&o.config.TxnEntrySizeLimit), "txn-entry-size-limit", "most bytes in one row or index entry")
	flags.Int64Var(&o.config.TxnEntryCountLimit, "txn-entry-count-limit", 0,
		"most entries that one transaction may write; 0 is no limit")
	flags.StringVar(&o.certificate, "ssl-cert", "",
		"TLS certificate in PEM (default: a self-signed one in the data directory)")
	flags.StringVar(&o.key, "ssl-key", "", "private key of --ssl-cert in PEM")
	cmd.MarkFlagsRequiredTogether("ssl-cert", "ssl-key")
	flags.StringVar(&o.defaultsFile, defaultsFileFlag, "",
		"option file whose [mysqld], [server] and [mysqld-8.4] groups give the flags that are not given here")
	flags.StringVar(&o.initFile, "init-file", "",
		"SQL to run with every privilege at each start, before accepting connections")
	flags.StringVar(&o.setupScripts, "initdb-dir", "",
		"on the first start, apply MYSQL_DATABASE, MYSQL_USER and MYSQL_PASSWORD, and run this folder's SQL files")
	o.config.Variables = map[string]string{}
	addVariableFlags(flags, o.config.Variables)
	return cmd
}

func addDataDirectoryFlag(cmd *cobra.Command, dir *string, usage string) {
	cmd.Flags().StringVar(dir, "datadir", defaultDataDirectory, usage)
	_ = cmd.MarkFlagDirname("datadir") // it fails only for a flag that does not exist
}

func joinHostPort(host string, port uint16) string {
	return net.JoinHostPort(host, strconv.Itoa(int(port)))
}

// configure completes o.config from the option file, the environment and the files that flags name.
func (o *serveOptions) configure(cmd *cobra.Command) (err error) {
	o.config.Logger = slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
	if o.defaultsFile != "" {
		if err := applyDefaultsFile(o.defaultsFile, cmd.Flags(), o.config.Logger); err != nil {
			return fmt.Errorf("option file %s: %w", o.defaultsFile, err)
		}
	}
	if o.config.Dir == "" {
		return errors.New("--datadir must name a directory")
	}
	if err := o.chooseStore(cmd); err != nil {
		return err
	}
	if o.bindAddress == "*" {
		o.bindAddress = ""
	}
	o.config.Addr = joinHostPort(o.bindAddress, o.port)
	if o.certificate != "" && o.key != "" {
		certificate, err := tls.LoadX509KeyPair(o.certificate, o.key)
		if err != nil {
			return fmt.Errorf("loading --ssl-cert and --ssl-key: %w", err)
		}
		o.config.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	}
	if o.initFile != "" {
		if o.config.InitSQL, err = readSQL(o.initFile); err != nil {
			return fmt.Errorf("reading --init-file: %w", err)
		}
	}
	o.config.RootPassword, err = environment("MYSQL_ROOT_PASSWORD")
	return err
}

// untilSignal returns a context that SIGINT and SIGTERM end. The process then has stopTime
// left, whatever it is doing, and a second signal ends it at once. Either is as safe as a crash.
func untilSignal(parent context.Context, log *slog.Logger) context.Context {
	ctx, stopListening := signal.NotifyContext(parent, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, func() {
		stopListening()
		log.Info("shutting down")
		time.Sleep(stopTime)
		log.Error("still not stopped, so ending the process")
		os.Exit(1)
	})
	return ctx
}

func (o *serveOptions) serve(cmd *cobra.Command) (err error) {
	log := o.config.Logger
	var statusPort *status.Port
	if cmd.Flags().Changed("status-port") {
		if statusPort, err = status.Listen(joinHostPort(o.statusBindAddress, o.statusPort), log); err != nil {
			return fmt.Errorf("--status-port: %w", err)
		}
		defer statusPort.Close()
		o.config.Metrics = statusPort.Registry()
	}
	start := func(cfg percolite.Config) (*percolite.Server, error) {
		return percolite.StartOnCluster(o.clusterURL, cfg)
	}
	if o.clusterURL == "" {
		start = percolite.Start
		if err := setUpIfNew(o.config, o.setupScripts); err != nil {
			return err
		}
	}
	ctx := untilSignal(cmd.Context(), log)
	server, err := start(o.config)
	if err != nil {
		return err
	}
	if statusPort != nil {
		statusPort.Serve(ctx, server)
		log.Info("status port ready", "url", "http://"+statusPort.Addr())
	}
	log.Info("ready", "version", sysvar.Version, "address", server.Addr(), "datadir", o.config.Dir)
	host, port, _ := net.SplitHostPort(server.Addr())
	if net.ParseIP(host).IsUnspecified() {
		host = loopback
	}
	_, _ = fmt.Fprintf(cmd.OutOrStdout(), "Connect with: mysql -h %s -P %s -u root test\n", host, port)

	select {
	case <-ctx.Done():
	case <-server.Done():
	}
	if err := server.Close(); err != nil {
		return err
	}
	log.Info("stopped")
	return nil
}

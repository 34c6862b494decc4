package main

import (
	"cmp"
	"context"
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
	config                                          percolite.Config
	resolver                                        optionResolver
	network                                         networkOptions
	process                                         processOptions
	cluster                                         clusterOptions
	clusterURL                                      string
	statusBindAddress                               string
	statusPort                                      uint16
	defaultsFile, extraFile, initFile, setupScripts string
	// volume is --mounted-datadir, and replaces the --datadir that was given before it.
	volume, replaced string
	// These each do one thing, and end without serving.
	validate, initialize, initializeInsecure bool
}

func (o *serveOptions) command() *cobra.Command {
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
	o.resolver.flags = flags
	o.network.addFlags(cmd, &o.config)
	o.process.addFlags(flags)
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
	flags.StringVar(&o.defaultsFile, defaultsFileFlag, "",
		"option file whose [mysqld], [server] and [mysqld-8.4] groups give the flags that are not given here")
	flags.StringVar(&o.extraFile, extraFileFlag, "", "option file to read after --defaults-file")
	flags.StringVar(&o.initFile, "init-file", "",
		"SQL to run with every privilege at each start, before accepting connections")
	flags.StringVar(&o.setupScripts, "initdb-dir", "",
		"on the first start, apply the MySQL image's variables, and run this folder's scripts")
	flags.Func("mounted-datadir", "replaces an earlier --datadir that holds no data, if a volume is mounted here",
		func(dir string) error {
			o.volume, o.replaced = dir, o.config.Dir
			return nil
		})
	flags.BoolVar(&o.validate, "validate-config", false, "check the options, and exit")
	flags.BoolVar(&o.initialize, "initialize", false, "make the data directory with a random password for root, and exit")
	flags.BoolVar(&o.initializeInsecure, "initialize-insecure", false, "the same without a password")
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

// configure completes o.config from the option files, the environment and the files that flags name.
func (o *serveOptions) configure(cmd *cobra.Command) (err error) {
	if err := o.resolver.applyOptionFiles(o.defaultsFile, o.extraFile); err != nil {
		return err
	}
	if o.config.Dir == "" {
		return errors.New("--datadir must name a directory")
	}
	if o.config.Dir == o.replaced && !holdsData(o.config.Dir) && isMountPoint(o.volume) {
		o.config.Dir = o.volume
	}
	if err := o.chooseStore(cmd); err != nil {
		return err
	}
	if err := o.network.configure(&o.config); err != nil {
		return err
	}
	if o.initFile != "" {
		if o.config.InitSQL, err = readSQL(o.initFile); err != nil {
			return fmt.Errorf("reading --init-file: %w", err)
		}
	}
	if o.config.RootPassword, err = environment("MYSQL_ROOT_PASSWORD"); err != nil {
		return err
	}
	if o.setupScripts != "" && os.Getenv("MYSQL_ALLOW_EMPTY_PASSWORD") != "" {
		o.config.AllowEmptyPassword = true
	}
	if err := becomeUser(o.process.user); err != nil {
		return fmt.Errorf("--user=%s: %w", o.process.user, err)
	}
	o.config.Variables["pid_file"] = o.process.pidFile
	o.config.Variables["log_error"] = cmp.Or(o.process.errorLog, "stderr")
	o.config.Logger, err = o.process.logger(cmd.ErrOrStderr(), o.config.Dir)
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
	o.resolver.logIgnored(log)
	switch {
	case o.validate:
		return nil
	case o.initialize || o.initializeInsecure:
		return initialize(o.config, !o.initializeInsecure, cmd.OutOrStdout())
	}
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
		if err := setUpIfNew(o.config, o.setupScripts, cmd.OutOrStdout()); err != nil {
			return err
		}
	}
	ctx := untilSignal(cmd.Context(), log)
	server, err := start(o.config)
	if err != nil {
		return err
	}
	removePID, err := o.process.writePID(o.config.Dir)
	if err != nil {
		return errors.Join(err, server.Close())
	}
	defer removePID()
	if statusPort != nil {
		statusPort.Serve(ctx, server)
		log.Info("status port ready", "url", "http://"+statusPort.Addr())
	}
	log.Info("ready", "version", sysvar.Version, "address", server.Addr(), "datadir", o.config.Dir)
	_, _ = fmt.Fprintf(cmd.OutOrStdout(), "Connect with: mysql %s -u root test\n", o.clientOptions(server))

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

func (o *serveOptions) clientOptions(server *percolite.Server) string {
	if server.Addr() == "" {
		return "-S " + o.config.Socket
	}
	host, port, _ := net.SplitHostPort(server.Addr())
	if net.ParseIP(host).IsUnspecified() {
		host = loopback
	}
	return "-h " + host + " -P " + port
}

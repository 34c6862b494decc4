package main

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/percolite/percolite"
	"github.com/percolite/percolite/sql/sysvar"
	"github.com/spf13/pflag"
)

type serveOptions struct {
	config                     percolite.Config
	bindAddress                string
	port                       uint16
	certificate, key, initFile string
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
	flags.StringVar(&o.certificate, "ssl-cert", "", "TLS certificate in PEM (default: a self-signed one in the data directory)")
	flags.StringVar(&o.key, "ssl-key", "", "private key of --ssl-cert in PEM")
	cmd.MarkFlagsRequiredTogether("ssl-cert", "ssl-key")
	flags.StringVar(&o.initFile, "init-file", "", "SQL to run with every privilege before accepting connections")
	o.addVariableFlags(flags)
	return cmd
}

// variableHelp describes the global variables that --help lists. The others are flags too.
var variableHelp = map[string]string{
	"require_secure_transport": "refuse TCP connections without TLS",
	"secure_file_priv":         "the only directory whose files LOAD DATA and SELECT ... INTO OUTFILE may reach (default: none)",
}

// addVariableFlags makes a flag of each global variable that has none of its own.
func (o *serveOptions) addVariableFlags(flags *pflag.FlagSet) {
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(strings.ReplaceAll(name, "_", "-"))
	})
	o.config.Variables = map[string]string{}
	for _, v := range sysvar.All() {
		if v.Scope&sysvar.GlobalScope == 0 || flags.Lookup(v.Name) != nil || v.Name == "version" {
			continue
		}
		flags.Func(v.Name, variableHelp[v.Name], func(text string) error {
			o.config.Variables[v.Name] = text
			_, err := v.Parse(text)
			return err
		})
		flag := flags.Lookup(v.Name)
		flag.Hidden = variableHelp[v.Name] == ""
		if v.IsSwitch() {
			flag.NoOptDefVal = "ON"
		}
	}
}

// readFiles loads what the flags name.
func (o *serveOptions) readFiles() error {
	if o.certificate != "" {
		certificate, err := tls.LoadX509KeyPair(o.certificate, o.key)
		if err != nil {
			return fmt.Errorf("loading --ssl-cert and --ssl-key: %w", err)
		}
		o.config.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	}
	if o.initFile != "" {
		script, err := os.ReadFile(o.initFile)
		if err != nil {
			return err
		}
		o.config.InitSQL = strings.TrimPrefix(string(script), "\ufeff")
	}
	return nil
}

func (o *serveOptions) serve(cmd *cobra.Command) error {
	if o.config.Dir == "" {
		return errors.New("--datadir must name a directory")
	}
	if err := o.readFiles(); err != nil {
		return err
	}
	o.config.RootPassword = os.Getenv("MYSQL_ROOT_PASSWORD")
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

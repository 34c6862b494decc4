package main

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/percolite/percolite/cmd/sqlserver/internal/offline"
	"github.com/percolite/percolite/txn"
	_ "github.com/percolite/percolite/txn/tikv" // registers tikv://
)

// clusterOptions name a cluster, and the files by which to reach it over TLS.
type clusterOptions struct{ store, ca, certificate, key string }

func (o *clusterOptions) addFlags(cmd *cobra.Command, usage string) {
	flags := cmd.Flags()
	flags.StringVar(&o.store, "store", "", usage+", as tikv://pd1:2379,pd2:2379")
	flags.StringVar(&o.ca, "cluster-ssl-ca", "", "CA in PEM that signed the certificates of PD and TiKV (default: no TLS)")
	flags.StringVar(&o.certificate, "cluster-ssl-cert", "", "certificate in PEM to show to PD and TiKV")
	flags.StringVar(&o.key, "cluster-ssl-key", "", "private key of --cluster-ssl-cert in PEM")
}

// location returns the store's URL, with the files as its parameters, or "" if there is no store.
func (o *clusterOptions) location() (string, error) {
	if o.store == "" {
		if *o != (clusterOptions{}) {
			return "", errors.New("the --cluster-ssl flags need --store")
		}
		return "", nil
	}
	location, err := url.Parse(o.store)
	if err != nil {
		return "", fmt.Errorf("--store must be a URL such as tikv://pd1:2379,pd2:2379: %w", err)
	}
	parameters := location.Query()
	for name, path := range map[string]string{"ca": o.ca, "cert": o.certificate, "key": o.key} {
		if path != "" {
			parameters.Set(name, path)
		}
	}
	location.RawQuery = parameters.Encode()
	return location.String(), nil
}

// chooseStore replaces the data directory with the cluster, if one is named.
func (o *serveOptions) chooseStore(cmd *cobra.Command) (err error) {
	o.clusterURL, err = o.cluster.location()
	if o.clusterURL == "" {
		return err
	}
	flags := cmd.Flags()
	for _, name := range []string{"datadir", "cache-size", "initdb-dir"} {
		if flags.Changed(name) && (!precedes(flags, name, "store") || !o.isIdle(name)) {
			return fmt.Errorf("--%s is for the embedded store, and cannot be used with --store", name)
		}
	}
	o.config.Dir = ""
	if !flags.Changed("txn-entry-size-limit") {
		o.config.TxnEntrySizeLimit = 0 // the cluster's default is lower
	}
	return nil
}

// isIdle reports whether a flag of the embedded store names no data and no work. The image and the
// systemd unit give such flags ahead of the user's, and a later --store replaces them.
func (o *serveOptions) isIdle(flag string) bool {
	switch flag {
	case "datadir":
		return !holdsData(o.config.Dir)
	case "initdb-dir":
		scripts, err := setupScripts(o.setupScripts)
		return err == nil && len(scripts) == 0
	}
	return false
}

// precedes reports whether one flag was given before another.
func precedes(flags *pflag.FlagSet, first, second string) bool {
	var given []string
	flags.SortFlags = false
	flags.Visit(func(flag *pflag.Flag) { given = append(given, flag.Name) })
	return slices.Index(given, first) < slices.Index(given, second)
}

func newMigrateCommand() *cobra.Command {
	var dir string
	var cluster clusterOptions
	entrySizeLimit := byteSize(txn.ClusterEntrySizeLimit)
	cmd := &cobra.Command{
		Use:   "migrate",
		Short: "Copy a data directory into an empty TiKV cluster",
		Long: "Copy the newest state of a data directory into an empty TiKV cluster, and compare the two.\n" +
			"The directory is not changed. After an interruption, run the same command to go on.",
		Example: "  sqlserver migrate --datadir ./percolite-data --store tikv://pd1:2379,pd2:2379",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			store, err := cluster.location()
			if store == "" {
				return cmp.Or(err, errors.New("--store must name the cluster"))
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			log := slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
			return offline.Migrate(ctx, dir, store, int64(entrySizeLimit), cmd.OutOrStdout(), log)
		},
	}
	addDataDirectoryFlag(cmd, &dir, stoppedDirectory)
	cluster.addFlags(cmd, "the cluster to fill")
	cmd.Flags().Var(&entrySizeLimit, "txn-entry-size-limit", "most bytes in one row, below TiKV's raft-entry-max-size")
	return cmd
}

package main

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/spf13/cobra"
)

const progressInterval = 250 * time.Millisecond

func newBackupCommand() *cobra.Command {
	var host, socket, base string
	var port uint16
	cfg := mysql.NewConfig()
	cmd := &cobra.Command{
		Use:   "backup DIR",
		Short: "Have a running server copy its data to a directory",
		Long: "Have a running server copy its data to DIR, on the server's machine, while writers carry on.\n" +
			"DIR must be missing or empty, and afterwards starts as a data directory.\n" +
			"With --base it gets only what has changed, and the restore command makes the data directory.",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			cfg.Net, cfg.Addr, cfg.TLSConfig = "tcp", joinHostPort(host, port), "preferred"
			if socket != "" {
				cfg.Net, cfg.Addr, cfg.TLSConfig = "unix", socket, ""
			}
			cfg.Passwd, cfg.InterpolateParams, cfg.Logger = cmp.Or(cfg.Passwd, os.Getenv("MYSQL_PWD")), true, &mysql.NopLogger{}
			connector, err := mysql.NewConnector(cfg)
			if err != nil {
				return err
			}
			db := sql.OpenDB(connector)
			defer func() { _ = db.Close() }()
			return backUp(cmd, db, args[0], base)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&base, "base", "", "an earlier backup, full or incremental, to copy only the changes from")
	flags.StringVar(&host, "host", loopback, "the server's address")
	flags.Uint16VarP(&port, "port", "P", defaultPort, "the server's port")
	flags.StringVarP(&socket, "socket", "S", "", "the server's Unix socket, instead of --host and --port")
	flags.StringVarP(&cfg.User, "user", "u", "root", "an account with BACKUP_ADMIN")
	flags.StringVarP(&cfg.Passwd, "password", "p", "", "its password (default: $MYSQL_PWD, which other users cannot see)")
	return cmd
}

// backUp needs no handler for signals: the server abandons the backup of a client that has gone.
func backUp(cmd *cobra.Command, db *sql.DB, dir, base string) error {
	dir, err := filepath.Abs(strings.TrimPrefix(dir, "local://"))
	if err != nil {
		return err
	}
	statement, locations := "BACKUP DATABASE * TO ?", []any{"local://" + dir}
	if base != "" {
		if base, err = filepath.Abs(strings.TrimPrefix(base, "local://")); err != nil {
			return err
		}
		statement, locations = statement+" INCREMENTAL FROM ?", append(locations, "local://"+base)
	}
	conn, err := db.Conn(cmd.Context())
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	var id, size, ts uint64
	if err := conn.QueryRowContext(cmd.Context(), "SELECT CONNECTION_ID()").Scan(&id); err != nil {
		return err
	}

	var watching sync.WaitGroup
	ctx, stop := context.WithCancel(cmd.Context())
	watching.Go(func() { showProgress(ctx, db, id, cmd.ErrOrStderr()) })
	err = conn.QueryRowContext(ctx, statement, locations...).Scan(new(string), &size, &ts)
	stop()
	watching.Wait()
	if err == nil {
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "Backed up %.1f MiB to %s, with every commit up to timestamp %d\n",
			float64(size)/(1<<20), dir, ts)
	}
	return err
}

// showProgress prints how far the backup on a connection has come, whenever that changes in the process list.
func showProgress(ctx context.Context, db *sql.DB, id uint64, out io.Writer) {
	for shown := ""; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(progressInterval):
		}
		var state string
		err := db.QueryRowContext(ctx, "SELECT state FROM information_schema.processlist WHERE id = ?", id).Scan(&state)
		if err == nil && strings.HasSuffix(state, " MiB") && state != shown {
			shown = state
			_, _ = fmt.Fprintln(out, state)
		}
	}
}

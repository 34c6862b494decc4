package main

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/percolite/percolite/kv"
)

const chainHelp = "An incremental backup knows the path to its base. If they have moved apart, list them, oldest first."

func newVerifyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "verify [EARLIER-BACKUP...] BACKUP",
		Short: "Check a backup, and those that it rests on, without changing them",
		Long:  "Check every file of a backup, and of those that it rests on.\n" + chainHelp,
		Args:  cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			chain, err := kv.VerifyBackup(cmd.Context(), args)
			for i := 0; err == nil && i < len(chain); i++ {
				_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s: ok\n", chain[i])
			}
			return err
		},
	}
}

func newRestoreCommand() *cobra.Command {
	var dir string
	var replay replayOptions
	cmd := &cobra.Command{
		Use:     "restore [EARLIER-BACKUP...] BACKUP",
		Short:   "Make a data directory from a backup, and those that it rests on",
		Long:    "Make a data directory from a full or an incremental backup, which stays as it is.\n" + chainHelp,
		Example: "  sqlserver restore --datadir ./percolite-data /backups/tuesday",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			if err := replay.check(); err != nil {
				return err
			}
			shown := time.Now()
			err := kv.Restore(ctx, dir, args, func(done, total int64) {
				if time.Since(shown) >= progressInterval {
					shown = time.Now()
					_, _ = fmt.Fprintf(cmd.ErrOrStderr(), "copying: %d of %d MiB\n", done>>20, total>>20)
				}
			})
			if err == nil {
				_, err = fmt.Fprintf(cmd.OutOrStdout(), "Restored %s to %s\n", args[len(args)-1], dir)
			}
			if err != nil {
				return err
			}
			return replay.replay(ctx, dir, cmd.OutOrStdout())
		},
	}
	addDataDirectoryFlag(cmd, &dir, "data directory to make, which must be missing or empty")
	replay.addFlags(cmd.Flags())
	return cmd
}

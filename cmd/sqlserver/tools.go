package main

import (
	"github.com/spf13/cobra"

	"github.com/percolite/percolite/cmd/sqlserver/internal/offline"
)

const stoppedDirectory = "data directory of a stopped server, or a backup"

func newCheckCommand() *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Look for damage in a data directory, without changing it",
		Long: "Verify every file's checksums and every key's versions, and compare every index with its rows.\n" +
			"The exit status is 1 if anything is wrong.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return offline.Check(cmd.Context(), dir, cmd.OutOrStdout())
		},
	}
	addDataDirectoryFlag(cmd, &dir, stoppedDirectory)
	return cmd
}

func newInspectCommand() *cobra.Command {
	var request offline.Inspection
	cmd := &cobra.Command{
		Use:   "inspect DATABASE.TABLE [PRIMARY-KEY-VALUE...]",
		Short: "Print the data, lock and write columns of rows, by timestamp",
		Long: "Print the data, lock and write columns of the rows whose primary key begins with the values,\n" +
			"by timestamp. Locks that a crash left are shown as they are. The directory is not changed.",
		Example: "  sqlserver inspect test.account Bob",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			request.Table, request.Key = args[0], args[1:]
			return offline.Inspect(cmd.Context(), request, cmd.OutOrStdout())
		},
	}
	addDataDirectoryFlag(cmd, &request.Dir, stoppedDirectory)
	cmd.Flags().Uint16Var(&request.Limit, "limit", 20, "most rows to print")
	return cmd
}

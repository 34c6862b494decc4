// Command sqlserver is the Percolite database server, and the tools for its data directories.
package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
)

func main() {
	if err := newCommand().Execute(); err != nil {
		fmt.Fprintln(os.Stderr, "sqlserver:", strings.ReplaceAll(strings.TrimSpace(err.Error()), "\n", "; "))
		os.Exit(1)
	}
}

func newCommand() *cobra.Command {
	cmd := newServeCommand()
	cmd.Version = version()
	cmd.SetVersionTemplate("{{.Version}}\n")
	cmd.AddCommand(newBackupCommand(), newCheckCommand(), newInspectCommand(), newMigrateCommand(), newVersionCommand())
	return cmd
}

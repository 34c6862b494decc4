// Command sqlserver is the Percolite database server, and the tools for its data directories.
package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "sqlserver:", strings.ReplaceAll(strings.TrimSpace(err.Error()), "\n", "; "))
		os.Exit(1)
	}
}

// run takes the server's options in mysqld's syntax.
func run(args []string) (err error) {
	var o serveOptions
	cmd := withTools(o.command())
	if len(args) > 0 && (args[0] == mysqld || strings.HasPrefix(args[0], "-")) {
		if found, _, findErr := cmd.Find(args); findErr != nil || found == cmd {
			args, err = o.resolver.translateArguments(args)
		}
	}
	if err != nil {
		return err
	}
	cmd.SetArgs(append([]string{}, args...)) // cobra takes nil for the process's own
	return cmd.Execute()
}

func withTools(cmd *cobra.Command) *cobra.Command {
	cmd.Version = version()
	cmd.SetVersionTemplate("{{.Version}}\n")
	cmd.AddCommand(newBackupCommand(), newCheckCommand(), newInspectCommand(), newMigrateCommand(),
		newRestoreCommand(), newVerifyCommand(), newVersionCommand())
	return cmd
}

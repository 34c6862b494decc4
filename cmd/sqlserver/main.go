// Command sqlserver is the Percolite database server.
package main

import (
	"fmt"
	"os"
)

func main() {
	if err := newServeCommand().Execute(); err != nil {
		fmt.Fprintln(os.Stderr, "sqlserver:", err)
		os.Exit(1)
	}
}

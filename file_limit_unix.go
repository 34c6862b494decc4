//go:build unix

package percolite

import "syscall"

// openFileLimit returns the soft limit, which Go has raised as far as it may.
func openFileLimit() int {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return plentyOfFiles
	}
	return int(min(limit.Cur, plentyOfFiles))
}

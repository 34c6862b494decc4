package main

import (
	"os"
	"runtime/debug"

	"github.com/percolite/percolite/txn"
)

// ballast is never touched, so it takes no memory. It counts as live, which keeps
// Go's collector from running many times a second while the heap is small.
var ballast []byte

// Much of a large heap is cached data, which holds no pointers and is cheap to mark.
// So the heap may grow by half between collections, and less near the machine's limit.
// An embedded server leaves these settings to its program, as this one does to GOGC and GOMEMLIMIT.
func init() {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	ballast = make([]byte, 96<<20)
	debug.SetGCPercent(50)
	if memory := txn.MachineMemory(); memory > 0 {
		debug.SetMemoryLimit(memory*3/4 + int64(len(ballast)))
	}
}

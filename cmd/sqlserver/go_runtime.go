package main

import (
	"os"
	"runtime"
	"runtime/debug"

	"github.com/percolite/percolite/txn"
)

// An embedded server leaves Go's runtime to its program, as this one does to the usual variables.
func init() {
	if os.Getenv("GOMAXPROCS") == "" {
		// A thread in a sync of the log keeps its processor until the runtime notices,
		// which is much of the time under writes. One more keeps all cores at work.
		runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 1)
	}
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		tuneCollector()
	}
}

// ballast is never touched, so it takes no memory. It counts as live, which keeps
// Go's collector from running many times a second while the heap is small.
var ballast []byte

// Much of a large heap is cached data, which holds no pointers and is cheap to mark.
// So the heap may grow by half between collections, and less near the machine's limit.
func tuneCollector() {
	ballast = make([]byte, 96<<20)
	debug.SetGCPercent(50)
	if memory := txn.MachineMemory(); memory > 0 {
		debug.SetMemoryLimit(memory*3/4 + int64(len(ballast)))
	}
}

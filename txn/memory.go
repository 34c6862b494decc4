package txn

import (
	"cmp"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/percolite/percolite/txn/budget"
)

// MachineMemory returns the bytes of memory that the container or else the machine
// has, within the process's own limits, or zero if the system does not say.
func MachineMemory() int64 { return machineMemory() }

var machineMemory = sync.OnceValue(func() int64 {
	bytes, _ := memlimit.ApplyFallback(memlimit.FromCgroup, memlimit.FromSystem)()
	return int64(min(bytes, processMemoryLimit()))
})

// NewBudget returns the budget for a server with a cache of this size, or of the default size if that is zero.
// It is a third of the memory that the cache leaves: Go's collector needs as much again, and some is held unasked.
func NewBudget(cacheSize int64) *budget.Budget {
	const least, unknownMachine = 64 << 20, 4 << 30
	left := cmp.Or(MachineMemory(), unknownMachine) - cmp.Or(cacheSize, defaultCacheSize(false))
	return budget.New(max(left/3, least))
}

// defaultMemoryLimit is how much one transaction's writes may take, where they cannot spill.
func defaultMemoryLimit() int64 { return MachineMemory() / 2 }

// The cache of a store in memory only spares decoding, so it is as small as any gets by default.
const smallestDefaultCache = 64 << 20

// defaultCacheSize leaves most of the memory to transactions, queries and the system's own cache of files.
func defaultCacheSize(inMemory bool) int64 {
	if inMemory {
		return smallestDefaultCache
	}
	return max(MachineMemory()/8, smallestDefaultCache)
}

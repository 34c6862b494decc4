package txn

import (
	"math"
	"syscall"
)

// reservedAddresses is about how much address space a Go program maps without using it.
const reservedAddresses = 1400 << 20

// processMemoryLimit returns what ulimit -d and ulimit -v leave for the heap.
func processMemoryLimit() uint64 {
	limit := uint64(math.MaxUint64)
	var data, addresses syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_DATA, &data) == nil {
		limit = data.Cur
	}
	if syscall.Getrlimit(syscall.RLIMIT_AS, &addresses) == nil && addresses.Cur > reservedAddresses {
		limit = min(limit, addresses.Cur-reservedAddresses)
	}
	return limit
}

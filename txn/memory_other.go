//go:build !linux

package txn

import "math"

func processMemoryLimit() uint64 { return math.MaxUint64 }

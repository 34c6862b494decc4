package tso

import "time"

// A timestamp is Unix milliseconds above a counter:
//
//	63                      18 17        0
//	+-------------------------+-----------+
//	| physical (milliseconds) |  logical  |
//	+-------------------------+-----------+
const logicalBits = 18

// Physical returns the millisecond that ts belongs to.
func Physical(ts uint64) time.Time {
	return time.UnixMilli(int64(ts >> logicalBits))
}

// FromTime returns the first timestamp of t's millisecond. Times outside the
// range of timestamps give the nearest one that is not zero.
func FromTime(t time.Time) uint64 {
	const maxPhysical = 1<<(64-logicalBits) - 1
	return max(uint64(min(max(t.UnixMilli(), 0), maxPhysical))<<logicalBits, 1)
}

package kv

// To sync a write that lengthens a file, the file system must sync its journal too, which
// makes a small commit half again as slow. So a log that is synced often is lengthened ahead with zeros.
// Pebble reads them as the log's end, as it does the old records in a file that it has reused.

const (
	zerosAhead = 256 << 10
	// smallSyncsBeforeZeros spares a log that is seldom synced, or has large writes, from being written twice.
	smallSyncsBeforeZeros = 16
	smallSync             = 16 << 10
)

var zeros [zerosAhead]byte

// logZeros is what a log's one writer knows of its file.
type logZeros struct {
	length, synced int64
	smallSyncs     int
}

// extendLog precedes a sync. It ignores failures, which leave the log as valid as it was.
func (f *failStopFile) extendLog() {
	z, written := f.zeros, f.written.Load()
	if z == nil {
		return
	}
	z.smallSyncs++
	if written-z.synced > smallSync {
		z.smallSyncs = 0
	}
	z.synced = written
	if written <= z.length || z.smallSyncs < smallSyncsBeforeZeros {
		return
	}
	info, err := f.Stat()
	if err != nil {
		return
	}
	z.length = info.Size()
	if z.length == written {
		n, _ := f.WriteAt(zeros[:], written)
		z.length += int64(n)
	}
}

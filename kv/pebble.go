package kv

import (
	"fmt"
	"log/slog"
	"math"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/cockroachkvs"
	"github.com/cockroachdb/pebble/v2/sstable"
)

const (
	minMemTableSize = 1 << 20
	maxMemTableSize = 64 << 20
	blockSize       = 8 << 10
	bloomBitsPerKey = 10
)

// pebbleOptions configures Pebble to use about memory bytes for its blocks and
// memtables, both of which start small. Each memtable has a log and then a table of
// its size, and those of all of them must fit in the space that is kept free.
func (s *Store) pebbleOptions(memory int64) *pebble.Options {
	logger := s.opts.Logger
	o := &pebble.Options{
		FS:                 tableBufferingFS{s.disk},
		FormatMajorVersion: pebble.FormatTableFormatV6,
		Comparer:           &cockroachkvs.Comparer,
		KeySchema:          cockroachkvs.KeySchema.Name,
		KeySchemas:         sstable.MakeKeySchemas(&cockroachkvs.KeySchema),
		// Each block records the timestamps in it, so that Sweep reads only what has changed.
		BlockPropertyCollectors: cockroachkvs.BlockPropertyCollectors,

		MaxOpenFiles: s.opts.MaxOpenFiles,
		CacheSize:    memory,
		MemTableSize: uint64(min(max(min(memory, s.spaceKeptFree())/8, minMemTableSize), maxMemTableSize)),
		// Nothing ends a stall of Pebble's if the work that it waits for fails, so throttle takes their place.
		MemTableStopWritesThreshold: math.MaxInt32,
		L0StopWritesThreshold:       math.MaxInt32,
		LBaseMaxBytes:               256 << 20,
		CompactionConcurrencyRange:  compactionRange,

		Logger:        pebbleLogger{logger, s.fail},
		EventListener: s.eventListener(),
	}
	o.Experimental.CompactionScheduler = newScheduler(s)
	if s.opts.Offline || s.opts.noCompactions {
		// Offline, compactions would move the whole directory into memory.
		o.DisableAutomaticCompactions = true
	}
	// Old versions stay beside the newest. To set them apart, Pebble holds 256 KiB for each block of them.
	o.Experimental.SpanPolicyFunc = func([]byte) (pebble.SpanPolicy, []byte, error) {
		return pebble.SpanPolicy{DisableValueSeparationBySuffix: true}, nil, nil
	}
	o.TargetFileSizes[0] = 8 << 20
	o.Experimental.EnableColumnarBlocks = func() bool { return true }
	for i := range o.Levels {
		o.Levels[i] = pebble.LevelOptions{
			BlockSize:      blockSize,
			IndexBlockSize: 256 << 10,
			FilterPolicy:   bloom.FilterPolicy(bloomBitsPerKey),
			Compression:    func() *sstable.CompressionProfile { return sstable.FastestCompression },
		}
	}
	o.EnsureDefaults()
	return o
}

// pebbleLogger sends Pebble's messages to our log.
type pebbleLogger struct {
	logger *slog.Logger
	fail   func(error)
}

func (l pebbleLogger) Infof(format string, args ...any) {
	l.logger.Debug("pebble: " + fmt.Sprintf(format, args...))
}

func (l pebbleLogger) Errorf(format string, args ...any) {
	l.logger.Error("pebble: " + fmt.Sprintf(format, args...))
}

// Fatalf can return, since a failed store changes nothing on disk and reports no write as done.
func (l pebbleLogger) Fatalf(format string, args ...any) {
	l.fail(fmt.Errorf(format, args...))
}

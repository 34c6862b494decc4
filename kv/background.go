package kv

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// Pebble retries a failed flush or compaction at once and for ever, and reports it while
// holding the mutex that every write needs. So the listener only takes note, and the
// pause comes where the next attempt begins.

const (
	retryPause, longestRetryPause = time.Second, 30 * time.Second
	// A compaction's fault stands for longer than Pebble avoids its tables: 30 seconds, or 5 minutes if one is damaged.
	faultLifetime, damageLifetime = time.Minute, 6 * time.Minute

	flushCategory vfs.DiskWriteCategory = "pebble-memtable-flush"
)

// backgroundState is what is known to be wrong with Pebble's tables and the work on them.
type backgroundState struct {
	mu sync.Mutex
	// damaged has the paths of the tables in use that have failed a checksum.
	damaged map[string]bool
	// flushEnd and compactionEnds are how the latest jobs ended, which tells whose error is reported next.
	flushEnd       error
	compactionEnds [2 * maxCompactions]error

	flushErr, compactionErr error
	compactionFailedAt      time.Time
	compactionPause         time.Duration
}

func (s *Store) eventListener() *pebble.EventListener {
	b := &s.background
	return &pebble.EventListener{
		BackgroundError: s.backgroundError,
		// With a listener here, the read that met the damage fails and the process lives.
		DataCorruption: func(info pebble.DataCorruptionInfo) {
			if b.noteDamage(info.Path) {
				s.opts.Logger.Error("damaged file", "path", info.Path, "error", info.Details.Error())
			}
		},
		TableDeleted:  func(info pebble.TableDeleteInfo) { b.forgetDamage(info.Path) },
		CompactionEnd: func(info pebble.CompactionInfo) { b.endCompaction(info.Err) },
		WALCreated:    func(pebble.WALCreateInfo) { s.backlog.unknown.Store(true) },
		FlushEnd: func(info pebble.FlushInfo) {
			b.endFlush(info.Err)
			s.backlog.unknown.Store(true)
		},
	}
}

func (s *Store) backgroundError(err error) {
	s.opts.Logger.Error("background storage work failed", "error", err.Error()) // without its stack
	s.writeAllowance.Store(0)
	if !s.background.noteFailure(err) {
		time.Sleep(retryPause) // the reader of tables' statistics retries too, and holds no lock
	}
}

// noteFailure reports whether err is that of a flush or a compaction.
func (b *backgroundState) noteFailure(err error) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	isErr := func(end error) bool { return end != nil && errors.Is(err, end) }
	switch {
	case isErr(b.flushEnd):
		b.flushErr = err
	case slices.ContainsFunc(b.compactionEnds[:], isErr):
		if time.Since(b.compactionFailedAt) > faultLifetime {
			b.compactionPause = 0
		}
		b.compactionPause = min(max(2*b.compactionPause, retryPause), longestRetryPause)
		b.compactionErr, b.compactionFailedAt = err, time.Now()
	default:
		return false
	}
	return true
}

// endFlush cannot tell a failure from a flush that had nothing to write, and leaves that to noteFailure.
func (b *backgroundState) endFlush(err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.flushEnd, b.flushErr = err, nil
}

func (b *backgroundState) endCompaction(err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	copy(b.compactionEnds[1:], b.compactionEnds[:])
	b.compactionEnds[0] = err
}

// noteDamage reports whether the damage is news.
func (b *backgroundState) noteDamage(path string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.damaged[path] {
		return false
	}
	if b.damaged == nil {
		b.damaged = map[string]bool{}
	}
	b.damaged[path] = true
	return true
}

func (b *backgroundState) forgetDamage(path string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.damaged, path)
	if blamed, _ := DamagedFile(b.compactionErr); blamed == path {
		b.compactionErr = nil
	}
}

func (b *backgroundState) damage() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.damaged) == 0 {
		return nil
	}
	return damagedFileError(slices.Min(slices.Collect(maps.Keys(b.damaged))))
}

// flushFault is nil unless the last flush failed.
func (b *backgroundState) flushFault() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.flushErr == nil {
		return nil
	}
	return fmt.Errorf("flushes fail: %w", b.flushErr)
}

// compactionFault is nil unless a compaction has failed lately.
func (b *backgroundState) compactionFault() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	lifetime := faultLifetime
	if pebble.IsCorruptionError(b.compactionErr) {
		lifetime = damageLifetime
	}
	if b.compactionErr == nil || time.Since(b.compactionFailedAt) > lifetime {
		return nil
	}
	return fmt.Errorf("compactions fail: %w", NameDamage(b.compactionErr))
}

func (b *backgroundState) delayFlush() {
	if b.flushFault() != nil {
		time.Sleep(retryPause)
	}
}

func (b *backgroundState) compactionsPaused() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return time.Since(b.compactionFailedAt) < b.compactionPause
}

// Fault returns what is wrong with the store, or nil: its failure, a damaged file, or background work that fails.
func (s *Store) Fault() error {
	b := &s.background
	return cmp.Or(s.Err(), b.damage(), b.flushFault(), b.compactionFault())
}

// flush returns once the memtables are in tables, or a flush has failed.
func (s *Store) flush() error {
	flushed, err := s.db.AsyncFlush()
	for err == nil {
		select {
		case <-flushed:
			return nil
		case <-time.After(backlogPoll):
			err = s.background.flushFault()
		}
	}
	return err
}

package kv

import (
	"bytes"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/RaduBerinde/btreemap"
	"github.com/cockroachdb/pebble/v2"

	"github.com/percolite/percolite/kv/span"
)

// A Lock is a prewrite lock. Its memory is never changed or reused.
type Lock struct {
	Key []byte
	*LockInfo
}

// LockInfo is what the locks of one transaction have in common.
type LockInfo struct {
	StartTS uint64
	// Primary is the key whose lock, write record or rollback record tells the
	// transaction's fate.
	Primary []byte
	// TTL is the lock's time to live, in milliseconds after StartTS. Only the primary's counts.
	TTL uint64
	// CommitTS is set by async commit alone.
	CommitTS uint64
}

// A lockMirror has the lock column in memory, so that a read learns for one
// atomic load that there is no lock in its way.
type lockMirror struct {
	count atomic.Int64
	mu    sync.RWMutex
	tree  *btreemap.BTreeMap[[]byte, *LockInfo]
}

func (m *lockMirror) update(locked []Lock, unlocked [][]byte) {
	if len(locked)+len(unlocked) == 0 {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, l := range locked {
		m.tree.ReplaceOrInsert(l.Key, l.LockInfo)
	}
	for _, key := range unlocked {
		m.tree.Delete(key)
	}
	m.count.Store(int64(m.tree.Len()))
}

// loadLocks fills the mirror when the store opens.
func (s *Store) loadLocks() (err error) {
	s.locks.tree = btreemap.New[[]byte, *LockInfo](16, bytes.Compare)
	lower, upper := lockColumn.bounds()
	iter, err := s.db.NewIter(&pebble.IterOptions{LowerBound: lower, UpperBound: upper})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, iter.Close()) }()
	info := &LockInfo{}
	for ok := iter.First(); ok; ok = iter.Next() {
		data, err := iter.ValueAndErr()
		if err != nil {
			return err
		}
		record, err := decodeLock(data)
		if err != nil {
			return err
		}
		if record.StartTS != info.StartTS || record.TTL != info.TTL {
			info = record.clone()
		}
		key, _ := splitKey(iter.Key())
		s.locks.update([]Lock{{bytes.Clone(key), info}}, nil)
	}
	return nil
}

func (l LockInfo) clone() *LockInfo {
	l.Primary = bytes.Clone(l.Primary)
	return &l
}

// HasLocks reports whether any key has a prewrite lock.
func (s *Store) HasLocks() bool { return s.locks.count.Load() > 0 }

// LockOn returns the lock on key, if it has one.
func (s *Store) LockOn(key []byte) (Lock, bool) {
	if !s.HasLocks() {
		return Lock{}, false
	}
	s.locks.mu.RLock()
	defer s.locks.mu.RUnlock()
	stored, info, ok := s.locks.tree.Get(key)
	return Lock{stored, info}, ok
}

// ownLock returns the lock on key if it belongs to the transaction startTS.
func (s *Store) ownLock(key []byte, startTS uint64) (Lock, bool) {
	lock, ok := s.LockOn(key)
	return lock, ok && lock.StartTS == startTS
}

// LocksIn returns the first locks, up to limit, that a scan of sp would meet.
func (s *Store) LocksIn(sp span.Span, reverse bool, limit int) []Lock {
	s.locks.mu.RLock()
	defer s.locks.mu.RUnlock()
	var locks []Lock
	add := func(key []byte, info *LockInfo) bool {
		locks = append(locks, Lock{key, info})
		return len(locks) < limit
	}
	if reverse {
		s.locks.tree.DescendFunc(btreemap.LT(sp.End), btreemap.GE(sp.Start), add)
	} else {
		s.locks.tree.AscendFunc(btreemap.GE(sp.Start), btreemap.LT(sp.End), add)
	}
	return locks
}

// LockedSpan returns the least span that holds every lock.
func (s *Store) LockedSpan() span.Span {
	s.locks.mu.RLock()
	defer s.locks.mu.RUnlock()
	first, _, ok := s.locks.tree.Min()
	if !ok {
		return span.Span{}
	}
	last, _, _ := s.locks.tree.Max()
	return span.Span{Start: first, End: span.After(last)}
}

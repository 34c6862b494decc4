package kv

import (
	"bytes"

	"github.com/percolite/percolite/kv/invariants"
	"github.com/percolite/percolite/kv/span"
)

// The reads in this package look at the write column alone. Their caller first
// deals with any lock in the way; see LockOn and LocksIn.

// A Version is a key's state as of a commit. Value is nil if the key was deleted,
// and CommitTS is also zero if no trace of it is left.
type Version struct {
	Value    []byte
	CommitTS uint64
}

func (v Version) copiedTo(buf []byte) Version {
	if len(v.Value) == 0 {
		return Version{CommitTS: v.CommitTS}
	}
	return Version{append(buf, v.Value...), v.CommitTS}
}

// Get returns key's newest version at or below readTS, with its value appended to buf.
func (s *Store) Get(key []byte, readTS uint64, buf []byte) (Version, error) {
	v, ticket, hit := s.cache.get(key, buf)
	if invariants.Enabled && hit {
		s.checkCachedVersion(key)
	}
	var err error
	if !hit {
		if v, err = s.read(key, Latest, buf); err == nil {
			s.cache.add(key, v, ticket)
		}
	}
	if err == nil && v.CommitTS > readTS {
		v, err = s.read(key, readTS, buf)
	}
	return v, s.afterRead(readTS, blame(key, err))
}

func (s *Store) read(key []byte, readTS uint64, buf []byte) (Version, error) {
	c, err := s.pointCursor()
	if err != nil {
		return Version{}, err
	}
	defer c.close()
	w, err := c.writeAt(key, readTS)
	if err != nil {
		return Version{}, err
	}
	value, err := c.valueOf(key, w)
	return Version{value, w.commitTS}.copiedTo(buf), err
}

// afterRead voids a read that the safe point has passed. The safe point moves before
// anything is collected, so a read that ends with it still below was whole.
func (s *Store) afterRead(readTS uint64, err error) error {
	if readTS < s.safePoint.Load() {
		return ErrSnapshotTooOld
	}
	return err
}

// CheckUnchanged returns a *ConflictError if key has a commit after readTS, even a deletion.
func (s *Store) CheckUnchanged(key []byte, readTS uint64) error {
	if s.newestCommit.Load() <= readTS {
		return nil
	}
	if ts, hit := s.cache.commitTS(key); hit && ts <= readTS {
		if invariants.Enabled {
			s.checkCachedVersion(key)
		}
		return s.afterRead(readTS, nil)
	}
	c, err := s.pointCursor()
	if err != nil {
		return err
	}
	defer c.close()
	w, err := c.writeAt(key, Latest)
	if err == nil && w.commitTS > readTS {
		err = &ConflictError{bytes.Clone(key), w.startTS, w.commitTS}
	}
	return s.afterRead(readTS, blame(key, err))
}

// CheckSpanUnchanged is CheckUnchanged for every key in sp.
func (s *Store) CheckSpanUnchanged(sp span.Span, readTS uint64) error {
	if s.newestCommit.Load() <= readTS || sp.Empty() {
		return nil
	}
	c, err := s.spanCursor(writeColumn, sp.Start, sp.End)
	if err != nil {
		return err
	}
	defer c.close()
	for ok := c.iter.First(); ok; ok = c.iter.NextPrefix() {
		if key, commitTS := c.version(); commitTS > readTS {
			return s.CheckUnchanged(key, readTS)
		}
	}
	return s.afterRead(readTS, blame(sp.Start, c.iter.Error()))
}

// UnusedFrom returns sp up to its first key that has any version, even a deletion.
func (s *Store) UnusedFrom(sp span.Span) (span.Span, error) {
	c, err := s.spanCursor(writeColumn, sp.Start, sp.End)
	if err != nil {
		return span.Span{}, err
	}
	defer c.close()
	if c.iter.First() {
		key, _ := c.version()
		sp.End = bytes.Clone(key)
	}
	if err := c.iter.Error(); err != nil {
		return span.Span{}, err
	}
	return sp, nil
}

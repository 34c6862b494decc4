package kv

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/cockroachdb/pebble/v2"
)

// The journal holds what committed transactions have said about themselves, in commit order, until
// its one reader has made something durable of that. A transaction's entry is part of the write that
// decides it, so it needs no sync of its own, and exists exactly if the transaction has committed.
//
//	'j' 'c' start_ts number   a chunk: the beginning of an entry that is too long for memory
//	'j' 'e' commit_ts         an entry:  | start_ts | count of chunks | the bytes after them |
//	'j' 's'                   the reader's state, which covers the entries that are gone
//
// Chunks go to the log as they fill, and so are durable once the deciding write is.
const (
	journalColumn column = 'j'

	journalChunks  = 'c'
	journalEntries = 'e'
	journalState   = 's'
)

// A JournalEntry is the chunks that the transaction StartTS has stored, and then Tail.
type JournalEntry struct {
	StartTS uint64
	Chunks  int
	Tail    []byte
}

// IsEmpty reports whether there is nothing to store.
func (e JournalEntry) IsEmpty() bool { return e.Chunks == 0 && len(e.Tail) == 0 }

func (e JournalEntry) append(dst []byte) []byte {
	dst = binary.AppendUvarint(dst, e.StartTS)
	dst = binary.AppendUvarint(dst, uint64(e.Chunks))
	return append(dst, e.Tail...)
}

func decodeJournalEntry(data []byte) (JournalEntry, error) {
	d := decoder{rest: data}
	e := JournalEntry{StartTS: d.number(), Chunks: int(d.number())}
	if d.failed {
		return e, fmt.Errorf("%w in the journal", errCorrupt)
	}
	e.Tail = d.rest
	return e, nil
}

func appendJournalKey(dst []byte, kind byte, numbers ...uint64) []byte {
	var scratch [17]byte
	name := append(scratch[:0], kind)
	for _, n := range numbers {
		name = binary.BigEndian.AppendUint64(name, n)
	}
	return journalColumn.appendKey(dst, name, 0)
}

func journalKey(kind byte, numbers ...uint64) []byte { return appendJournalKey(nil, kind, numbers...) }

// firstNumber returns the timestamp in the key of a chunk or an entry.
func firstNumber(encoded []byte) uint64 {
	name, _ := splitKey(encoded)
	return binary.BigEndian.Uint64(name[1:])
}

func (b *batch) putJournal(e JournalEntry, commitTS uint64) {
	if !e.IsEmpty() {
		b.key, b.record = appendJournalKey(b.key[:0], journalEntries, commitTS), e.append(b.record[:0])
		b.note(b.pebble.Set(b.key, b.record, nil))
	}
}

// stageJournal returns the path of a table that holds only an entry, or nothing for an empty one.
func (s *Store) stageJournal(e JournalEntry, commitTS uint64) (paths []string, err error) {
	if e.IsEmpty() {
		return nil, nil
	}
	tables := tableSeries{store: s}
	if err = tables.add(journalKey(journalEntries, commitTS), e.append(nil)); err == nil {
		err = tables.endTableOver(0)
	}
	if err != nil {
		tables.discard()
	}
	return tables.paths, err
}

func (b *batch) deleteChunks(startTS uint64, from int) {
	lower, upper := journalKey(journalChunks, startTS, uint64(from)), journalKey(journalChunks, startTS+1)
	b.note(b.pebble.DeleteRange(lower, upper, nil))
}

// PutJournalChunk stores a chunk of a running transaction's entry.
func (s *Store) PutJournalChunk(startTS uint64, number int, chunk []byte) error {
	if err := s.CheckSpace(int64(len(chunk))); err != nil {
		return err
	}
	b := s.newBatch()
	defer b.close()
	b.note(b.pebble.Set(journalKey(journalChunks, startTS, uint64(number)), chunk, nil))
	return b.apply()
}

// JournalChunk appends a chunk to buf.
func (s *Store) JournalChunk(buf []byte, startTS uint64, number int) ([]byte, error) {
	chunk, closer, err := s.db.Get(journalKey(journalChunks, startTS, uint64(number)))
	if err != nil {
		return nil, fmt.Errorf("reading chunk %d of transaction %d in the journal: %w", number, startTS, err)
	}
	buf = append(buf, chunk...)
	return buf, closer.Close()
}

// DropJournalChunks removes the chunks of a transaction that has not committed, from a number on.
func (s *Store) DropJournalChunks(startTS uint64, from int) error {
	b := s.newBatch()
	defer b.close()
	b.deleteChunks(startTS, from)
	return b.apply()
}

// ReadJournal visits the entries of the commits after one timestamp and up to another, which must not be above
// the watermark, until visit returns false. An entry is valid during its visit.
func (s *Store) ReadJournal(
	after, through uint64, visit func(commitTS uint64, e JournalEntry) (bool, error),
) (err error) {
	if after >= through {
		return nil
	}
	iter, err := s.db.NewIter(&pebble.IterOptions{
		LowerBound: journalKey(journalEntries, after+1), UpperBound: journalKey(journalEntries, through+1),
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, iter.Close()) }()
	for ok := iter.First(); ok; ok = iter.Next() {
		e, err := decodeJournalEntry(iter.Value())
		if err != nil {
			return err
		}
		if more, err := visit(firstNumber(iter.Key()), e); !more || err != nil {
			return err
		}
	}
	return nil
}

// JournalState returns what TrimJournal last stored, or nil.
func (s *Store) JournalState() ([]byte, error) {
	state, closer, err := s.db.Get(journalKey(journalState))
	if errors.Is(err, pebble.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	state = bytes.Clone(state)
	return state, closer.Close()
}

// TrimJournal durably replaces the entries that ReadJournal gives for the same timestamps with the reader's
// state. chunked has the start timestamps of those of them that have chunks.
func (s *Store) TrimJournal(after, through uint64, chunked []uint64, state []byte) error {
	b := s.newBatch()
	defer b.close()
	if after < through {
		b.note(b.pebble.DeleteRange(journalKey(journalEntries, after+1), journalKey(journalEntries, through+1), nil))
	}
	for _, startTS := range chunked {
		b.deleteChunks(startTS, 0)
	}
	b.note(b.pebble.Set(journalKey(journalState), state, nil))
	// A backup must not get a state that covers commits above its timestamp.
	s.unversioned.RLock()
	defer s.unversioned.RUnlock()
	return b.applyDurably()
}

// DropStrayJournalChunks removes the chunks of the transactions that a crash ended. None may be running.
func (s *Store) DropStrayJournalChunks() error {
	committed := map[uint64]bool{}
	err := s.ReadJournal(0, math.MaxInt64, func(_ uint64, e JournalEntry) (bool, error) {
		if e.Chunks > 0 {
			committed[e.StartTS] = true
		}
		return true, nil
	})
	if err != nil {
		return err
	}
	iter, err := s.db.NewIter(&pebble.IterOptions{
		LowerBound: journalKey(journalChunks), UpperBound: journalKey(journalChunks + 1),
	})
	if err != nil {
		return err
	}
	b := s.newBatch()
	defer b.close()
	for ok := iter.First(); ok; {
		startTS := firstNumber(iter.Key())
		if !committed[startTS] {
			b.deleteChunks(startTS, 0)
		}
		ok = iter.SeekGE(journalKey(journalChunks, startTS+1))
	}
	return errors.Join(iter.Close(), b.apply())
}

// removeJournalAbove removes the entries of the commits above ts. Their chunks are then stray ones.
func (s *Store) removeJournalAbove(ts uint64) error {
	if state, err := s.JournalState(); state == nil || err != nil {
		return err
	}
	b := s.newBatch()
	defer b.close()
	b.note(b.pebble.DeleteRange(journalKey(journalEntries, ts+1), journalKey(journalEntries+1), nil))
	return b.apply()
}

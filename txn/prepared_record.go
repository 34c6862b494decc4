package txn

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/percolite/percolite/kv"
	"github.com/percolite/percolite/kv/locktable"
	"github.com/percolite/percolite/kv/span"
)

// The record of a branch is a series of items, cut into chunks that one ordinary transaction writes:
//
//	key   | PreparedPrefix | size of id: varint | id | number of the chunk: 4 |
//	item  | kind: 1 | size: varint | first field | size: varint | second field |

// The kinds of item, and their fields.
const (
	itemName      = 'n' // a name, and its NameMode in one byte
	itemShared    = 's' // a key, or the start and end of a range
	itemExclusive = 'x' // the same
	itemWrite     = 'w' // a key, and its value unless it is deleted
	itemJournal   = 'j' // the next part of the journal
)

const (
	chunkSize       = 256 << 10
	chunkNumberSize = 4
)

var errRecordDamaged = errors.New("the record of a prepared transaction is damaged")

func branchPrefix(id string) []byte {
	return append(binary.AppendUvarint([]byte(PreparedPrefix), uint64(len(id))), id...)
}

func chunkKey(id string, chunk uint32) []byte {
	return binary.BigEndian.AppendUint32(branchPrefix(id), chunk)
}

// A recordWriter puts items in the chunks of one record.
type recordWriter struct {
	txn     Txn
	id      string
	size    int
	pending []byte
	chunks  uint32
}

func (w *recordWriter) add(kind byte, first, second []byte) error {
	w.pending = append(binary.AppendUvarint(append(w.pending, kind), uint64(len(first))), first...)
	w.pending = append(binary.AppendUvarint(w.pending, uint64(len(second))), second...)
	return w.flush(w.size)
}

// flush writes chunks for as long as so many bytes are pending.
func (w *recordWriter) flush(least int) error {
	rest := w.pending
	for ; len(rest) >= least; w.chunks++ {
		size := min(len(rest), w.size)
		if err := w.txn.Put(chunkKey(w.id, w.chunks), rest[:size]); err != nil {
			return err
		}
		rest = rest[size:]
	}
	if len(rest) < len(w.pending) {
		w.pending = append(w.pending[:0], rest...)
	}
	return nil
}

// writeRecord makes the transaction's locks and writes durable, and returns the number of chunks.
func (t *transaction) writeRecord(ctx context.Context, b Branch) (uint32, error) {
	w := &recordWriter{id: b.ID, size: int(min(chunkSize, t.store.cfg.EntrySizeLimit/2+1))}
	err := Transact(ctx, t.store, func(record Txn) error {
		w.txn = record
		for _, l := range b.Names {
			if err := w.add(itemName, []byte(l.Name), []byte{byte(l.Mode)}); err != nil {
				return err
			}
		}
		if err := t.recordLocks(w); err != nil {
			return err
		}
		if err := t.writes.each(func(m kv.Mutation) error { return w.add(itemWrite, m.Key, m.Value) }); err != nil {
			return err
		}
		if err := t.recordJournal(w); err != nil {
			return err
		}
		return w.flush(1)
	})
	return w.chunks, err
}

// recordLocks leaves out the keys that are written, which are locked again as their writes are restored.
func (t *transaction) recordLocks(w *recordWriter) error {
	return t.client.owner.EachLock(func(sp span.Span, mode locktable.Mode) error {
		if sp.End == nil {
			if _, written, err := t.writes.get(sp.Start, t.writes.len()); written || err != nil {
				return err
			}
		}
		if mode == locktable.Exclusive {
			return w.add(itemExclusive, sp.Start, sp.End)
		}
		return w.add(itemShared, sp.Start, sp.End)
	})
}

func (t *transaction) recordJournal(w *recordWriter) error {
	if t.journal.err != nil {
		return t.journal.err
	}
	journal := &journalReader{store: t.store.kv, entry: t.journal.entry}
	part := make([]byte, min(t.journal.Size(), chunkSize))
	for {
		n, err := journal.Read(part)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = w.add(itemJournal, part[:n], nil)
		}
		if err != nil {
			return err
		}
	}
}

func (t *transaction) restoreJournal(id string) error {
	return eachItem(bufio.NewReader(&chunkReader{store: t.store.kv, id: id}), func(kind byte, part, _ []byte) error {
		if kind != itemJournal {
			return nil
		}
		return t.Journal().Append(part)
	})
}

// restoreBranches opens again the transactions that were prepared. No other has begun.
func (e *Embedded) restoreBranches() error {
	rest := span.Span(PreparedSpan())
	for {
		var scanner kv.Scanner
		if err := scanner.Open(e.kv, rest, false, kv.Latest); err != nil {
			return err
		}
		var key []byte
		if scanner.Next() {
			key = bytes.Clone(scanner.Key())
		}
		err := scanner.Err()
		scanner.Close()
		if key == nil || err != nil {
			return err
		}
		size, n := binary.Uvarint(key[len(PreparedPrefix):])
		if n <= 0 || size+chunkNumberSize != uint64(len(key)-len(PreparedPrefix)-n) {
			return errRecordDamaged
		}
		id := string(key[len(PreparedPrefix)+n:][:size])
		if err := e.restoreBranch(id); err != nil {
			return fmt.Errorf("restoring prepared transaction %q: %w", id, err)
		}
		rest.Start = span.PrefixEnd(branchPrefix(id))
	}
}

func (e *Embedded) restoreBranch(id string) error {
	c, chunks := e.newClient(0), &chunkReader{store: e.kv, id: id}
	b := &branch{client: c}
	_, err := c.Begin(context.Background(), Options{})
	if err == nil {
		err = eachItem(bufio.NewReader(chunks), b.restoreItem)
	}
	if err != nil {
		c.Close()
		return err
	}
	c.txn.state.Store(prepared)
	b.chunks = chunks.count
	e.addBranch(id, b)
	return nil
}

func (b *branch) restoreItem(kind byte, first, second []byte) error {
	t, intent := &b.client.txn, ForShare
	switch {
	case len(first) == 0:
		return errRecordDamaged
	case kind == itemJournal:
		b.journaled = true
		return nil
	case kind == itemWrite:
		return t.restoreWrite(first, nilIfEmpty(second))
	case kind == itemName && len(second) == 1 && NameMode(second[0]) <= NameWrite:
		return t.client.LockName(t.statement.ctx, string(first), NameMode(second[0]), 0)
	case kind == itemExclusive:
		intent = ForUpdate
	case kind != itemShared:
		return errRecordDamaged
	}
	if len(second) == 0 {
		return t.lockInTable(first, intent, NoWait)
	}
	return t.client.owner.LockRange(span.Span{Start: first, End: second}, intent.inTable(), t.tableWait(NoWait))
}

// A chunkReader reads the chunks of a record as one stream.
type chunkReader struct {
	store *kv.Store
	id    string
	count uint32
	rest  []byte
}

func (r *chunkReader) Read(into []byte) (int, error) {
	if len(r.rest) == 0 {
		chunk, err := r.store.Get(chunkKey(r.id, r.count), kv.Latest, nil)
		if err != nil {
			return 0, err
		}
		if chunk.Value == nil {
			return 0, io.EOF
		}
		r.rest = chunk.Value
		r.count++
	}
	n := copy(into, r.rest)
	r.rest = r.rest[n:]
	return n, nil
}

// eachItem visits the items of a record. Their fields are valid during the visit.
func eachItem(in *bufio.Reader, visit func(kind byte, first, second []byte) error) error {
	var fields [2]bytes.Buffer
	for {
		kind, err := in.ReadByte()
		if errors.Is(err, io.EOF) {
			return nil
		}
		for i := 0; i < len(fields) && err == nil; i++ {
			var size uint64
			if size, err = binary.ReadUvarint(in); err == nil {
				fields[i].Reset()
				_, err = io.CopyN(&fields[i], in, int64(min(size, maxEntrySize+1)))
			}
		}
		if err != nil {
			return errors.Join(errRecordDamaged, err)
		}
		if err := visit(kind, fields[0].Bytes(), fields[1].Bytes()); err != nil {
			return err
		}
	}
}

package kv

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/sstable"

	"github.com/percolite/percolite/kv/span"
)

const tableSuffix = ".sst"

// Verify checks the checksums of the tables that hold sp and then, if those are
// sound, what Percolator promises of each key's records:
//
//   - a commit comes after its start, and at a timestamp that the oracle has issued;
//   - a transaction leaves at most one lock, write record or rollback record on a key;
//   - a lock or write record has the data that it points to, and all data has such a record.
//
// Writers may carry on. It reports each fault, with its key if it has one, and stops if report fails.
func (s *Store) Verify(ctx context.Context, sp span.Span, report func(key []byte, fault string) error) error {
	v := verifier{ctx: ctx, store: s, span: sp, report: report}
	if sound, err := v.checkTables(); !sound || err != nil {
		return err
	}
	return v.checkRecords()
}

type verifier struct {
	ctx    context.Context
	store  *Store
	span   span.Span
	report func(key []byte, fault string) error

	// lookup sees the same moment as the iterator that walks the columns.
	lookup *cursor
	newest uint64
	// starts has, in order, the start timestamps in the lock and write records of startsKey.
	startsKey []byte
	starts    []uint64
}

var keyedColumns = []column{dataColumn, lockColumn, rollbackColumn, writeColumn}

func (v *verifier) bounds(col column) (lower, upper []byte) {
	return col.appendKey(nil, v.span.Start, 0), col.appendKey(nil, v.span.End, 0)
}

func (v *verifier) tablePaths() ([]string, error) {
	var paths []string
	for _, col := range append([]column{metaColumn}, keyedColumns...) {
		levels, err := v.store.db.SSTables(pebble.WithKeyRangeFilter(v.bounds(col)))
		if err != nil {
			return nil, err
		}
		for _, table := range slices.Concat(levels...) {
			paths = append(paths, v.store.opts.FS.PathJoin(v.store.path(pebbleFolder), table.BackingSSTNum.String()+tableSuffix))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths), nil
}

func (v *verifier) checkTables() (sound bool, err error) {
	paths, err := v.tablePaths()
	if err != nil {
		return false, err
	}
	sound = true
	for _, path := range paths {
		damage := v.readTable(path)
		if err := context.Cause(v.ctx); err != nil {
			return false, err
		}
		if errors.Is(damage, fs.ErrNotExist) {
			if now, err := v.tablePaths(); err == nil && !slices.Contains(now, path) {
				continue // a compaction has replaced it
			}
		}
		if damage != nil {
			sound = false
			if pebble.IsCorruptionError(damage) {
				v.store.background.noteDamage(path)
			}
			if err := v.report(nil, fmt.Sprintf("file %s is damaged: %v", path, damage)); err != nil {
				return false, err
			}
		}
	}
	return sound, nil
}

// readTable reads every block from the disk, past the cache.
func (v *verifier) readTable(path string) error {
	file, err := v.store.opts.FS.Open(path)
	if err != nil {
		return err
	}
	readable, err := sstable.NewSimpleReadable(file)
	if err != nil {
		return errors.Join(err, file.Close())
	}
	reader, err := sstable.NewReader(v.ctx, readable, v.store.pebbleOpts.MakeReaderOptions())
	if err != nil {
		return errors.Join(err, readable.Close())
	}
	return errors.Join(reader.ValidateBlockChecksums(), reader.Close())
}

func (v *verifier) checkRecords() (err error) {
	walk, err := v.store.db.NewIter(nil)
	if err != nil {
		return err
	}
	defer func() { _ = walk.Close() }() // it returns the error of the last move, which has been seen
	lookup, err := walk.Clone(pebble.CloneOptions{})
	if err != nil {
		return err
	}
	defer func() { _ = lookup.Close() }()
	v.lookup, v.newest = &cursor{store: v.store, iter: lookup}, v.store.oracle.Last()
	for _, col := range keyedColumns {
		walk.SetBounds(v.bounds(col))
		if err := v.checkColumn(col, walk); err != nil {
			return err
		}
	}
	return nil
}

// A fault is a broken promise, as opposed to a failure to read.
type fault string

func (f fault) Error() string { return string(f) }

func faultf(format string, args ...any) error { return fault(fmt.Sprintf(format, args...)) }

func (v *verifier) checkColumn(col column, walk *pebble.Iterator) error {
	var previous []byte
	versions := 0
	for ok := walk.First(); ok; ok = walk.Next() {
		key, ts := splitKey(walk.Key())
		versions++
		if !bytes.Equal(key, previous) {
			previous, versions = append(previous[:0], key...), 1
		}
		err := v.checkRecord(col, key, ts, walk)
		if err == nil && col == writeColumn && versions == 2 {
			err = v.checkOneRecordEach(key)
		}
		if _, found := errors.AsType[fault](err); found || errors.Is(err, errCorrupt) {
			err = v.report(key, err.Error())
		}
		if err != nil {
			return err
		}
	}
	return walk.Error()
}

func (v *verifier) checkRecord(col column, key []byte, ts uint64, walk *pebble.Iterator) error {
	if v.ctx.Err() != nil {
		return context.Cause(v.ctx)
	}
	if ts > v.newest {
		return faultf("timestamp %d is above the oracle's, %d", ts, v.newest)
	}
	if col == dataColumn || col == rollbackColumn {
		return v.checkOwner(col, key, ts)
	}
	data, err := walk.ValueAndErr()
	if err != nil {
		return err
	}
	if col == lockColumn {
		lock, err := decodeLock(data)
		if err != nil {
			return err
		}
		return errors.Join(v.checkValue(key, lock.op, lock.StartTS), v.checkOneRecordEach(key))
	}
	w, err := decodeWrite(data, ts)
	if err != nil {
		return err
	}
	if w.startTS >= w.commitTS && w.commitTS != loadedTS {
		return faultf("the commit at %d is not after its start, %d", w.commitTS, w.startTS)
	}
	return v.checkValue(key, w.op, w.startTS)
}

func (v *verifier) checkValue(key []byte, op op, startTS uint64) error {
	if op != opDelete && !op.hasData() && op != opPutHere {
		return faultf("the record of transaction %d has the unknown operation %q", startTS, byte(op))
	}
	_, err := v.lookup.valueOf(key, writeRecord{op: op, startTS: startTS})
	return err
}

// checkOwner requires a lock or a write record for data, and forbids one for a rollback record.
func (v *verifier) checkOwner(col column, key []byte, startTS uint64) error {
	if err := v.loadStarts(key); err != nil {
		return err
	}
	switch _, owned := slices.BinarySearch(v.starts, startTS); {
	case col == dataColumn && !owned:
		return faultf("the data at %d has no lock or write record", startTS)
	case col == rollbackColumn && owned:
		return faultf("transaction %d was rolled back, but has a lock or write record", startTS)
	}
	return nil
}

func (v *verifier) checkOneRecordEach(key []byte) error {
	if err := v.loadStarts(key); err != nil {
		return err
	}
	for i := 1; i < len(v.starts); i++ {
		if v.starts[i] == v.starts[i-1] {
			return faultf("transaction %d has more than one lock or write record", v.starts[i])
		}
	}
	return nil
}

func (v *verifier) loadStarts(key []byte) error {
	if bytes.Equal(key, v.startsKey) {
		return nil
	}
	c := v.lookup
	v.startsKey, v.starts = v.startsKey[:0], v.starts[:0]
	data, locked, err := c.lookUp(lockColumn, key, 0)
	if err != nil {
		return err
	}
	if locked {
		lock, err := decodeLock(data)
		if err != nil {
			return err
		}
		v.starts = append(v.starts, lock.StartTS)
	}
	for ok := c.iter.SeekPrefixGE(c.encode(writeColumn, key, Latest)); ok; ok = c.iter.Next() {
		w, err := c.write()
		if err != nil {
			return err
		}
		v.starts = append(v.starts, w.startTS)
	}
	slices.Sort(v.starts)
	v.startsKey = append(v.startsKey, key...)
	return c.iter.Error()
}

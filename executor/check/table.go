// Package check looks for damage in a table: in its files, in its versions, and
// between its rows and its indexes. It changes nothing, and writers may carry on.
//
// The package is internal to Percolite and makes no promise to other programs.
package check

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"strings"
	"time"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/partition"
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

// maxFaults is how many faults a check names before it gives up.
const maxFaults = 20

var errEnough = errors.New("enough faults were found")

// A Result is what a check found.
type Result struct {
	Rows   int
	Faults []string
}

// A Checker checks the tables of one schema, as one transaction's snapshot has them.
type Checker struct {
	Context context.Context
	Store   txn.Store
	Txn     txn.Txn
	Schema  *catalog.Schema
}

// Storage checks the files and the versions of a span. Only the embedded store has those to show.
func (c *Checker) Storage(span txn.Span) (Result, error) {
	run := run{Checker: c}
	return run.finish(run.checkStorage(span))
}

// Table checks a table's storage and then, if that is sound, its contents.
func (c *Checker) Table(t *catalog.Table) (Result, error) {
	if t.Partitioning != nil {
		return c.Fragments(t, nil)
	}
	result, err := c.Storage(table.Span(t))
	if err != nil || len(result.Faults) > 0 {
		return result, err
	}
	return c.Contents(t)
}

// Contents checks that each row can be read, and that each index has exactly the entries of the rows.
func (c *Checker) Contents(t *catalog.Table) (Result, error) {
	if t.Partitioning != nil {
		return c.eachFragment(t, nil, c.Contents)
	}
	run := run{
		Checker: c, table: t, seed: maphash.MakeSeed(),
		decoder: table.NewRowDecoder(t), row: make([]value.Value, len(t.Columns)),
	}
	run.decoder.FetchLargeBy(run.fetchLarge, nil)
	return run.finish(run.checkContents())
}

// A run is one check.
type run struct {
	*Checker
	result Result

	table   *catalog.Table
	seed    maphash.Seed
	decoder *table.Decoder
	row     []value.Value
	key     []byte
	entries table.Entries
	locator *partition.Locator
	// fetched counts the values that were read apart from their rows.
	fetched int
}

func (r *run) finish(err error) (Result, error) {
	if errors.Is(err, errEnough) {
		err = nil
	}
	return r.result, err
}

func (r *run) report(format string, args ...any) error {
	r.result.Faults = append(r.result.Faults, fmt.Sprintf(format, args...))
	if len(r.result.Faults) == maxFaults {
		return errEnough
	}
	return nil
}

func (r *run) describe(key []byte) string {
	d, known := table.Describe(key, r.Schema)
	if !known {
		return fmt.Sprintf("%X", key)
	}
	return "(" + strings.Join(d.Values, ", ") + ")"
}

func (r *run) checkStorage(span txn.Span) error {
	return r.Store.Verify(r.Context, span, func(key []byte, fault string) error {
		if key == nil {
			return r.report("%s", fault)
		}
		if d, known := table.Describe(key, r.Schema); known {
			return r.report("key %s in index %s of %s.%s: %s", r.describe(key), d.Index.Name, d.Table.Database,
				d.Table.Name, fault)
		}
		return r.report("key %X: %s", key, fault)
	})
}

// checkContents reads the table and each index once, in order. It compares the sum of the
// hashes of an index's entries with that of the entries that the rows call for, and
// looks up single keys only to say where the two differ.
func (r *run) checkContents() error {
	secondaries := r.table.Indexes[1:]
	sums := make([]uint64, len(secondaries))
	err := r.scan(r.table.Indexes[0], func(key, stored []byte) error {
		r.result.Rows++
		if err := r.decode(key, stored); err != nil {
			return r.report("row %s cannot be read: %v", r.describe(key), err)
		}
		r.key = table.AppendRowKey(r.key[:0], r.table, r.row)
		if !bytes.Equal(r.key, key) {
			return r.report("row %s is stored under the key of another", r.describe(r.key))
		}
		for i, index := range secondaries {
			for _, entry := range r.entries.Of(r.table, index, r.row, key) {
				sums[i] += r.hash(entry.Key, entry.Value)
			}
		}
		return r.checkPlace(key)
	})
	if err != nil || len(r.result.Faults) > 0 {
		return err
	}
	if err := r.checkLargeValues(); err != nil {
		return err
	}
	for i, index := range secondaries {
		err := r.scan(index, func(key, stored []byte) error {
			sums[i] -= r.hash(key, stored)
			return nil
		})
		if err == nil && sums[i] != 0 {
			err = r.findDifferences(index)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *run) hash(key, stored []byte) uint64 {
	return maphash.Comparable(r.seed, [2]uint64{maphash.Bytes(r.seed, key), maphash.Bytes(r.seed, stored)})
}

func (r *run) decode(key, stored []byte) error {
	if table.HasLargeValues(stored) {
		stored = bytes.Clone(stored) // to fetch one may reuse its memory
	}
	return r.decoder.Decode(key, stored, time.UTC, r.row)
}

func (r *run) fetchLarge(key []byte) ([]byte, error) {
	r.fetched++
	return r.Txn.Get(key, txn.Read{})
}

// checkLargeValues follows the reading of every row, which has found each value that a row refers to.
func (r *run) checkLargeValues() error {
	strays := -r.fetched
	count := func(_, _ []byte) error {
		strays++
		return nil
	}
	for _, column := range r.table.Columns {
		if !table.MayLieApart(column) {
			continue
		}
		if err := r.scanSpan(table.LargeSpan(r.table, column), count); err != nil {
			return err
		}
	}
	if strays > 0 {
		return r.report("%d large values belong to no row", strays)
	}
	return nil
}

func (r *run) scan(index *catalog.Index, visit func(key, stored []byte) error) error {
	return r.scanSpan(catalog.IndexSpan(r.table.ID, index.ID), visit)
}

func (r *run) scanSpan(span txn.Span, visit func(key, stored []byte) error) error {
	it, err := r.Txn.Scan(span, false, txn.Read{})
	if err != nil {
		return err
	}
	defer it.Close()
	for it.Next() {
		if r.Context.Err() != nil {
			return context.Cause(r.Context)
		}
		if err := visit(it.Key(), it.Value()); err != nil {
			return err
		}
	}
	return it.Err()
}

func (r *run) findDifferences(index *catalog.Index) error {
	find := func(key, stored []byte) error {
		return r.findEntries(index, key, stored)
	}
	if err := r.scan(r.table.Indexes[0], find); err != nil {
		return err
	}
	return r.scan(index, func(key, stored []byte) error { return r.findRow(index, key, stored) })
}

func (r *run) findEntries(index *catalog.Index, rowKey, row []byte) error {
	if err := r.decode(rowKey, row); err != nil {
		return err
	}
	name := r.describe(rowKey)
	for _, entry := range r.entries.Of(r.table, index, r.row, rowKey) {
		switch stored, err := r.Txn.Get(entry.Key, txn.Read{}); {
		case err != nil:
			return err
		case stored == nil:
			return r.report("index %s has no entry for row %s", index.Name, name)
		case !bytes.Equal(stored, entry.Value):
			return r.report("index %s has a wrong entry for row %s", index.Name, name)
		}
	}
	return nil
}

func (r *run) findRow(index *catalog.Index, key, stored []byte) error {
	key = bytes.Clone(key)
	rowKey, err := table.AppendRowKeyOfEntry(nil, r.table, key, stored)
	if err != nil {
		return r.report("index %s has an entry %s that cannot be read", index.Name, r.describe(key))
	}
	row, err := r.Txn.Get(rowKey, txn.Read{})
	if err != nil {
		return err
	}
	if row == nil {
		return r.report("index %s has an entry %s for row %s, which does not exist", index.Name, r.describe(key),
			r.describe(rowKey))
	}
	if err := r.decode(rowKey, row); err != nil {
		return err
	}
	if _, wanted := table.FindEntry(r.entries.Of(r.table, index, r.row, rowKey), key); !wanted {
		return r.report("index %s has an entry %s for row %s, which has other values", index.Name, r.describe(key),
			r.describe(rowKey))
	}
	return nil
}

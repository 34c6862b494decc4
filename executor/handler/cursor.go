package handler

import (
	"bytes"
	"slices"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/txn"
)

// A place is a key of an index, in any partition: a zero byte stands for the index's prefix.
type place []byte

var start, end = place{0}, place{1}

func placeOf(key []byte) place { return append(place{0}, key[catalog.IndexPrefixLength(key):]...) }

// pastAll returns the first place after all that begin with p.
func (p place) pastAll() place { return table.AppendPrefixEnd(nil, p) }

func (p place) keyIn(fragment *catalog.Table, index *catalog.Index) []byte {
	prefix := table.AppendIndexPrefix(nil, fragment, index)
	if bytes.Equal(p, end) {
		return table.AppendPrefixEnd(nil, prefix)
	}
	return append(prefix, p[1:]...)
}

// A cursor says where NEXT reads from, and below which place PREV does.
type cursor struct{ next, previous place }

// anywhere is a cursor from which NEXT finds the first row, and PREV the last.
var anywhere = cursor{start, end}

func at(p place) cursor { return cursor{append(slices.Clone(p), 0), p} }

// A sweep is the entries that one read may visit.
type sweep struct {
	from, to place
	reverse  bool
}

// sweepOf takes the place of a key, if the move compares with one.
func (c cursor) sweepOf(move string, key place) sweep {
	switch move {
	case "FIRST":
		return sweep{start, end, false}
	case "LAST":
		return sweep{start, end, true}
	case "NEXT":
		return sweep{c.next, end, false}
	case "PREV":
		return sweep{start, c.previous, true}
	case ">=":
		return sweep{key, end, false}
	case ">":
		return sweep{key.pastAll(), end, false}
	case "<=":
		return sweep{start, key.pastAll(), true}
	case "<":
		return sweep{start, key, true}
	}
	return sweep{key, key.pastAll(), false}
}

// exhausted is the cursor once the sweep has no more entries.
func (s sweep) exhausted() cursor {
	if s.reverse {
		return cursor{s.from, s.from}
	}
	return cursor{s.to, s.to}
}

// A head is the next entry of one partition.
type head struct {
	txn.Iterator
	fragment *catalog.Table
	place    place
}

// each visits the sweep's entries in order, across partitions, until visit returns false.
func (s sweep) each(tx txn.Txn, t *catalog.Table, index *catalog.Index, visit func(*head) (bool, error)) error {
	var heads []*head
	// advance moves h on, and puts it among the heads, of which the last comes first.
	advance := func(h *head) error {
		if !h.Next() {
			return h.Err()
		}
		h.place = placeOf(h.Key())
		position, _ := slices.BinarySearchFunc(heads, h, func(a, b *head) int {
			if s.reverse {
				return bytes.Compare(a.place, b.place)
			}
			return bytes.Compare(b.place, a.place)
		})
		heads = slices.Insert(heads, position, h)
		return nil
	}
	for _, fragment := range t.Fragments() {
		span := txn.Span{Start: s.from.keyIn(fragment, index), End: s.to.keyIn(fragment, index)}
		entries, err := tx.Scan(span, s.reverse, txn.Read{})
		if err != nil {
			return err
		}
		defer entries.Close()
		if err := advance(&head{Iterator: entries, fragment: fragment}); err != nil {
			return err
		}
	}
	for len(heads) > 0 {
		first := heads[len(heads)-1]
		heads = heads[:len(heads)-1]
		if more, err := visit(first); !more || err != nil {
			return err
		}
		if err := advance(first); err != nil {
			return err
		}
	}
	return nil
}

package pipeline

import (
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/percolite/percolite/executor/colcache"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/txn"
	"github.com/percolite/percolite/txn/budget"
)

const (
	// entriesForLookup is about how many entries can be scanned in the time of one lookup in the store.
	entriesForLookup = 16
	// widestLookup is the most bytes that the columns of an entry may take on average, since a batch copies them.
	widestLookup = 512
)

// A lookup is what the workers of an index join share. They look rows up in the store, until the join looks
// set to cost more than reading what the cache lacks of the whole index. They then read that together,
// and from then on search its columns. If the cache lacks nothing, they do so from the start.
type lookup struct {
	node *plan.ColumnLookup

	mu   sync.Mutex
	scan *colcache.Scan
	// chunks has those of each part. waiting lists the parts that nobody has begun, and unread counts the unfinished.
	chunks  [][]*colcache.Chunk
	waiting []int
	unread  int
	// missing estimates the entries of those parts, and lookups counts the rows that have been looked up in the store.
	missing, lookups float64
	// account is charged for the chunks that this join has read.
	account budget.Account
	size    int64
	// failed is set if the index cannot be held or searched.
	failed bool
}

// lookUp joins by byRows until the columns are ready.
func (w *worker) lookUp(s step, byRows, next stage) stage {
	var byColumns stage
	var finder *indexFinder
	return func(b *batch) error {
		if byColumns == nil {
			chunks, ready, err := s.lookup.advance(w, b.n)
			if err != nil {
				return err
			}
			if !ready {
				return byRows(b)
			}
			finder = newIndexFinder(s.lookup.node, chunks, w.env.Zone)
			byColumns = w.probe(s, finder, next)
		}
		err := byColumns(b)
		w.run.Host.Count(finder.scan, b.n, finder.found)
		finder.found = 0
		return err
	}
}

// advance precedes some lookups. It reads parts if it is time to, and waits for nobody.
func (l *lookup) advance(w *worker, rows int) (chunks []*colcache.Chunk, ready bool, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.scan == nil {
		if err := l.plan(w); err != nil {
			return nil, false, err
		}
	}
	l.lookups += float64(rows)
	// Parts are of like size, and this one is begun. A few rows say too little of the rest.
	expected := l.lookups * min(float64(len(w.run.scan.Parts))/float64(w.part+1), 1+l.lookups/8)
	var reader *colcache.Reader
	for len(l.waiting) > 0 && !l.failed && expected*entriesForLookup >= l.missing {
		if reader == nil {
			reader = l.scan.NewReader(w.run.ctx, w.txn)
		}
		part := l.waiting[0]
		l.waiting, l.missing = l.waiting[1:], 0
		if err := l.read(w, reader, part); err != nil {
			return nil, false, err
		}
	}
	if l.failed || l.unread > 0 {
		return nil, false, nil
	}
	chunks = slices.Concat(l.chunks...)
	return chunks, len(chunks) < math.MaxInt32/colcache.ChunkRows-1, nil
}

func (l *lookup) plan(w *worker) (err error) {
	n, bounds := l.node.Scan, l.node.Bounds
	l.scan, err = w.run.Engine.columns.Scan(w.txn, colcache.Request{
		Table: n.Table, Index: n.Index, Columns: n.Columns, Bounds: bounds,
		Ranges: []colcache.Range{{Span: txn.Span{Start: bounds[0], End: bounds[len(bounds)-1]}, Table: n.Table}},
	})
	if err != nil {
		return err
	}
	l.chunks, l.missing = make([][]*colcache.Chunk, len(l.scan.Parts)), l.node.Entries
	for i, part := range l.scan.Parts {
		if chunk := l.scan.Cached(part); chunk != nil {
			l.add(i, chunk)
			l.missing -= float64(chunk.Rows)
		} else {
			l.waiting = append(l.waiting, i)
		}
	}
	// The estimate may be old, so each part that is missing counts for something.
	const leastPart = 1024
	l.unread, l.missing = len(l.waiting), max(l.missing, float64(leastPart*len(l.waiting)))
	return nil
}

// read lets go of the lock while it reads a part.
func (l *lookup) read(w *worker, reader *colcache.Reader, part int) error {
	l.mu.Unlock()
	defer l.mu.Lock()
	stoppedAt, err := reader.Read(l.scan.Parts[part], func(chunk *colcache.Chunk) error {
		if !l.hold(part, chunk) {
			return errNotHeld
		}
		w.endTurn()
		return w.pace()
	})
	l.mu.Lock()
	defer l.mu.Unlock()
	l.unread--
	if stoppedAt != nil || err != nil {
		l.failed = true
		l.release()
	}
	if errors.Is(err, errNotHeld) {
		return nil
	}
	return err
}

var errNotHeld = errors.New("the index cannot be held")

// hold reports whether there is room for a chunk that has been read, and use for it.
func (l *lookup) hold(part int, chunk *colcache.Chunk) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.size += chunk.Size()
	l.failed = l.failed || !l.account.Covers(l.size)
	l.add(part, chunk)
	return !l.failed
}

func (l *lookup) add(part int, chunk *colcache.Chunk) {
	if l.failed || chunk.Rows == 0 {
		return
	}
	const slack = 64 << 10
	size := 0
	for _, position := range l.node.Scan.Columns {
		size += chunk.Columns[position].Size()
	}
	l.failed = size > slack+widestLookup*chunk.Rows
	for _, key := range l.node.Scan.Index.Parts[:len(l.node.Probes)] {
		l.failed = l.failed || chunk.Columns[key.Column].HasPool()
	}
	l.chunks[part] = append(l.chunks[part], chunk)
}

func (l *lookup) release() {
	l.chunks = nil
	l.account.Shrink(0)
}

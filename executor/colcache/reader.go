package colcache

import (
	"bytes"
	"context"
	"slices"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

const (
	// A chunk ends at ChunkRows rows, or once its columns take chunkBytes while they are decoded.
	ChunkRows, chunkBytes = 16 << 10, 2 << 20
	// extendedBytes is what the columns that are added to a chunk may take.
	extendedBytes = 3 * chunkBytes
	// leastRows are worth keeping from the edge of a range, which may lie elsewhere the next time.
	leastRows = 1024
	// A column is narrow if it takes at most narrowBytes for a row. Others are kept only from their second reading.
	narrowBytes = 12
	// A scan that finds a chunk without its columns also adds up to extraColumns that may be narrow.
	extraColumns, extraCharacters = 16, 32
)

// A Reader reads the parts of one scan.
type Reader struct {
	scan *Scan
	ctx  context.Context
	txn  txn.Txn
	// decoder is the last one used, and table is its own.
	decoder *decoder
	table   *catalog.Table
}

// NewReader returns a reader on t, which has the scan's snapshot.
func (s *Scan) NewReader(ctx context.Context, t txn.Txn) *Reader {
	return &Reader{scan: s, ctx: ctx, txn: t}
}

// Read visits the chunks of a part. It stops at a row with a value that lies apart, and returns
// that row's key, so that the caller can read only the values that it needs from there on.
func (r *Reader) Read(part Part, visit func(*Chunk) error) (stoppedAt []byte, err error) {
	if part.chunk != nil {
		return r.readCached(part, visit)
	}
	for rest := part.Range; rest.Start != nil && stoppedAt == nil && err == nil; {
		rest.Start, stoppedAt, err = r.readNew(rest, part.ragged, visit)
	}
	return stoppedAt, err
}

func (r *Reader) decoderOf(t *catalog.Table, columns []int) *decoder {
	if r.decoder == nil || r.table != t || !slices.Equal(r.decoder.positions, columns) {
		r.table, r.decoder = t, newDecoder(t, r.scan.Index, columns)
	}
	return r.decoder
}

// readNew reads from the store up to the end of sp, or of the first chunk if that can be kept.
// It returns the key at which to go on, or nil.
func (r *Reader) readNew(sp Range, ragged bool, visit func(*Chunk) error) (next, stoppedAt []byte, err error) {
	entries, watched, err := r.open(sp.Span)
	if err != nil {
		return nil, nil, err
	}
	defer entries.Close()
	for {
		chunk, end, err := r.decoderOf(sp.Table, r.scan.Columns).read(r.ctx, entries, ChunkRows, chunkBytes)
		if err != nil {
			return nil, nil, err
		}
		switch {
		case end == atLargeValue:
			return nil, bytes.Clone(entries.Key()), visit(chunk)
		case watched == nil && end == atLimit:
			if err := visit(chunk); err != nil {
				return nil, nil, err
			}
			continue
		case end == atLimit:
			next = append(bytes.Clone(entries.Key()), 0)
			sp.End = next
		}
		if watched != nil && (!ragged || chunk.Rows >= leastRows) {
			r.keep(sp.Span, watched.Keep(), chunk)
		}
		return next, nil, visit(chunk)
	}
}

// open also returns the iterator as a watched one, if its entries may be kept.
func (r *Reader) open(sp txn.Span) (txn.Iterator, txn.WatchedIterator, error) {
	if watcher, ok := r.txn.(txn.Watcher); ok && !r.scan.crowded.Load() {
		watched, err := watcher.ScanWatched(sp)
		return watched, watched, err
	}
	entries, err := r.txn.Scan(sp, false, txn.Read{})
	return entries, nil, err
}

func (r *Reader) keep(sp txn.Span, watch *txn.Watch, chunk *Chunk) {
	if watch == nil {
		return
	}
	s := r.scan
	sp = txn.Span{Start: bytes.Clone(sp.Start), End: bytes.Clone(sp.End)}
	if !s.cache.add(&entry{span: sp, table: s.Table, watch: watch, chunk: chunk.narrowAnd(nil), lastScan: s.number}) {
		s.crowded.Store(true)
	}
}

// narrowAnd returns the chunk with only its narrow columns, and those at the given positions.
func (c *Chunk) narrowAnd(positions []int) *Chunk {
	const slack = 1024
	kept := &Chunk{Rows: c.Rows, Columns: slices.Clone(c.Columns)}
	for i, column := range kept.Columns {
		if column != nil && column.Size() > slack+narrowBytes*c.Rows && !slices.Contains(positions, i) {
			kept.Columns[i] = nil
		}
	}
	return kept
}

// readCached reads from the store only the columns that a chunk lacks.
func (r *Reader) readCached(part Part, visit func(*Chunk) error) (stoppedAt []byte, err error) {
	s, cached := r.scan, part.chunk
	missing := slices.DeleteFunc(slices.Clone(s.Columns), func(i int) bool { return cached.Columns[i] != nil })
	if len(missing) == 0 {
		return nil, visit(cached)
	}
	entries, _, err := r.open(part.Span)
	if err != nil {
		return nil, err
	}
	defer entries.Close()
	columns := slices.Concat(missing, s.extras(cached))
	chunk, end, err := r.decoderOf(part.Table, columns).read(r.ctx, entries, ChunkRows+1, extendedBytes)
	switch {
	case err != nil:
		return nil, err
	case end == atLargeValue:
		stoppedAt = bytes.Clone(entries.Key())
	case end == atLimit:
		// The new columns are wide, and need smaller chunks.
		entries.Close()
		part.entry.watch.End()
		return r.Read(Part{Range: part.Range}, visit)
	case !s.crowded.Load() && !s.cache.extend(part.entry, chunk.narrowAnd(missing)):
		s.crowded.Store(true)
	}
	for _, position := range s.Columns {
		if chunk.Columns[position] == nil {
			chunk.Columns[position] = cached.Columns[position]
		}
	}
	return stoppedAt, visit(chunk)
}

// extras lists the columns that a later scan is likely to miss, and that cost little to read now.
func (s *Scan) extras(cached *Chunk) (positions []int) {
	if s.crowded.Load() || s.Index != s.Table.Indexes[0] {
		return nil
	}
	for i, column := range s.Table.Columns {
		t := column.Type
		short := t.Code != value.TypeJSON && !t.IsLargeString() && (!t.IsString() || t.Length <= extraCharacters)
		if short && cached.Columns[i] == nil && !slices.Contains(s.Columns, i) && len(positions) < extraColumns {
			positions = append(positions, i)
		}
	}
	return positions
}

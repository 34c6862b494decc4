package tikv

import (
	tikverr "github.com/tikv/client-go/v2/error"

	"github.com/percolite/percolite/kv/span"
	"github.com/percolite/percolite/txn"
)

// visibleWrites returns how many of the buffer's writes read sees.
func (t *transaction) visibleWrites(read txn.Read) int {
	if read.Constraint {
		return t.buffer.Len()
	}
	return t.statement.writes
}

// timestampFor returns the timestamp of a read that takes no lock.
func (t *transaction) timestampFor(read txn.Read) (uint64, error) {
	if !read.Constraint || !t.pessimistic() {
		return t.readTS(read.Intent)
	}
	// A check counts on the locks before it, to keep out what it does not find.
	if err := t.lockDeferred(); err != nil {
		return 0, err
	}
	return t.store.leasedTimestamp(t.statement.ctx)
}

func (t *transaction) Get(key []byte, read txn.Read) ([]byte, error) {
	if err := t.usable(); err != nil {
		return nil, err
	}
	ts, err := t.timestampFor(read)
	if err != nil {
		return nil, err
	}
	if value, written := t.buffer.Get(key, t.visibleWrites(read)); written {
		return value, nil
	}
	if t.opts.Optimistic && read.Constraint {
		t.noteKey(key, read)
	} else if t.opts.Isolation == txn.Serializable {
		t.noteSpan(span.Span{Start: key, End: span.After(key)}, read, ts)
	}
	if value, found := t.inHand(string(key), ts); found {
		return value, nil
	}
	// Each read has a snapshot object of its own, whose cache would otherwise grow without bound.
	stored, err := t.store.kv.GetSnapshot(ts).Get(t.statement.ctx, storedKey(key))
	if err != nil && !tikverr.IsErrNotFound(err) {
		return nil, t.explain(err)
	}
	return stored.Value, t.usable()
}

func (t *transaction) Wrote(key []byte) (bool, error) {
	_, written := t.buffer.Get(key, t.visibleWrites(txn.Read{}))
	return written, nil
}

// inHand returns the committed value of key at ts, if that takes no round trip.
func (t *transaction) inHand(key string, ts uint64) (value []byte, found bool) {
	if v := t.known[key]; v != nil && v.since <= ts {
		return v.value, true
	}
	value, found = t.statement.fetched[readKey{key, ts}]
	return value, found
}

// getAll returns the committed value of each key at ts, or nil, in one round trip at most.
func (t *transaction) getAll(keys []string, ts uint64) (map[string][]byte, error) {
	values := make(map[string][]byte, len(keys))
	var missing [][]byte
	for _, key := range keys {
		if _, listed := values[key]; listed {
			continue
		}
		var found bool
		if values[key], found = t.inHand(key, ts); !found {
			missing = append(missing, []byte(dataPrefix+key))
		}
	}
	if len(missing) == 0 {
		return values, nil
	}
	stored, err := t.store.kv.GetSnapshot(ts).BatchGet(t.statement.ctx, missing)
	if err != nil {
		return nil, t.explain(err)
	}
	for key, entry := range stored {
		values[key[len(dataPrefix):]] = entry.Value
	}
	return values, t.usable()
}

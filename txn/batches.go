package txn

import (
	"iter"

	"github.com/percolite/percolite/kv"
)

// A batchLimit bounds the writes that go to the store at once.
type batchLimit struct {
	keys  int
	bytes int64
}

func (l batchLimit) admits(b *buffer) bool { return b.keys <= l.keys && b.bytes <= l.bytes }

// mutations yields each key's last write, in key order.
func (b *buffer) mutations() iter.Seq[kv.Mutation] {
	return func(yield func(kv.Mutation) bool) {
		for p := (place{}); !b.isEnd(p); p = b.after(p) {
			key, value := b.entry(b.slotAt(p).write)
			if !yield(kv.Mutation{Key: key, Value: value}) {
				return
			}
		}
	}
}

// eachWrite visits all writes in key order, and those of one key newest first, until visit fails.
func (b *buffer) eachWrite(visit func(key, value []byte, number int) error) error {
	for p := (place{}); !b.isEnd(p); p = b.after(p) {
		for i := b.slotAt(p).write; i != noWrite; i = b.writes[i].older {
			key, value := b.entry(i)
			if err := visit(key, value, int(i)); err != nil {
				return err
			}
		}
	}
	return nil
}

// firstKey returns the least key of a buffer that is not empty.
func (b *buffer) firstKey() []byte {
	key, _ := b.entry(b.leaves[0].first.write)
	return key
}

// batches yields the mutations in groups, each valid until the next. A group ends
// with the mutation that reaches the limit.
func (b *buffer) batches(limit batchLimit) iter.Seq[[]kv.Mutation] {
	return func(yield func([]kv.Mutation) bool) {
		batch := make([]kv.Mutation, 0, min(b.keys, limit.keys))
		var size int64
		for m := range b.mutations() {
			batch = append(batch, m)
			if size += int64(len(m.Key) + len(m.Value)); len(batch) == limit.keys || size >= limit.bytes {
				if !yield(batch) {
					return
				}
				batch, size = batch[:0], 0
			}
		}
		if len(batch) > 0 {
			yield(batch)
		}
	}
}

func keysOf(mutations []kv.Mutation) [][]byte {
	keys := make([][]byte, len(mutations))
	for i, m := range mutations {
		keys[i] = m.Key
	}
	return keys
}

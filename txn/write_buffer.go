package txn

import (
	"errors"
	"iter"

	"github.com/percolite/percolite/kv/span"
)

// The limits of a TiKV cluster with default settings.
const (
	// ClusterEntrySizeLimit leaves room below the 8 MiB of raft-entry-max-size.
	ClusterEntrySizeLimit = 6 << 20
	// ClusterKeySizeLimit is what max-key-size, 8 KiB, leaves after our prefix and an encoding of nine bytes for eight.
	ClusterKeySizeLimit = 7270
)

// ErrKeyTooLong refuses one write or lock of a key that a cluster cannot hold.
var ErrKeyTooLong = errors.New("the key is too long for the cluster")

// A WriteBuffer is a buffer that never spills, for the other implementation of Txn.
// A length names the state after that many writes, and a nil value is a deletion.
type WriteBuffer struct {
	buffer *buffer
	limits *Config
}

// NewWriteBuffer returns an empty buffer that keeps to the limits of cfg.
func NewWriteBuffer(cfg *Config) WriteBuffer { return WriteBuffer{newBuffer(), cfg} }

// Len counts the writes.
func (b WriteBuffer) Len() int { return b.buffer.len() }

// Size counts the distinct keys, and the bytes of all writes.
func (b WriteBuffer) Size() (keys int, bytes int64) { return b.buffer.keys, b.buffer.bytes }

// Write adds a write, unless it would pass a limit.
func (b WriteBuffer) Write(key, value []byte) error {
	if limit := b.limits.KeySizeLimit; limit > 0 && len(key) > limit {
		return ErrKeyTooLong
	}
	err := b.limits.checkLimits(b.buffer.keys, b.buffer.bytes, b.buffer, key, value)
	if err == nil {
		b.buffer.put(key, value)
	}
	return err
}

// Get returns what the first length writes did to key.
func (b WriteBuffer) Get(key []byte, length int) (value []byte, written bool) {
	return b.buffer.get(key, length)
}

// FreesSpace reports whether the writes drop a range, or only delete.
func (b WriteBuffer) FreesSpace() bool { return (&writeSet{recent: b.buffer}).freesSpace() }

// Truncate undoes all but the first length writes.
func (b WriteBuffer) Truncate(length int) { b.buffer.truncate(length) }

// All yields each key, in order, with its last write.
func (b WriteBuffer) All() iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		for m := range b.buffer.mutations() {
			if !yield(m.Key, m.Value) {
				return
			}
		}
	}
}

// Walk returns a function that steps through what the first length writes did in sp.
// It gives a nil key at the end. Later writes do not disturb it.
func (b WriteBuffer) Walk(sp Span, reverse bool, length int) (next func() (key, value []byte)) {
	cursor := b.buffer.cursor(span.Span(sp), reverse, length)
	return func() (key, value []byte) {
		if !cursor.next() {
			return nil, nil
		}
		return cursor.key, cursor.value
	}
}

package locktable

import (
	"encoding/binary"
	"iter"
	"slices"
)

// A keyLog is a stack of an owner's keys, each followed by its length, in chunks that never move.
// Only its first chunk is ever empty.
type keyLog struct {
	chunks [][]byte
	count  int
}

const (
	firstChunkSize = 1 << 10
	chunkDoublings = 8
	lengthSize     = 4
)

// add returns the log's copy of key.
func (k *keyLog) add(key []byte) []byte {
	need := len(key) + lengthSize
	last := len(k.chunks) - 1
	if last < 0 || cap(k.chunks[last])-len(k.chunks[last]) < need {
		if k.count > 0 || last < 0 {
			k.chunks = append(k.chunks, nil)
			last++
		}
		k.chunks[last] = make([]byte, 0, max(need, firstChunkSize<<min(last, chunkDoublings)))
	}
	k.chunks[last] = binary.LittleEndian.AppendUint32(append(k.chunks[last], key...), uint32(len(key)))
	k.count++
	return k.last()
}

func (k *keyLog) last() []byte { return lastKeyOf(k.chunks[len(k.chunks)-1]) }

func lastKeyOf(chunk []byte) []byte {
	end := len(chunk) - lengthSize
	return chunk[end-int(binary.LittleEndian.Uint32(chunk[end:])) : end]
}

// all yields the keys, latest first.
func (k *keyLog) all() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for _, chunk := range slices.Backward(k.chunks) {
			for len(chunk) > 0 {
				key := lastKeyOf(chunk)
				if !yield(key) {
					return
				}
				chunk = chunk[:len(chunk)-lengthSize-len(key)]
			}
		}
	}
}

// removeLast lets the next add overwrite the last key.
func (k *keyLog) removeLast() {
	last := len(k.chunks) - 1
	k.chunks[last] = k.chunks[last][:len(k.chunks[last])-lengthSize-len(k.last())]
	k.count--
	if last > 0 && len(k.chunks[last]) == 0 {
		k.chunks[last] = nil
		k.chunks = k.chunks[:last]
	}
}

// shrink leaves an empty log no more memory than a small transaction needs.
func (k *keyLog) shrink() {
	if len(k.chunks) > 0 && cap(k.chunks[0]) > firstChunkSize {
		k.chunks = nil
	}
}

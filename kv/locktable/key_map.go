package locktable

import (
	"iter"

	"github.com/percolite/percolite/kv/span"
)

// A keyMap holds locks in the order of their keys, whose memory it keeps.
type keyMap struct {
	ordered span.Map[*lock]
	// deferred, unless nil, lists more keys.
	deferred *deferredKeys
}

func (m *keyMap) isEmpty() bool { return m.ordered.Len() == 0 && m.deferred == nil }

func (m *keyMap) hasOrdered(key []byte) bool {
	_, _, found := m.ordered.Get(key)
	return found
}

// get also returns the map's own copy of the key, as remove does.
func (m *keyMap) get(key []byte) (stored []byte, l *lock, found bool) {
	m.orderDeferred()
	return m.ordered.Get(key)
}

func (m *keyMap) set(key []byte, l *lock) { m.ordered.Set(key, l) }

func (m *keyMap) remove(key []byte) (stored []byte, l *lock, found bool) {
	m.orderDeferred()
	return m.ordered.Delete(key)
}

func (m *keyMap) in(sp span.Span, reverse bool) iter.Seq2[[]byte, *lock] {
	m.orderDeferred()
	return m.ordered.In(sp, reverse)
}

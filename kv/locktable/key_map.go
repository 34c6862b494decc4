package locktable

import (
	"iter"

	"github.com/RaduBerinde/btreemap"

	"github.com/percolite/percolite/kv/span"
)

// A keyMap holds locks in the order of their keys, whose memory it keeps.
type keyMap struct {
	tree *btreemap.BTreeMap[span.Headed, *lock]
	// deferred, unless nil, lists more keys.
	deferred *deferredKeys
}

func newKeyMap() keyMap {
	return keyMap{tree: btreemap.New[span.Headed, *lock](16, span.Headed.Compare)}
}

func (m *keyMap) isEmpty() bool { return m.tree.Len() == 0 && m.deferred == nil }

func (m *keyMap) hasOrdered(key []byte) bool {
	return m.tree.Len() > 0 && m.tree.Has(span.WithHead(key))
}

// get also returns the map's own copy of the key, as remove does.
func (m *keyMap) get(key []byte) (stored []byte, l *lock, found bool) {
	m.orderDeferred()
	k, l, found := m.tree.Get(span.WithHead(key))
	return k.Key, l, found
}

func (m *keyMap) set(key []byte, l *lock) { m.tree.ReplaceOrInsert(span.WithHead(key), l) }

func (m *keyMap) remove(key []byte) (stored []byte, l *lock, found bool) {
	m.orderDeferred()
	k, l, found := m.tree.Delete(span.WithHead(key))
	return k.Key, l, found
}

// ordered leaves out the deferred keys.
func (m *keyMap) ordered() iter.Seq2[[]byte, *lock] {
	return func(yield func([]byte, *lock) bool) {
		visit := func(k span.Headed, l *lock) bool { return yield(k.Key, l) }
		m.tree.AscendFunc(btreemap.Min[span.Headed](), btreemap.Max[span.Headed](), visit)
	}
}

func (m *keyMap) in(sp span.Span, reverse bool) iter.Seq2[[]byte, *lock] {
	return func(yield func([]byte, *lock) bool) {
		m.orderDeferred()
		from, to := btreemap.GE(span.WithHead(sp.Start)), btreemap.LT(span.WithHead(sp.End))
		visit := func(k span.Headed, l *lock) bool { return yield(k.Key, l) }
		if reverse {
			m.tree.DescendFunc(to, from, visit)
		} else {
			m.tree.AscendFunc(from, to, visit)
		}
	}
}

package locktable

import (
	"bytes"
	"iter"

	"github.com/RaduBerinde/btreemap"

	"github.com/percolite/percolite/kv/span"
)

// A keyMap holds locks in the order of their keys, whose memory it keeps.
type keyMap struct {
	tree *btreemap.BTreeMap[headedKey, *lock]
	// deferred, unless nil, lists more keys.
	deferred *deferredKeys
}

type headedKey struct {
	head span.Head
	key  []byte
}

func headed(key []byte) headedKey { return headedKey{span.HeadOf(key), key} }

func newKeyMap() keyMap {
	return keyMap{tree: btreemap.New[headedKey, *lock](16, func(a, b headedKey) int {
		if order := a.head.Compare(b.head); order != 0 {
			return order
		}
		return bytes.Compare(a.key, b.key)
	})}
}

func (m *keyMap) isEmpty() bool { return m.tree.Len() == 0 && m.deferred == nil }

func (m *keyMap) hasOrdered(key []byte) bool { return m.tree.Len() > 0 && m.tree.Has(headed(key)) }

// get also returns the map's own copy of the key, as remove does.
func (m *keyMap) get(key []byte) (stored []byte, l *lock, found bool) {
	m.orderDeferred()
	k, l, found := m.tree.Get(headed(key))
	return k.key, l, found
}

func (m *keyMap) set(key []byte, l *lock) { m.tree.ReplaceOrInsert(headed(key), l) }

func (m *keyMap) remove(key []byte) (stored []byte, l *lock, found bool) {
	m.orderDeferred()
	k, l, found := m.tree.Delete(headed(key))
	return k.key, l, found
}

// ordered leaves out the deferred keys.
func (m *keyMap) ordered() iter.Seq2[[]byte, *lock] {
	return func(yield func([]byte, *lock) bool) {
		visit := func(k headedKey, l *lock) bool { return yield(k.key, l) }
		m.tree.AscendFunc(btreemap.Min[headedKey](), btreemap.Max[headedKey](), visit)
	}
}

func (m *keyMap) in(sp span.Span, reverse bool) iter.Seq2[[]byte, *lock] {
	return func(yield func([]byte, *lock) bool) {
		m.orderDeferred()
		from, to := btreemap.GE(headed(sp.Start)), btreemap.LT(headed(sp.End))
		visit := func(k headedKey, l *lock) bool { return yield(k.key, l) }
		if reverse {
			m.tree.DescendFunc(to, from, visit)
		} else {
			m.tree.AscendFunc(from, to, visit)
		}
	}
}

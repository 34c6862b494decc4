package query

import (
	"bytes"
	"cmp"
	"container/heap"

	"github.com/percolite/percolite/sql/value"
)

// openFragmentBytes is about what the iterator of a fragment holds.
const openFragmentBytes = 4 << 10

// A fragmentMerge yields the rows of all the waiting fragments in one order. It has read one row ahead in each.
type fragmentMerge struct {
	*partitioned
	isOpen bool
	slots  []int
	heads  fragmentHeads
	// yielded is set if the row of heads[0] is in the slots.
	yielded bool
	memory  charge
}

// A fragmentHead is the next row of a fragment. Of two with equal keys, that of the lower rank comes first.
type fragmentHead struct {
	*fragmentReader
	rank int
	key  []byte
	row  []value.Value
}

// fragmentHeads is a heap.
type fragmentHeads []*fragmentHead

func (h fragmentHeads) Len() int      { return len(h) }
func (h fragmentHeads) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *fragmentHeads) Push(x any)   { *h = append(*h, x.(*fragmentHead)) }

func (h fragmentHeads) Less(i, j int) bool {
	return cmp.Or(bytes.Compare(h[i].key, h[j].key), h[i].rank-h[j].rank) < 0
}

func (h *fragmentHeads) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

func (m *fragmentMerge) open() error {
	m.isOpen, m.yielded, m.slots = true, false, append(m.slots[:0], m.scan.KeySlot)
	for _, column := range m.scan.Columns {
		m.slots = append(m.slots, m.scan.Base+column)
	}
	for rank := 0; len(m.waiting) > 0; rank++ {
		head := &fragmentHead{fragmentReader: m.takeWaiting(), rank: rank}
		found, err := false, head.Open()
		if err == nil {
			found, err = m.advance(head)
		}
		if found {
			heap.Push(&m.heads, head)
			err = m.memory.must(m.r.Memory, openFragmentBytes+memorySize(head.row))
		} else {
			m.closeFragment(head.fragmentReader)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// advance reads a fragment's next row.
func (m *fragmentMerge) advance(head *fragmentHead) (found bool, err error) {
	if found, err := head.Next(); !found || err != nil {
		return false, err
	}
	head.row, head.key = m.r.appendSlots(head.row[:0], m.slots), head.key[:0]
	for _, key := range m.node.Order {
		v, err := key.Expr.Eval(&m.r.Env)
		if err != nil {
			return false, err
		}
		start := len(head.key)
		head.key = value.AppendKey(head.key, v, key.Expr.Type())
		for i := start; key.Descending && i < len(head.key); i++ {
			head.key[i] = ^head.key[i]
		}
	}
	return true, nil
}

func (m *fragmentMerge) next() (bool, error) {
	if m.yielded {
		switch found, err := m.advance(m.heads[0]); {
		case err != nil:
			return false, err
		case found:
			heap.Fix(&m.heads, 0)
		default:
			m.closeFragment(heap.Pop(&m.heads).(*fragmentHead).fragmentReader)
		}
	}
	m.yielded = len(m.heads) > 0
	if m.yielded {
		m.r.setSlots(m.slots, m.heads[0].row)
	}
	return m.yielded, nil
}

func (m *fragmentMerge) close() {
	for _, head := range m.heads {
		m.closeFragment(head.fragmentReader)
	}
	m.heads, m.isOpen = nil, false
	m.memory.release()
}

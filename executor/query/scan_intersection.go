package query

import (
	"bytes"

	"github.com/percolite/percolite/sql/keyrange"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/table"
)

// commonKeys finds the rows that each of several indexes lists for one value. Such entries
// share a prefix and end with the row's primary key, so they merge without a sort.
type commonKeys struct {
	r       *Runtime
	node    *plan.Scan
	members []commonMember
	// sought is the primary key that all must reach.
	sought, rowKey []byte
	ended          bool
}

type commonMember struct {
	seeker
	builder keyrange.Builder
	prefix  []byte
	tally   tally
}

func (c *commonKeys) open() error {
	c.close()
	c.sought, c.ended = c.sought[:0], false
	for i, source := range c.node.Union {
		m := &c.members[i]
		ranges, err := m.builder.Ranges(source, &c.r.Env)
		if len(ranges) == 0 {
			c.ended = true
			return err
		}
		m.prefix, m.tally.node = ranges[0].Start, source
		c.r.noteOpening(&m.tally)
		m.tally.seeks++
		m.open(c.r, source.Read, ranges[0].Span)
	}
	return nil
}

func (c *commonKeys) next() (key []byte, err error) {
	var m *commonMember
	for i, agreed := 0, 0; agreed < len(c.members); i = (i + 1) % len(c.members) {
		m = &c.members[i]
		if c.ended || !m.advanceTo(c.sought) {
			c.ended = true
			return nil, m.err
		}
		if primary := m.Key()[len(m.prefix):]; !bytes.Equal(primary, c.sought) {
			c.sought, agreed = append(c.sought[:0], primary...), 0
		}
		agreed++
	}
	c.rowKey, err = table.AppendRowKeyOfEntry(c.rowKey[:0], c.node.Table, m.Key(), m.Value())
	return c.rowKey, err
}

// advanceTo moves on by at least one entry, to the first whose primary key is no less than sought.
func (m *commonMember) advanceTo(sought []byte) bool {
	for steps := 1; m.Next(); steps++ {
		m.tally.entries++
		if bytes.Compare(m.Key()[len(m.prefix):], sought) >= 0 {
			return true
		}
		if steps == m.r.patience() {
			m.seek(m.prefix, sought)
		}
	}
	return false
}

func (c *commonKeys) close() {
	for i := range c.members {
		c.members[i].Close()
		c.members[i].err = nil
	}
}

package dml

import (
	"errors"
	"io"
	"slices"

	"github.com/percolite/percolite/executor/flatfile"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

// The bounds on a group of lines.
const groupLines, groupBytes = 2048, 1 << 20

// A lineGroup is lines that are kept until their locks are confirmed, since a store that
// defers locks may ask for them again, and the file is read only once.
type lineGroup struct {
	load  *Load
	lines []keptLine
	// counts and ids are as they were before the first line.
	counts insertCounts
	ids    idAllocator
}

type keptLine struct {
	fields []flatfile.Field
	excess bool
}

// insertGroups is Insert for a remote store.
func (l *Load) insertGroups(limit int64) (more bool, err error) {
	for more = true; more && limit > 0; {
		group := lineGroup{load: l, counts: l.in.counts, ids: l.in.ids}
		if more, err = group.read(int(min(limit, groupLines))); err == nil {
			err = l.in.stmt.RunPart(&group)
		}
		if err != nil {
			return false, err
		}
		limit -= int64(len(group.lines))
	}
	return more, nil
}

func (g *lineGroup) read(limit int) (more bool, err error) {
	for size := 0; len(g.lines) < limit && size < groupBytes; {
		fields, err := g.load.nextLine()
		if errors.Is(err, io.EOF) {
			return false, nil
		} else if err != nil {
			return false, err
		}
		g.lines = append(g.lines, keptLine{slices.Clone(fields), g.load.lines.Excess})
		for _, field := range fields {
			size += len(field.Text)
		}
	}
	return true, nil
}

// Run implements session.Work.
func (g *lineGroup) Run(txn.Txn) (value.Result, error) {
	l := g.load
	l.in.counts = g.counts
	l.in.ids.rewind(g.ids)
	for _, line := range g.lines {
		if err := l.countLine(); err != nil {
			return value.Result{}, err
		}
		if err := l.writeLine(line.fields, line.excess); err != nil {
			return value.Result{}, err
		}
	}
	return value.Result{}, nil
}

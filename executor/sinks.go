package executor

import (
	"io"
	"slices"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// A rowSink takes the rows of a query. A wire.Output is one.
type rowSink interface {
	Columns([]value.ResultColumn) error
	Row([]value.Value) error
}

func sendRows(sink rowSink, columns []value.ResultColumn, rows [][]value.Value) error {
	if err := sink.Columns(columns); err != nil {
		return err
	}
	for _, row := range rows {
		if err := sink.Row(row); err != nil {
			return err
		}
	}
	return nil
}

// reply sends a result set that is already in memory.
func (r *request) reply(columns []value.ResultColumn, rows [][]value.Value) error {
	r.sentRows = true
	return sendRows(r.out, columns, rows)
}

// textColumns describes a result set of strings.
func textColumns(names ...string) []value.ResultColumn {
	columns := make([]value.ResultColumn, len(names))
	for i, name := range names {
		columns[i] = value.ResultColumn{Name: name, Type: value.VarcharType(1024, value.CollationDefault)}
	}
	return columns
}

// A collector keeps a short result in memory.
type collector struct {
	columns []value.ResultColumn
	rows    [][]value.Value
}

func (c *collector) Columns(columns []value.ResultColumn) error {
	c.columns, c.rows = columns, nil
	return nil
}

func (c *collector) Row(row []value.Value) error {
	c.rows = append(c.rows, slices.Clone(row))
	return nil
}

// discard is an Output that nobody reads.
type discard struct{}

func (discard) LocalFile(string) (io.ReadCloser, error) {
	return nil, sqlerr.Unsupported("LOAD DATA LOCAL without a client")
}

func (discard) Columns([]value.ResultColumn) error { return nil }
func (discard) Row([]value.Value) error            { return nil }

package execute

import (
	"io"
	"slices"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// A Sink takes the rows of a query. A wire.Output is one.
type Sink interface {
	Columns([]value.ResultColumn) error
	Row([]value.Value) error
}

// TextColumns describes a result set of strings.
func TextColumns(names ...string) []value.ResultColumn {
	columns := make([]value.ResultColumn, len(names))
	for i, name := range names {
		columns[i] = value.ResultColumn{Name: name, Type: value.VarcharType(1024, value.CollationDefault)}
	}
	return columns
}

// A Collector keeps a short result in memory.
type Collector struct {
	Described []value.ResultColumn
	Rows      [][]value.Value
}

// Columns implements Sink.
func (c *Collector) Columns(columns []value.ResultColumn) error {
	c.Described, c.Rows = columns, nil
	return nil
}

// Row implements Sink.
func (c *Collector) Row(row []value.Value) error {
	c.Rows = append(c.Rows, slices.Clone(row))
	return nil
}

// Discard is an Output that nobody reads.
type Discard struct{}

// LocalFile implements wire.Output.
func (Discard) LocalFile(string) (io.ReadCloser, error) {
	return nil, sqlerr.Unsupported("LOAD DATA LOCAL without a client")
}

// Columns implements Sink.
func (Discard) Columns([]value.ResultColumn) error { return nil }

// Row implements Sink.
func (Discard) Row([]value.Value) error { return nil }

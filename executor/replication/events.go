package replication

import (
	"bytes"
	"encoding/base64"
	"errors"
	"strings"

	"github.com/percolite/percolite/executor/execute"
	"github.com/percolite/percolite/executor/replay"
	"github.com/percolite/percolite/sql/binlog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
)

var (
	errBase64   = sqlerr.Define(1575, "HY000", "Decoding of base64 string failed")
	errNoFormat = sqlerr.Define(1609, "HY000",
		"The BINLOG statement of type `%s` was not preceded by a format description BINLOG statement.")
	errNotRows = sqlerr.Define(1730, "HY000", "Only Format_description_log_event and row events are allowed in "+
		"BINLOG statements (but %s was provided)")
	errBadEvent = sqlerr.Define(1149, "42000", "The BINLOG statement has a %v")
)

// Events runs the BINLOG statements of one connection.
type Events struct {
	decoder   binlog.Decoder
	described bool
	rows      replay.Rows
}

// Apply is BINLOG. It reads all its events before it changes anything.
func (b *Events) Apply(r *execute.Request, n *parse.Binlog) error {
	data, err := decodeBase64(n.Base64)
	if err != nil {
		return errBase64.New()
	}
	if b.rows.Stmt != r.Stmt {
		b.rows = replay.Rows{Stmt: r.Stmt}
	}
	var changes []*replay.Change
	for len(data) > 0 {
		size := int64(len(data))
		if size >= binlog.HeaderSize {
			size = min(size, binlog.SizeOf(data))
		}
		change, err := b.decode(data[:size])
		if errors.Is(err, binlog.ErrCorrupt) {
			return errBadEvent.New(err)
		} else if err != nil {
			return err
		}
		data = data[size:]
		if change != nil {
			changes = append(changes, change)
		}
	}
	return b.rows.Apply(changes)
}

func (b *Events) decode(raw []byte) (*replay.Change, error) {
	e, err := b.decoder.Decode(raw)
	switch {
	case err != nil:
		return nil, err
	case e.Type == binlog.TypeFormat:
		b.described = true
		return nil, nil
	case !b.described:
		return nil, errNoFormat.New(e.Type)
	case e.Type == binlog.TypeRowsQuery:
		return nil, nil
	case e.Type != binlog.TypeTableMap && !e.Type.HasRows():
		return nil, errNotRows.New(e.Type)
	}
	if err := b.rows.Stmt.BeginWrite(); err != nil {
		return nil, err
	}
	return b.rows.Decode(e)
}

// decodeBase64 reads pieces that were encoded one by one, and so may each end with padding.
func decodeBase64(text string) (data []byte, err error) {
	for piece := range bytes.SplitSeq([]byte(strings.Join(strings.Fields(text), "")), []byte("=")) {
		if data, err = base64.RawStdEncoding.AppendDecode(data, piece); err != nil {
			return nil, err
		}
	}
	return data, nil
}

package offline

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/percolite/percolite/kv"
	"github.com/percolite/percolite/kv/span"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/tso"
	"github.com/percolite/percolite/txn"
)

// maxShownValue is how many characters of a value are printed.
const maxShownValue = 40

// An Inspection asks for up to Limit rows of Table, DATABASE.NAME, whose primary key begins with Key.
type Inspection struct {
	Dir, Table string
	Key        []string
	Limit      uint16
}

// Inspect prints the rows' columns by timestamp, as the Percolator paper draws them.
func Inspect(ctx context.Context, request Inspection, out io.Writer) (err error) {
	var in inspector
	err = withSnapshot(ctx, request.Dir, func(_ *txn.Embedded, _ txn.Txn, schema *catalog.Schema) error {
		in.schema = schema
		return nil
	})
	if err != nil {
		return err
	}
	prefixes, err := in.keyPrefixes(request)
	if err != nil {
		return err
	}
	// That recovery has left no trace, so the store alone still shows the locks.
	if in.store, err = kv.OpenOffline(request.Dir); err != nil {
		return err
	}
	defer func() { err = errors.Join(txn.NameDamage(err), in.store.Close()) }()
	var keys [][]byte
	for i := 0; i < len(prefixes) && len(keys) < int(request.Limit); i++ {
		rows := span.Span{Start: prefixes[i], End: table.AppendPrefixEnd(nil, prefixes[i])}
		found, err := in.store.KeysIn(rows, int(request.Limit)-len(keys))
		if err != nil {
			return err
		}
		keys = append(keys, found...)
	}
	if len(keys) == 0 {
		return fmt.Errorf("%s has no trace of such a row", request.Table)
	}
	return in.print(keys, out)
}

type inspector struct {
	schema *catalog.Schema
	store  *kv.Store
}

// keyPrefixes returns one for each fragment of the table.
func (in *inspector) keyPrefixes(request Inspection) (prefixes [][]byte, err error) {
	database, name, _ := strings.Cut(request.Table, ".")
	t := in.schema.Table(database, name)
	if t == nil || t.View != nil {
		return nil, fmt.Errorf("there is no table %s; name one as DATABASE.TABLE", request.Table)
	}
	primary := t.Indexes[0]
	if len(request.Key) > len(primary.Parts) {
		return nil, fmt.Errorf("%d values were given, and the primary key of %s takes %d", len(request.Key), request.Table,
			len(primary.Parts))
	}
	var parts []byte
	for i, text := range request.Key {
		c, column := value.Context{Zone: time.UTC}, t.Columns[primary.Parts[i].Column]
		v, err := c.Store(value.Text(text), value.VarcharType(len(text), value.CollationDefault), column.Type, column.Name, 1)
		if err != nil || c.Count() > 0 || c.Escalated() != nil {
			return nil, fmt.Errorf("%q is not a value of column %s", text, column.Name)
		}
		parts = table.AppendKeyPart(parts, t, primary.Parts[i], v)
	}
	for _, fragment := range t.Fragments() {
		prefixes = append(prefixes, append(table.AppendIndexPrefix(nil, fragment, primary), parts...))
	}
	return prefixes, nil
}

func (in *inspector) print(keys [][]byte, out io.Writer) error {
	lines := []string{"key\ttimestamp\ttime (UTC)\tdata\tlock\twrite"}
	for _, key := range keys {
		versions, err := in.store.Inspect(key)
		if err != nil {
			return err
		}
		name := in.nameOf(key)
		for _, v := range versions {
			lines = append(lines, strings.Join([]string{
				name, strconv.FormatUint(v.TS, 10), tso.Physical(v.TS).UTC().Format("2006-01-02 15:04:05.000"),
				in.dataCell(key, v), in.lockCell(key, v), writeCell(v),
			}, "\t"))
			name = ""
		}
	}
	w := tabwriter.NewWriter(out, 0, 0, 1, ' ', 0)
	_, err := fmt.Fprintln(w, strings.ReplaceAll(strings.Join(lines, "\n"), "\t", "\t| "))
	return errors.Join(err, w.Flush())
}

// decode returns the values in a row's data, or nil if they cannot be had.
func decode(t *catalog.Table, key, data []byte) []value.Value {
	row, positions := make([]value.Value, len(t.Columns)), make([]int, len(t.Columns))
	for i := range positions {
		positions[i] = i
	}
	decoder := table.NewDecoder(t, t.Indexes[0], positions).FetchLargeBy(nil, positions)
	if data == nil || decoder.Decode(key, data, time.UTC, row) != nil {
		return nil
	}
	return row
}

// show keeps a value short, and its control characters from the terminal.
func show(v value.Value) string {
	if v.Kind() == value.KindUnread {
		return "(stored apart)"
	}
	text := v.String()
	if short := fmt.Sprintf("%.*s", maxShownValue, text); short != text {
		text = short + "..."
	}
	if quoted := strconv.Quote(text); quoted[1:len(quoted)-1] != text {
		return quoted
	}
	return text
}

// nameOf spells a key's values. The key has only a string's weights, so it prefers those in the data.
func (in *inspector) nameOf(key []byte) string {
	d, known := table.Describe(key, in.schema)
	if !known {
		return fmt.Sprintf("%X", key)
	}
	values := make([]string, len(d.Values))
	for i, text := range d.Values {
		values[i] = show(value.Text(text))
	}
	if d.Index == d.Table.Indexes[0] && !d.IsLargeValue {
		versions, _ := in.store.Inspect(key) // failing that, the weights will do
		for _, version := range slices.Backward(versions) {
			if row := decode(d.Table, key, version.Data); row != nil {
				for i := range values {
					values[i] = show(row[d.Index.Parts[i].Column])
				}
			}
		}
	}
	return strings.Join(values, ", ")
}

func (in *inspector) dataCell(key []byte, v kv.Row) string {
	d, _ := table.Describe(key, in.schema)
	row := decode(d.Table, key, v.Data)
	if row == nil {
		return fmt.Sprintf("%.*X", maxShownValue, v.Data)
	}
	var fields []string
	for i, column := range d.Table.Columns {
		if column.Role == catalog.RoleUser {
			fields = append(fields, column.Name+"="+show(row[i]))
		}
	}
	return strings.Join(fields, " ")
}

func (in *inspector) lockCell(key []byte, v kv.Row) string {
	if v.Lock == nil {
		return ""
	}
	cell := "I am primary"
	if primary := v.Lock.Primary; !bytes.Equal(primary, key) {
		cell = "primary @ " + in.nameOf(primary)
		if d, known := table.Describe(primary, in.schema); known &&
			!bytes.HasPrefix(key, table.AppendIndexPrefix(nil, d.Table, d.Index)) {
			cell += fmt.Sprintf(" in %s.%s, index %s", d.Table.Database, d.Table.Name, d.Index.Name)
		}
	}
	if v.Deletes {
		cell += ", deleting"
	}
	if v.Lock.CommitTS != 0 {
		cell += fmt.Sprintf(", async commit @ %d", v.Lock.CommitTS)
	}
	return cell
}

func writeCell(v kv.Row) string {
	switch {
	case v.RolledBack:
		return "rolled back"
	case v.WriteOf == 0:
		return ""
	case v.Deletes:
		return fmt.Sprintf("deleted by %d", v.WriteOf)
	}
	return fmt.Sprintf("data @ %d", v.WriteOf)
}

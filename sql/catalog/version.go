package catalog

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"reflect"
	"slices"
	"sync"

	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/collate"
	"github.com/percolite/percolite/sql/value/geometry"
)

// version is that of a table's record. A server refuses any field, kind or record that it does not
// know, so a feature that adds one keeps older servers from only the data that uses it, provided
// that its fields are omitted when empty. The version rises only if what exists changes its meaning.
const version = 2

// The last of each kind that a definition may have.
const (
	lastType      = value.TypeJSON
	lastRole      = RoleIndexExpr
	lastIndexKind = SpatialIndex
	lastAction    = SetDefault
)

var errUnknownDefinition = errors.New("this server does not understand it, and a newer one may have written it")

// DecodeRecord reads stored JSON, and refuses a field that record lacks.
func DecodeRecord(stored []byte, record any) error {
	decoder := json.NewDecoder(bytes.NewReader(stored))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(record); err != nil {
		return fmt.Errorf("%w: %w", errUnknownDefinition, err)
	}
	return nil
}

func unknownKind(what string, number int) error {
	return fmt.Errorf("%w: unknown %s %d", errUnknownDefinition, what, number)
}

func checkCollation(c value.Collation) error {
	if c != 0 && !c.Supported() {
		return unknownKind("collation", int(c))
	}
	return nil
}

// checkKinds refuses a definition that has a kind of something that this server does not know.
func (t *Table) checkKinds() error {
	if slices.Contains(t.Columns, nil) || slices.Contains(t.Indexes, nil) ||
		slices.Contains(t.ForeignKeys, nil) || slices.Contains(t.Checks, nil) {
		return errRecordDamaged
	}
	for _, column := range t.Columns {
		if err := column.checkKinds(); err != nil {
			return err
		}
	}
	for _, index := range t.Indexes {
		if index.Kind > lastIndexKind {
			return unknownKind("kind of index", int(index.Kind))
		}
	}
	for _, key := range t.ForeignKeys {
		if action := max(key.OnDelete, key.OnUpdate); action > lastAction {
			return unknownKind("referential action", int(action))
		}
	}
	for _, trigger := range t.Triggers {
		if err := trigger.checkKinds(); err != nil {
			return err
		}
	}
	if err := t.Partitioning.checkKinds(); err != nil {
		return err
	}
	if t.View != nil {
		return errors.Join(checkCollation(t.Collation), checkCollation(t.View.Collation))
	}
	return checkCollation(t.Collation)
}

func (c *Column) checkKinds() error {
	switch {
	case c.Role > lastRole:
		return unknownKind("role of a column", int(c.Role))
	case c.Type == nil:
		return nil
	case c.Type.Shape > geometry.Any:
		return unknownKind("spatial type", int(c.Type.Shape))
	case c.Type.Code > lastType:
		return unknownKind("data type", int(c.Type.Code))
	}
	return checkCollation(c.Type.Collation)
}

// vocabulary is a checksum of all the fields and kinds that this server knows in a table's definition.
var vocabulary = sync.OnceValue(func() uint32 {
	sum := crc32.New(castagnoli)
	describeFields(sum, reflect.TypeFor[Table]())
	_, _ = sum.Write([]byte{byte(lastType), byte(lastRole), byte(lastIndexKind), byte(lastAction)})
	for _, c := range collate.All() {
		_, _ = sum.Write([]byte{byte(c >> 8), byte(c)})
	}
	return sum.Sum32()
})

// describeFields writes to a hash, which cannot fail.
func describeFields(hash io.Writer, t reflect.Type) {
	_, _ = io.WriteString(hash, t.Kind().String())
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		describeFields(hash, t.Elem())
	case reflect.Struct:
		for _, field := range reflect.VisibleFields(t) {
			if field.IsExported() && field.Tag.Get("json") != "-" {
				_, _ = io.WriteString(hash, field.Name+string(field.Tag))
				describeFields(hash, field.Type)
			}
		}
	}
}

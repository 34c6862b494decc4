package catalog

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"sync"
)

// An entry is a table of a schema. A start reads only each one's summary, and
// leaves the definition to be decoded when it is first used. The record is:
//
//	| version: 1 | checksum: 4 | summary | the Table, as JSON |
//
// The summary is the database, the name, the parents and the constraints. Each string has its length
// before it, and each list its count, as varints. A record of version 1 is the JSON alone.
//
// The checksum covers what follows it, and starts from the writer's [vocabulary]. If it matches,
// the definition has only fields and kinds that this server knows, so decoding it later cannot
// fail. Any other record is decoded as it is loaded, when it can still be refused.
type entry struct {
	id uint64
	qualifiedName
	// parents are the tables that its foreign keys name, each once.
	parents []qualifiedName
	// constraints holds a constraintKey for each check, foreign key and trigger.
	constraints []string

	record []byte
	// foreign is set if the checksum did not match.
	foreign bool

	// encoded is the JSON in record, and loadedAt the timestamp at which it was read.
	encoded    []byte
	loadedAt   uint64
	decode     sync.Once
	definition *Table
}

const recordHeaderSize = 5

var (
	castagnoli       = crc32.MakeTable(crc32.Castagnoli)
	errRecordDamaged = errors.New("the record is damaged")
)

func checksumOf(record []byte) uint32 {
	return crc32.Update(vocabulary(), castagnoli, record[recordHeaderSize:])
}

// entryOf returns t's entry, without its record.
func entryOf(t *Table) *entry {
	e := &entry{id: t.ID, qualifiedName: qualifiedName{t.Database, t.Name}}
	e.decode.Do(func() { e.definition = t })
	for _, key := range t.ForeignKeys {
		e.constraints = append(e.constraints, constraintKey(ForeignKeyConstraint, key.Name))
		if parent := (qualifiedName{key.ParentDatabase, key.ParentTable}); !slices.Contains(e.parents, parent) {
			e.parents = append(e.parents, parent)
		}
	}
	for _, check := range t.Checks {
		e.constraints = append(e.constraints, constraintKey(CheckConstraint, check.Name))
	}
	for _, trigger := range t.Triggers {
		e.constraints = append(e.constraints, constraintKey(TriggerName, trigger.Name))
	}
	return e
}

// encodeEntry returns t's entry, with a new record.
func encodeEntry(t *Table) (*entry, error) {
	if err := t.checkKinds(); err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(t)
	if err != nil {
		return nil, err
	}
	e := entryOf(t)
	record := appendStrings([]byte{version, 0, 0, 0, 0}, e.database, e.name)
	record = binary.AppendUvarint(record, uint64(len(e.parents)))
	for _, parent := range e.parents {
		record = appendStrings(record, parent.database, parent.name)
	}
	record = binary.AppendUvarint(record, uint64(len(e.constraints)))
	e.record = append(appendStrings(record, e.constraints...), encoded...)
	binary.BigEndian.PutUint32(e.record[1:], checksumOf(e.record))
	return e, nil
}

func appendStrings(buf []byte, texts ...string) []byte {
	for _, text := range texts {
		buf = append(binary.AppendUvarint(buf, uint64(len(text))), text...)
	}
	return buf
}

// decodeEntry reads the record of a table, as a snapshot at ts has it. The entry keeps record.
func decodeEntry(id uint64, record []byte, ts uint64) (*entry, error) {
	e := &entry{id: id, record: record, encoded: record, loadedAt: ts}
	switch {
	case len(record) < recordHeaderSize:
		return nil, errRecordDamaged
	case record[0] == '{':
	case record[0] != version:
		return nil, fmt.Errorf("%w: it has version %d", errUnknownDefinition, record[0])
	case !e.readSummary():
		return nil, errRecordDamaged
	case binary.BigEndian.Uint32(record[1:]) == checksumOf(record):
		return e, nil
	}
	t, err := e.decodeDefinition()
	if err != nil {
		return nil, err
	}
	e = entryOf(t)
	e.record, e.foreign = record, true
	return e, nil
}

func (e *entry) readSummary() (ok bool) {
	r := summaryReader{rest: e.record[recordHeaderSize:]}
	e.qualifiedName = qualifiedName{r.text(), r.text()}
	for range r.count() {
		e.parents = append(e.parents, qualifiedName{r.text(), r.text()})
	}
	for range r.count() {
		e.constraints = append(e.constraints, r.text())
	}
	e.encoded = r.rest
	return !r.failed
}

type summaryReader struct {
	rest   []byte
	failed bool
}

// count reads a number that cannot be above the number of bytes that are left.
func (r *summaryReader) count() int {
	n, size := binary.Uvarint(r.rest)
	if size <= 0 || n > uint64(len(r.rest)-size) {
		r.failed = true
		return 0
	}
	r.rest = r.rest[size:]
	return int(n)
}

func (r *summaryReader) text() string {
	n := r.count()
	text := string(r.rest[:n])
	r.rest = r.rest[n:]
	return text
}

func (e *entry) decodeDefinition() (*Table, error) {
	t := new(Table)
	if err := DecodeRecord(e.encoded, t); err != nil {
		return nil, err
	}
	if err := t.checkKinds(); err != nil {
		return nil, err
	}
	// Data that was migrated has build times from another clock, which may be ahead.
	t.BuiltAt = min(t.BuiltAt, e.loadedAt)
	for _, index := range t.Indexes {
		index.BuiltAt = min(index.BuiltAt, e.loadedAt)
	}
	return t, nil
}

// table returns the definition, which is always the same value, or nil if e is nil.
func (e *entry) table() *Table {
	if e == nil {
		return nil
	}
	e.decode.Do(func() {
		var err error
		if e.definition, err = e.decodeDefinition(); err != nil {
			panic(fmt.Sprintf("catalog: table %d does not decode, though its checksum matches: %v", e.id, err))
		}
	})
	return e.definition
}

package catalog

import (
	"encoding/binary"
	"math/bits"

	"github.com/percolite/percolite/txn"
)

// The first byte of a key says whose it is.
const (
	KeyspaceAccounts    = 'a'
	KeyspaceGlobals     = 'g'
	KeyspaceReplication = 'r'
	KeyspaceSchema      = 'm'
	KeyspaceStatistics  = 's'
	KeyspaceTables      = 't'
	// KeyspaceMessages is where the servers of a cluster ask and answer each other.
	KeyspaceMessages = 'x'
)

// The catalog's records:
//
//	m d name      a Database, as JSON
//	m e id        when an event last began to run
//	m n           the next table and index ids, as JSON
//	m o start     the id of the member that owns a scratch range
//	m p names     a routine or an event: a Program, as JSON
//	m s start     a scratch range; the value is its end
//	m t id        a Table, as entry.go draws it
//
// A server refuses a schema with any other kind of record, so a new kind of object
// takes a new letter. An id names a range of keys, and need not be a table's
// own: a fragment of a partitioned table has one from the same series.
//
// Three more lie at the end of a table's own range, after all its indexes, so
// that they are collected with its rows and come back with them:
//
//	t id FF a     the first AUTO_INCREMENT value that is not reserved
//	t id FF r     the same for the hidden row id
//	t id FF x     the definition of a dropped table, as JSON
const (
	recordDatabase     = 'd'
	recordLastRun      = 'e'
	recordNextIDs      = 'n'
	recordScratchOwner = 'o'
	recordProgram      = 'p'
	recordScratch      = 's'
	recordTable        = 't'

	notesMarker       = 0xFF
	noteAutoIncrement = 'a'
	noteRowID         = 'r'
	noteDropped       = 'x'
)

// An id below shortIDs is one byte. Any other is the byte shortIDs+n and then
// its n bytes, big-endian. Ids so order as numbers, and none begins with notesMarker.
const shortIDs = 0xF0

func appendID(buf []byte, id uint64) []byte {
	if id < shortIDs {
		return append(buf, byte(id))
	}
	n := (bits.Len64(id) + 7) / 8
	var full [8]byte
	binary.BigEndian.PutUint64(full[:], id)
	return append(append(buf, byte(shortIDs+n)), full[8-n:]...)
}

// cutID reads the id at the start of key.
func cutID(key []byte) (id uint64, rest []byte, ok bool) {
	if len(key) == 0 {
		return 0, nil, false
	}
	if key[0] < shortIDs {
		return uint64(key[0]), key[1:], true
	}
	n := int(key[0] - shortIDs)
	if n == 0 || n > 8 || n >= len(key) {
		return 0, nil, false
	}
	for _, b := range key[1 : 1+n] {
		id = id<<8 | uint64(b)
	}
	return id, key[1+n:], true
}

func appendTablePrefix(buf []byte, tableID uint64) []byte {
	return appendID(append(buf, KeyspaceTables), tableID)
}

// AppendIndexPrefix appends what all keys of an index begin with.
func AppendIndexPrefix(buf []byte, tableID uint64, indexID uint32) []byte {
	return appendID(appendTablePrefix(buf, tableID), uint64(indexID))
}

// CutIndexPrefix reverses AppendIndexPrefix.
func CutIndexPrefix(key []byte) (tableID uint64, indexID uint32, rest []byte, ok bool) {
	if len(key) == 0 || key[0] != KeyspaceTables {
		return 0, 0, nil, false
	}
	tableID, rest, _ = cutID(key[1:])
	index, rest, ok := cutID(rest)
	return tableID, uint32(index), rest, ok
}

// IndexPrefixLength returns the length of the part of key that names its index, or 0 if it is in none.
func IndexPrefixLength(key []byte) int {
	if _, _, rest, ok := CutIndexPrefix(key); ok {
		return len(key) - len(rest)
	}
	return 0
}

// TableSpan covers all keys of a table.
func TableSpan(tableID uint64) txn.Span {
	return txn.Span{Start: appendTablePrefix(nil, tableID), End: appendTablePrefix(nil, tableID+1)}
}

// IndexSpan covers all keys of an index.
func IndexSpan(tableID uint64, indexID uint32) txn.Span {
	return txn.Span{Start: AppendIndexPrefix(nil, tableID, indexID), End: AppendIndexPrefix(nil, tableID, indexID+1)}
}

func recordKey(kind byte, name []byte) []byte { return append([]byte{KeyspaceSchema, kind}, name...) }

func tableKey(id uint64) []byte { return recordKey(recordTable, appendID(nil, id)) }

func noteKey(tableID uint64, note byte) []byte {
	return append(appendTablePrefix(nil, tableID), notesMarker, note)
}

// scanRecords visits the records of one kind, giving each one's key without its first two bytes.
func scanRecords(t txn.Txn, kind byte, visit func(name, val []byte) error) error {
	it, err := t.Scan(txn.Span{Start: recordKey(kind, nil), End: recordKey(kind+1, nil)}, false, txn.Read{})
	if err != nil {
		return err
	}
	defer it.Close()
	for it.Next() {
		if err := visit(it.Key()[2:], it.Value()); err != nil {
			return err
		}
	}
	return it.Err()
}

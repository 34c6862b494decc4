package kv

import (
	"encoding/binary"
	"fmt"
	"math"
)

// Each column is a prefix in Pebble's one key space:
//
//	column    key                  value
//	data      'd' key @ start_ts   a value too long to ride in the records below
//	lock      'l' key              lock record
//	rollback  'r' key @ start_ts   nothing
//	write     'w' key @ commit_ts  write record (stamps.go has the exception)
//	meta      'm' name             a timestamp
//	journal   'j' ...              see journal.go
//
// The paper keeps rollback records in the write column. Apart, reads never step over them.
//
// Keys are laid out as Pebble's cockroachkvs comparer wants them. It sorts a bare
// key first and then its versions, newest first, and builds Bloom filters on the
// part before the timestamp:
//
//	bare       | column | key | 0 |
//	versioned  | column | key | 0 | timestamp: 8 bytes, big-endian | 9 |
type column byte

const (
	dataColumn     column = 'd'
	lockColumn     column = 'l'
	metaColumn     column = 'm'
	rollbackColumn column = 'r'
	writeColumn    column = 'w'
)

const versionSize = 9

// Latest is the timestamp at which a read sees the newest commit, durable or not.
const Latest uint64 = math.MaxUint64

// appendKey appends the Pebble key for a version of key, or if ts is zero the bare key.
func (c column) appendKey(dst, key []byte, ts uint64) []byte {
	dst = append(append(append(dst, byte(c)), key...), 0)
	if ts == 0 {
		return dst
	}
	return append(binary.BigEndian.AppendUint64(dst, ts), versionSize)
}

// bounds returns the Pebble keys between which the whole column lies.
func (c column) bounds() (lower, upper []byte) {
	return c.appendKey(nil, nil, 0), (c + 1).appendKey(nil, nil, 0)
}

// splitKey undoes appendKey.
func splitKey(encoded []byte) (key []byte, ts uint64) {
	end := len(encoded) - 1
	if encoded[end] == 0 {
		return encoded[1:end], 0
	}
	return encoded[1 : end-versionSize], binary.BigEndian.Uint64(encoded[end-8:])
}

// An op is what a transaction does to a key.
type op byte

const (
	opDelete        op = 'D'
	opPut           op = 'P' // the value is in the data column
	opPutHere       op = 'V' // the value is short, and ends the record
	opPutCompressed op = 'Z' // the value is in the data column, as an S2 block
)

// hasData reports whether the value is in the data column.
func (o op) hasData() bool { return o == opPut || o == opPutCompressed }

// A writeRecord says that a transaction committed a change to a key. Numbers in
// records are unsigned varints.
//
//	| op | commit_ts - start_ts | short value |
type writeRecord struct {
	op                op
	startTS, commitTS uint64
	value             []byte
}

func (w writeRecord) append(dst []byte) []byte {
	return append(binary.AppendUvarint(append(dst, byte(w.op)), w.commitTS-w.startTS), w.value...)
}

func decodeWrite(data []byte, commitTS uint64) (writeRecord, error) {
	if len(data) >= 2 {
		if age, n := binary.Uvarint(data[1:]); n > 0 {
			return writeRecord{op(data[0]), commitTS - age, commitTS, data[1+n:]}, nil
		}
	}
	return writeRecord{}, fmt.Errorf("%w in the write column at %d", errCorrupt, commitTS)
}

// A lockRecord says that a transaction has prewritten a key. Keys in it follow
// their lengths.
//
//	| op | start_ts | ttl | commit_ts | primary | count | secondaries... | short value |
type lockRecord struct {
	op op
	LockInfo
	secondaries [][]byte // only on the primary of an async commit
	value       []byte
}

func (l lockRecord) append(dst []byte) []byte {
	dst = append(dst, byte(l.op))
	dst = binary.AppendUvarint(dst, l.StartTS)
	dst = binary.AppendUvarint(dst, l.TTL)
	dst = binary.AppendUvarint(dst, l.CommitTS)
	dst = appendSized(dst, l.Primary)
	dst = binary.AppendUvarint(dst, uint64(len(l.secondaries)))
	for _, key := range l.secondaries {
		dst = appendSized(dst, key)
	}
	return append(dst, l.value...)
}

func appendSized(dst, key []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(key))), key...)
}

func decodeLock(data []byte) (lockRecord, error) {
	var l lockRecord
	d := decoder{rest: data}
	l.op = op(d.number())
	l.StartTS, l.TTL, l.CommitTS = d.number(), d.number(), d.number()
	l.Primary = d.sized()
	for n := d.number(); n > 0 && !d.failed; n-- {
		l.secondaries = append(l.secondaries, d.sized())
	}
	if d.failed {
		return lockRecord{}, fmt.Errorf("%w in the lock column", errCorrupt)
	}
	l.value = d.rest
	return l, nil
}

// A decoder reads the fields of a record, and remembers if one was cut short.
type decoder struct {
	rest   []byte
	failed bool
}

func (d *decoder) number() uint64 {
	v, n := binary.Uvarint(d.rest)
	if n <= 0 {
		d.failed = true
		return 0
	}
	d.rest = d.rest[n:]
	return v
}

func (d *decoder) sized() []byte {
	size := d.number()
	if size > uint64(len(d.rest)) {
		d.failed = true
		return nil
	}
	field := d.rest[:size]
	d.rest = d.rest[size:]
	return field
}

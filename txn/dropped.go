package txn

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
)

// A dropped range has an ordinary transactional record, so that it commits with the
// DDL that dropped it:
//
//	key    | droppedPrefix | size of start: varint | start | end |
//	value  | start_ts of the dropper: 8 |, or claimed
//
// Reclaiming deletes the record, and the collector overwrites it before it removes
// anything. Both lock it first, so only one of them gets the range.
const (
	droppedPrefix = "\x00dropped/"
	droppedEnd    = "\x00dropped0"
	claimed       = "claimed"
)

func droppedRangeKey(sp Span) []byte {
	key := binary.AppendUvarint([]byte(droppedPrefix), uint64(len(sp.Start)))
	return append(append(key, sp.Start...), sp.End...)
}

func isDroppedRangeKey(key []byte) bool { return bytes.HasPrefix(key, []byte(droppedPrefix)) }

func parseDroppedRangeKey(key []byte) (Span, error) {
	rest := bytes.Clone(key[len(droppedPrefix):])
	size, n := binary.Uvarint(rest)
	if n <= 0 || size > uint64(len(rest)-n) {
		return Span{}, fmt.Errorf("malformed record of a dropped range: %x", key)
	}
	return Span{rest[n:][:size], rest[n:][size:]}, nil
}

// lockDroppedRange returns the record's newest value, or nil.
func lockDroppedRange(t Txn, sp Span, wait Wait) (key, value []byte, err error) {
	key = droppedRangeKey(sp)
	value, err = t.GetLocked(key, Read{Intent: ForUpdate, Wait: wait, Constraint: true})
	return key, value, err
}

// DropRange records in t that sp is no longer used. The collector removes its keys
// once the safe point has passed t's commit.
func DropRange(t Txn, sp Span) error {
	key, value, err := lockDroppedRange(t, sp, WaitInLine)
	if err != nil || string(value) == claimed {
		return err
	}
	return t.Put(key, binary.BigEndian.AppendUint64(nil, t.StartTS()))
}

// ReclaimRange undoes the DropRange of exactly sp, if t commits. It reports false if
// the collector came first.
func ReclaimRange(t Txn, sp Span) (ok bool, err error) {
	key, value, err := lockDroppedRange(t, sp, WaitInLine)
	if err != nil || value == nil || string(value) == claimed {
		return false, err
	}
	return true, t.Delete(key)
}

// A DroppedRange is a record that DropRange wrote.
type DroppedRange struct {
	Span
	value string
}

// DroppedRanges returns the records in t's snapshot.
func DroppedRanges(t Txn) ([]DroppedRange, error) {
	it, err := t.Scan(Span{[]byte(droppedPrefix), []byte(droppedEnd)}, false, Read{})
	if err != nil {
		return nil, err
	}
	defer it.Close()
	var ranges []DroppedRange
	for it.Next() {
		sp, err := parseDroppedRangeKey(it.Key())
		if err != nil {
			return nil, err
		}
		ranges = append(ranges, DroppedRange{sp, string(it.Value())})
	}
	return ranges, it.Err()
}

// Claim takes the range for the collector, if t commits. It reports false if the range
// has been reclaimed since r was read, even if it was dropped again, or is being reclaimed.
func (r DroppedRange) Claim(t Txn) (ok bool, err error) {
	key, value, err := lockDroppedRange(t, r.Span, NoWait)
	if errors.Is(err, ErrLocked) {
		return false, nil
	}
	if err != nil || (string(value) != r.value && string(value) != claimed) {
		return false, err
	}
	return true, t.Put(key, []byte(claimed))
}

// Forget deletes the record of a claimed range whose keys have been removed.
func (r DroppedRange) Forget(t Txn) error {
	key, _, err := lockDroppedRange(t, r.Span, WaitInLine)
	if err != nil {
		return err
	}
	return t.Delete(key)
}

package perfschema

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/percolite/percolite/executor/infoschema"
	"github.com/percolite/percolite/executor/locks"
	"github.com/percolite/percolite/sql/catalog"
	keys "github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/txn"
)

// maxListedLocks bounds the granted locks of data_locks. Those that somebody waits for are listed besides.
const maxListedLocks = 10_000

var lockTables = []table{
	{"data_locks", `ENGINE:32!, ENGINE_LOCK_ID:128!, ENGINE_TRANSACTION_ID:uint, THREAD_ID:uint, EVENT_ID:uint,
		OBJECT_SCHEMA:exact, OBJECT_NAME:exact, PARTITION_NAME:64, SUBPARTITION_NAME:64, INDEX_NAME:64,
		OBJECT_INSTANCE_BEGIN:uint, LOCK_TYPE:32!, LOCK_MODE:32, LOCK_STATUS:32!, LOCK_DATA:8192`, restricted(fillDataLocks)},
	{"data_lock_waits", `ENGINE:32!, REQUESTING_ENGINE_LOCK_ID:128!, REQUESTING_ENGINE_TRANSACTION_ID:uint,
		REQUESTING_THREAD_ID:uint, REQUESTING_EVENT_ID:uint, REQUESTING_OBJECT_INSTANCE_BEGIN:uint,
		BLOCKING_ENGINE_LOCK_ID:128!, BLOCKING_ENGINE_TRANSACTION_ID:uint, BLOCKING_THREAD_ID:uint, BLOCKING_EVENT_ID:uint,
		BLOCKING_OBJECT_INSTANCE_BEGIN:uint`, restricted(fillDataLockWaits)},
	{"metadata_locks", `OBJECT_TYPE:64!, OBJECT_SCHEMA:exact, OBJECT_NAME:exact, COLUMN_NAME:64,
		OBJECT_INSTANCE_BEGIN:uint, LOCK_TYPE:32!, LOCK_DURATION:32, LOCK_STATUS:32!, SOURCE:64, OWNER_THREAD_ID:uint,
		OWNER_EVENT_ID:uint`, restricted(fillMetadataLocks)},
}

// A lock is held or wanted.
type lock struct {
	txn.LockReport
	waiting bool
	// inferred is set if only a wait for it is known, and so not its mode.
	inferred bool
}

func (k lock) id() string {
	return fmt.Sprintf("%d:%d:%016x", k.StartTS, k.Mode, xxhash.Sum64(slices.Concat(k.Key, k.End)))
}

func (k lock) covers(key []byte) bool {
	return bytes.Equal(k.Key, key) || k.End != nil && bytes.Compare(k.Key, key) <= 0 && bytes.Compare(key, k.End) < 0
}

func (k lock) meets(other lock) bool { return k.covers(other.Key) || other.covers(k.Key) }

// mode spells a range as InnoDB does a record with the gap before it.
func (k lock) mode() string {
	return infoschema.Choose(k.Mode == txn.LockShared, "S", "X") + infoschema.Choose(k.End == nil, ",REC_NOT_GAP", "")
}

func wantedBy(wait *txn.WaitReport) lock {
	return lock{waiting: true, LockReport: txn.LockReport{
		OwnerID: wait.WaiterID, StartTS: wait.WaiterStartTS, Mode: wait.Mode, Key: wait.Key, End: wait.End, Name: wait.Name,
	}}
}

// A lockPicture has the locks of a store, and for each wait for a row the two locks that meet.
type lockPicture struct {
	all   []lock
	waits [][2]lock
}

func pictureOf(store txn.Store, limit int) (p lockPicture) {
	byTransaction := map[uint64][]lock{}
	add := func(k lock) {
		p.all = append(p.all, k)
		byTransaction[k.StartTS] = append(byTransaction[k.StartTS], k)
	}
	for _, held := range store.Locks(limit) {
		add(lock{LockReport: held})
	}
	waits, waiters := store.Report().Waits, map[uint64]bool{}
	for _, wait := range waits {
		if !waiters[wait.WaiterID] {
			waiters[wait.WaiterID] = true
			add(wantedBy(&wait))
		}
	}
	for _, wait := range waits {
		if wait.Key == nil {
			continue
		}
		wanted := wantedBy(&wait)
		at := slices.IndexFunc(byTransaction[wait.HolderStartTS], wanted.meets)
		if at < 0 {
			at = len(byTransaction[wait.HolderStartTS])
			add(lock{inferred: true, LockReport: txn.LockReport{
				OwnerID: wait.HolderID, StartTS: wait.HolderStartTS, Key: wait.Key, End: wait.End,
			}})
		}
		p.waits = append(p.waits, [2]lock{wanted, byTransaction[wait.HolderStartTS][at]})
	}
	return p
}

// describeKeys words the key of a lock, or the two ends of its range.
func describeKeys(k lock, schema *catalog.Schema) (d keys.KeyDescription, data string, known bool) {
	if d, known = keys.Describe(k.Key, schema); !known {
		return d, "", false
	}
	data = strings.Join(d.Values, ", ")
	if k.End == nil {
		return d, data, true
	}
	upTo := "supremum pseudo-record"
	if end, known := keys.Describe(k.End, schema); known && end.Index == d.Index && len(end.Values) > 0 {
		upTo = strings.Join(end.Values, ", ")
	}
	return d, infoschema.Choose(data == "", "infimum pseudo-record", data) + " .. " + upTo, true
}

func fillDataLocks(l *lister) error {
	for _, k := range pictureOf(l.System.Sources.Store, maxListedLocks).all {
		if k.Key == nil {
			continue
		}
		cells := []any{"INNODB", k.id(), k.StartTS, k.OwnerID, 11: "RECORD", infoschema.When(!k.inferred, k.mode()),
			infoschema.Choose(k.waiting, "WAITING", "GRANTED"), nil}
		if d, data, known := describeKeys(k, l.Stmt.Tables.Schema()); known {
			cells[5], cells[6], cells[9], cells[14] = d.Table.Database, d.Table.Name, d.Index.Name, validText(data)
		}
		l.Add(cells...)
	}
	return nil
}

func fillDataLockWaits(l *lister) error {
	for _, pair := range pictureOf(l.System.Sources.Store, maxListedLocks).waits {
		wanted, held := pair[0], pair[1]
		l.Add("INNODB", wanted.id(), wanted.StartTS, wanted.OwnerID, nil, nil, held.id(), held.StartTS, held.OwnerID)
	}
	return nil
}

var metadataModes = map[txn.LockMode]string{
	txn.LockShared: "SHARED_READ", txn.LockWrite: "SHARED_WRITE", txn.LockFreeze: "SHARED_NO_WRITE",
	txn.LockExclusive: "EXCLUSIVE",
}

func fillMetadataLocks(l *lister) error {
	for _, k := range pictureOf(l.System.Sources.Store, 0).all {
		if k.Key != nil {
			continue
		}
		kind, database, name := locks.Object(k.Name)
		l.Add([]any{kind, orNull(database), orNull(name), 5: metadataModes[k.Mode], nil,
			infoschema.Choose(k.waiting, "PENDING", "GRANTED"), nil, k.OwnerID}...)
	}
	return nil
}

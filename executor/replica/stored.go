package replica

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/percolite/percolite/executor/replay"
	"github.com/percolite/percolite/sql/binlog"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/gtid"
	"github.com/percolite/percolite/txn"
)

// What a replica stores, beside the GTIDs of package record:
//
//	r c                its Channel, as JSON
//	r p                its Progress, as JSON, which commits with the transactions that it covers
//	r x xid 0 number   an event of an XA transaction that the source has prepared
var (
	channelKey  = []byte{catalog.KeyspaceReplication, 'c'}
	progressKey = []byte{catalog.KeyspaceReplication, 'p'}
	heldPrefix  = []byte{catalog.KeyspaceReplication, 'x'}
)

// A Channel is what the replica has been told. It has a source once Host is set.
type Channel struct {
	Host, User, Password, Bind string
	Port                       uint16
	AutoPosition               bool
	// Heartbeat is nil for half of replica_net_timeout.
	Heartbeat           *time.Duration
	ConnectRetry, Delay time.Duration
	RetryCount          uint64

	TLS, VerifyName, GetPublicKey bool
	CA, Certificate, Key          string
	TLSVersions                   string

	// Filter has the kinds of rule that CHANGE REPLICATION FILTER has set. They replace those of the options.
	Filter replay.Filter
	// Started has the threads that were started, and not stopped by a statement. The next run starts them again.
	Started Threads
}

func newChannel() Channel { return Channel{Port: 3306, ConnectRetry: time.Minute, RetryCount: 10} }

// Threads names the two halves of a replica, which MySQL calls its I/O and SQL threads.
type Threads struct{ Receiver, Applier bool }

// Progress is the end of the last transaction that was applied or passed.
type Progress struct {
	Source binlog.Position
	// At is a place in the relay log of the server Relay.
	Relay gtid.UUID
	At    Place
}

// A Place is an offset in one of the relay log's files.
type Place struct {
	File   int
	Offset int64
}

func (p Place) isBefore(other Place) bool {
	return cmp.Or(cmp.Compare(p.File, other.File), cmp.Compare(p.Offset, other.Offset)) < 0
}

// reaches reports whether p is at or after target. The names of one log's files order as their numbers do.
func reaches(p, target binlog.Position) bool {
	return cmp.Or(cmp.Compare(len(p.File), len(target.File)), cmp.Compare(p.File, target.File),
		cmp.Compare(p.Offset, target.Offset)) >= 0
}

func load(ctx context.Context, store txn.Store) (c Channel, p Progress, err error) {
	c, p.Source.Offset = newChannel(), int64(len(binlog.Magic))
	err = txn.Transact(ctx, store, func(t txn.Txn) error {
		return cmp.Or(get(t, channelKey, &c), get(t, progressKey, &p))
	})
	return c, p, err
}

func get(t txn.Txn, key []byte, record any) error {
	stored, err := t.Get(key, txn.Read{})
	if stored == nil || err != nil {
		return err
	}
	return catalog.DecodeRecord(stored, record)
}

func put(t txn.Txn, key []byte, record any) error {
	stored, err := json.Marshal(record)
	if err == nil {
		err = t.Lock(key, txn.Read{Intent: txn.ForUpdate})
	}
	if err != nil {
		return err
	}
	return t.Put(key, stored)
}

func (p Progress) save(t txn.Txn) error { return put(t, progressKey, p) }

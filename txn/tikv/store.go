// Package tikv implements the transaction interface on a TiKV cluster, which any
// number of servers share. Importing it registers the URL scheme tikv.
//
// Rows are locked, read and committed by client-go's transactions. Everything else
// that servers must agree on is in one record, the board: see board.go.
//
// The package is internal to Percolite and makes no promise to other programs.
package tikv

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tikv/client-go/v2/oracle"
	clientgo "github.com/tikv/client-go/v2/tikv"

	"github.com/percolite/percolite/kv/locktable"
	"github.com/percolite/percolite/txn"
)

// All our keys begin with "pcl/", where TiDB has none.
const (
	boardKey   = "pcl/board"
	dataPrefix = "pcl/d"
)

func storedKey(key []byte) []byte { return append([]byte(dataPrefix), key...) }

func plainKey(stored []byte) []byte { return stored[min(len(stored), len(dataPrefix)):] }

// Timing holds the periods of a cluster, on which all its members must agree.
type Timing struct {
	// Lease is how long a renewal lasts, and Heartbeat the time between renewals.
	Lease, Heartbeat time.Duration
	// SafePointNotice is how long clients may take to learn of a new safe point.
	SafePointNotice time.Duration
}

// DefaultTiming has a lease that outlasts an election in the board's region, which takes TiKV 10 to 20 seconds.
var DefaultTiming = Timing{
	Lease: 30 * time.Second, Heartbeat: 2 * time.Second, SafePointNotice: clientgo.GcSafePointCacheInterval,
}

// A store is one server's membership of a cluster.
type store struct {
	kv     *clientgo.KVStore
	cfg    txn.Config
	timing Timing
	// names holds the named locks of this server's clients, and those that stand in for other servers'.
	names    *locktable.Table
	member   *member
	follower *follower

	lastClient atomic.Uint32

	// mu makes a transaction's start atomic with the raising of floor.
	mu      sync.Mutex
	clients map[ownerID]*client
	// floor is the lowest timestamp at which a transaction may begin to read.
	floor     uint64
	deadlocks []txn.DeadlockReport
}

// Join makes this server a member of the cluster behind kv, which it closes in the end.
func Join(ctx context.Context, kv *clientgo.KVStore, cfg txn.Config, timing Timing) (txn.Store, error) {
	cfg.Logger = cmp.Or(cfg.Logger, slog.New(slog.DiscardHandler))
	cfg.TotalSizeLimit = cmp.Or(cfg.TotalSizeLimit, txn.DefaultTotalSizeLimit)
	cfg.EntrySizeLimit = cmp.Or(cfg.EntrySizeLimit, txn.ClusterEntrySizeLimit)
	cfg.KeySizeLimit = txn.ClusterKeySizeLimit
	kv.SetTiKVClient(diskFullClient{kv.GetTiKVClient()})
	s := &store{kv: kv, cfg: cfg, timing: timing, names: locktable.New(time.Now), clients: map[ownerID]*client{}}
	s.names.Observer = cfg.Observer
	s.member = newMember(s)
	s.follower = newFollower(s)
	if err := s.join(ctx); err != nil {
		return nil, errors.Join(explainAPIVersion(err), kv.Close())
	}
	return s, nil
}

func (s *store) join(ctx context.Context) error {
	if err := s.refuseTiDB(ctx); err != nil {
		return err
	}
	if err := s.member.join(ctx); err != nil {
		return err
	}
	// No client may take a named lock before those of other servers are in the table.
	if err := s.follower.follow(s.member.latest()); err != nil {
		return errors.Join(err, s.member.leave())
	}
	s.member.work.Go(s.member.keep)
	s.member.work.Go(s.follower.run)
	return nil
}

var errUsedByTiDB = errors.New("this TiKV cluster holds TiDB's data; the two cannot share one, since each would " +
	"collect the other's snapshots")

// refuseTiDB looks for TiDB's metadata, which it writes under "m" before anything else.
func (s *store) refuseTiDB(ctx context.Context) error {
	ts, err := s.timestamp(ctx)
	if err != nil {
		return err
	}
	snapshot := s.kv.GetSnapshot(ts)
	snapshot.SetKeyOnly(true)
	it, err := snapshot.Iter([]byte("m"), []byte("n"))
	if err != nil {
		return err
	}
	defer it.Close()
	if it.Valid() {
		return errUsedByTiDB
	}
	return nil
}

// maxBackoff is the milliseconds for which a request to PD is retried, before client-go's weighting.
const maxBackoff = 15000

func (s *store) timestamp(ctx context.Context) (uint64, error) {
	ts, err := s.kv.GetTimestampWithRetry(clientgo.NewBackoffer(ctx, maxBackoff), oracle.GlobalTxnScope)
	if err != nil {
		return 0, cmp.Or(context.Cause(ctx), fmt.Errorf("getting a timestamp from PD: %w", err))
	}
	return ts, nil
}

// leasedTimestamp returns a fresh timestamp at which this server is still a member,
// and so has seen every change of schema before it.
func (s *store) leasedTimestamp(ctx context.Context) (uint64, error) {
	ts, err := s.timestamp(ctx)
	if err != nil {
		return 0, err
	}
	return ts, s.member.cover(ctx, ts)
}

func (s *store) Slots() int { return maxServers }

func (s *store) Self() txn.Member { return s.member.self }

func (s *store) Members() ([]txn.Member, error) {
	b, err := s.member.exchange(nil)
	if err != nil {
		return nil, err
	}
	members := make([]txn.Member, len(b.Seats))
	for i, seat := range b.Seats {
		members[i] = seat.Member
	}
	return members, nil
}

func (s *store) Departures() <-chan struct{} { return s.follower.departures }

// Close returns ErrNoLease if the server was evicted.
func (s *store) Close() error { return errors.Join(s.member.leave(), s.kv.Close()) }

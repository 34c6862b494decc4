package tikv

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pingcap/kvproto/pkg/kvrpcpb"
	clientgo "github.com/tikv/client-go/v2/tikv"
	"github.com/tikv/client-go/v2/tikvrpc"
	"github.com/tikv/client-go/v2/txnkv"
	remotetxn "github.com/tikv/client-go/v2/txnkv/transaction"

	"github.com/percolite/percolite/txn"
)

// To prepare a transaction is to stop Percolator halfway. It needs no server afterwards:
//
//  1. Prewrite every key that it has written or locked. The locks are then durable.
//  2. Write a record, by which any server can find its primary key.
//  3. Give the primary's lock a time to live that never ends. This is the moment at which it is prepared.
//
// To decide it is to commit the primary or roll it back. Whoever meets another of its locks asks the primary, as ever.
// A server that dies before step 3 leaves locks that expire. So the primary is the truth, and a record whose
// primary has been decided is only waiting to be deleted.

const (
	// forever is a century, in milliseconds.
	forever = 100 * 365 * 24 * 3600 * 1000
	// listedKeys is how many locks a decision resolves itself. Any others wait for a reader, a writer or GC.
	listedKeys = 1024
	// requestBackoff bounds the milliseconds for which a request is retried.
	requestBackoff = 40_000
)

// A branchRecord is stored as JSON under the branch's id.
type branchRecord struct {
	id      string
	StartTS uint64
	// Primary and Keys are as TiKV has them.
	Primary []byte
	Keys    [][]byte
	// Used and Written are the named locks that it holds.
	Used, Written [][]byte `json:",omitempty"`
}

func recordKey(id string) []byte { return []byte(txn.PreparedPrefix + id) }

func (c *client) Prepare(ctx context.Context, b txn.Branch) error {
	t := c.txn.Load()
	if t == nil {
		return errEnded
	}
	defer t.Rollback()
	t.state.CompareAndSwap(running, committing)
	if err := t.usable(); err != nil {
		return err
	}
	t.statement.ctx = ctx
	// client-go offers the phases of its commit only through its probe.
	committer := remotetxn.TxnProbe{KVTxn: t.remote}.GetCommitter()
	if committer.IsNil() || !t.pessimistic() {
		return errUnclaimed
	}
	if err := t.handOverWrites(); err != nil {
		return err
	}
	if err := committer.InitKeysAndMutations(); err != nil {
		return translate(err)
	}
	t.prewritten = true
	defer committer.CloseTTLManager()
	record := newBranchRecord(b, committer)
	err := t.prewriteAndRecord(committer, record)
	if err == nil {
		return nil
	}
	if undoErr := c.store.decide(context.WithoutCancel(ctx), record, false); undoErr != nil {
		return errors.Join(txn.ErrUndetermined, err, undoErr)
	}
	committer.Cleanup(context.Background())
	return err
}

var errUnclaimed = errors.New("only a pessimistic transaction that has claimed its branch can be prepared")

func newBranchRecord(b txn.Branch, committer remotetxn.CommitterProbe) *branchRecord {
	keys := committer.GetMutations().GetKeys()
	record := &branchRecord{
		id: b.ID, StartTS: committer.GetStartTS(), Primary: committer.GetPrimaryKey(),
		Keys: keys[:min(len(keys), listedKeys, 1+(1<<20)/longest(keys))],
	}
	for _, l := range b.Names {
		if l.Mode == txn.NameUse {
			record.Used = append(record.Used, []byte(l.Name))
		} else {
			record.Written = append(record.Written, []byte(l.Name))
		}
	}
	return record
}

func longest(keys [][]byte) int {
	return len(slices.MaxFunc(keys, func(a, b []byte) int { return len(a) - len(b) }))
}

func (t *transaction) prewriteAndRecord(committer remotetxn.CommitterProbe, record *branchRecord) error {
	if err := committer.PrewriteAllMutations(context.Background()); err != nil {
		return translate(err)
	}
	if err := t.checkRangesNow(t.keptRanges()); err != nil {
		return err
	}
	encoded, err := json.Marshal(record)
	if err != nil {
		return err
	}
	// This commit is within the server's lease, and so comes before any DDL that has not waited for the server.
	err = txn.Transact(t.statement.ctx, t.store, func(w txn.Txn) error { return w.Put(recordKey(record.id), encoded) })
	if errors.Is(err, txn.ErrUndetermined) {
		return fmt.Errorf("recording the prepared transaction: %s", err.Error()) // it is rolled back either way
	} else if err != nil {
		return err
	}
	refusal, err := t.store.askPrimary(record, tikvrpc.CmdTxnHeartBeat, &kvrpcpb.TxnHeartBeatRequest{
		PrimaryLock: record.Primary, StartVersion: record.StartTS, AdviseLockTtl: forever,
	})
	if refusal != nil {
		return txn.ErrRangeChanged // its locks are gone
	}
	return err
}

// askPrimary sends a request to the region of a branch's primary key, and returns TiKV's refusal if there is one.
func (s *store) askPrimary(record *branchRecord, command tikvrpc.CmdType, request any) (*kvrpcpb.KeyError, error) {
	backoff := clientgo.NewBackofferWithVars(context.Background(), requestBackoff, nil)
	for {
		location, err := s.kv.GetRegionCache().LocateKey(backoff, record.Primary)
		if err != nil {
			return nil, translate(err)
		}
		req := tikvrpc.NewRequest(command, request, kvrpcpb.Context{DiskFullOpt: kvrpcpb.DiskFullOpt_AllowedOnAlmostFull})
		resp, err := s.kv.SendReq(backoff, req, location.Region, clientgo.ReadTimeoutShort)
		if err != nil {
			return nil, translate(err)
		}
		moved, err := resp.GetRegionError()
		if err == nil && moved == nil {
			return resp.Resp.(interface{ GetError() *kvrpcpb.KeyError }).GetError(), nil
		}
		if err == nil {
			err = backoff.Backoff(clientgo.BoRegionMiss(), errors.New(moved.String()))
		}
		if err != nil {
			return nil, translate(err)
		}
	}
}

func (s *store) Decide(ctx context.Context, id string, commit bool) error {
	key := recordKey(id)
	records, err := s.undecided(ctx, txn.Span{Start: key, End: append(slices.Clone(key), 0)}, forever)
	if err != nil {
		return err
	}
	if len(records) == 0 {
		return txn.ErrNoBranch
	}
	return s.decide(ctx, records[0], commit)
}

func (s *store) decide(ctx context.Context, record *branchRecord, commit bool) error {
	primary := [][]byte{record.Primary}
	for {
		var request any = &kvrpcpb.BatchRollbackRequest{StartVersion: record.StartTS, Keys: primary}
		command := tikvrpc.CmdBatchRollback
		if commit {
			ts, err := s.leasedTimestamp(ctx)
			if err != nil {
				return err
			}
			command = tikvrpc.CmdCommit
			request = &kvrpcpb.CommitRequest{StartVersion: record.StartTS, Keys: primary, CommitVersion: ts}
		}
		switch refusal, err := s.askPrimary(record, command, request); {
		case err != nil:
			return errors.Join(txn.ErrUndetermined, err)
		case refusal == nil:
			s.clearAway(context.WithoutCancel(ctx), record)
			return nil
		case refusal.CommitTsExpired == nil: // otherwise a reader has pushed the commit past ts
			return txn.ErrNoBranch
		}
	}
}

// clearAway resolves the locks of a branch that has been decided, and deletes its record.
// What it fails to do is done by whoever comes across them.
func (s *store) clearAway(ctx context.Context, record *branchRecord) {
	locks := make([]*txnkv.Lock, len(record.Keys))
	for i, key := range record.Keys {
		locks[i] = &txnkv.Lock{Key: key, Primary: record.Primary, TxnID: record.StartTS, TTL: 1, TxnSize: listedKeys}
	}
	_, _ = s.kv.GetLockResolver().ResolveLocks(clientgo.NewBackofferWithVars(ctx, requestBackoff, nil), 0, locks)
	_ = txn.Transact(ctx, s, func(t txn.Txn) error {
		var stored branchRecord
		encoded, err := t.GetLocked(recordKey(record.id), txn.Read{Intent: txn.ForUpdate, Constraint: true})
		if err == nil && encoded != nil {
			err = json.Unmarshal(encoded, &stored)
		}
		if err != nil || stored.StartTS != record.StartTS { // the id may be another's by now
			return err
		}
		return t.Delete(recordKey(record.id))
	})
}

// undecided returns the records in a span whose primaries are still locked, with at least some time to live.
func (s *store) undecided(ctx context.Context, sp txn.Span, leastTTL uint64) (open []*branchRecord, err error) {
	records, err := s.branchRecords(ctx, sp)
	if err != nil {
		return nil, err
	}
	for _, record := range records {
		switch status, err := s.kv.GetLockResolver().GetTxnStatus(record.StartTS, 0, record.Primary); {
		case err != nil:
			return nil, translate(err)
		case status.TTL() == 0:
			s.clearAway(ctx, record)
		case status.TTL() >= leastTTL:
			open = append(open, record)
		}
	}
	return open, nil
}

func (s *store) branchRecords(ctx context.Context, sp txn.Span) (records []*branchRecord, err error) {
	err = txn.Transact(ctx, s, func(t txn.Txn) error {
		stored, err := t.Scan(sp, false, txn.Read{})
		if err != nil {
			return err
		}
		defer stored.Close()
		for stored.Next() {
			record := &branchRecord{id: string(stored.Key()[len(txn.PreparedPrefix):])}
			if err := json.Unmarshal(stored.Value(), record); err != nil {
				return fmt.Errorf("reading the record of prepared transaction %q: %w", record.id, err)
			}
			records = append(records, record)
		}
		return stored.Err()
	})
	return records, err
}

func (s *store) PreparedBranches(ctx context.Context) (ids []string, err error) {
	records, err := s.undecided(ctx, txn.PreparedSpan(), forever)
	for _, record := range records {
		ids = append(ids, record.id)
	}
	return ids, err
}

// awaitBranches waits until no branch holds a name against a lock that every server has granted.
// A branch is recorded before its client gives up its own hold, so no new one can come.
func (s *store) awaitBranches(ctx context.Context, l nameLock, until deadline) error {
	isName := func(name []byte) bool { return string(name) == l.name }
	conflicts := func(record *branchRecord) bool {
		return slices.ContainsFunc(record.Written, isName) ||
			l.mode == txn.NameExclusive && slices.ContainsFunc(record.Used, isName)
	}
	for {
		records, err := s.undecided(ctx, txn.PreparedSpan(), 1)
		if err != nil || !slices.ContainsFunc(records, conflicts) {
			return err
		}
		if err := until.check(); err != nil {
			return err
		}
		select {
		case <-time.After(longestPoll):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// belowBranches lowers a safe point to spare the undecided branches, whose locks GC would otherwise roll back.
func (s *store) belowBranches(ctx context.Context, safePoint uint64) (uint64, error) {
	records, err := s.undecided(ctx, txn.PreparedSpan(), 1)
	for _, record := range records {
		safePoint = min(safePoint, record.StartTS)
	}
	return safePoint, err
}

package testcluster_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tikv/client-go/v2/tikvrpc"

	"github.com/percolite/percolite/scripts/testcluster"
	"github.com/percolite/percolite/txn/tikv/mock"
)

// There are enough accounts for an index to be built while others write.
const accounts, total = 1200, "120000"

func openBank(s session) {
	s.do("CREATE TABLE account (id INT PRIMARY KEY, balance INT, moves INT DEFAULT 0, KEY by_balance (balance))",
		"INSERT INTO account (id, balance) SELECT n, 100 FROM "+numbers(accounts))
}

// audit checks the total by the rows and by each index, and then compares the indexes with the rows.
func audit(s session, indexes ...string) {
	s.t.Helper()
	for _, index := range append(indexes, "PRIMARY", "by_balance") {
		s.want("SELECT SUM(balance) FROM account FORCE INDEX ("+index+")", total)
	}
	s.want("ADMIN CHECK TABLE account", "")
}

// tellers make transfers through one server. Any of them may fail, but only as a whole.
type tellers struct {
	stop context.CancelFunc
	work sync.WaitGroup
	made atomic.Int64
}

func startTellers(t *testing.T, server testcluster.Server) *tellers {
	ctx, stop := context.WithCancel(t.Context())
	ts := &tellers{stop: stop}
	for seed, begin := range []string{"BEGIN", "BEGIN", "BEGIN OPTIMISTIC"} {
		s, random := connect(t, server), rand.New(rand.NewPCG(uint64(seed), 0))
		ts.work.Go(func() {
			for ctx.Err() == nil {
				if transfer(s, begin, random) {
					ts.made.Add(1)
				}
			}
		})
	}
	t.Cleanup(ts.finish)
	return ts
}

func transfer(s session, begin string, random *rand.Rand) (made bool) {
	amount := 1 + random.IntN(20)
	for _, statement := range []string{
		begin,
		fmt.Sprintf("UPDATE account SET balance = balance - %d, moves = moves + 1 WHERE id = %d", amount, 1+random.IntN(20)),
		fmt.Sprintf("UPDATE account SET balance = balance + %d, moves = moves + 1 WHERE id = %d", amount,
			1+random.IntN(accounts)),
		"COMMIT",
	} {
		if s.ask(statement) != "" {
			s.ask("ROLLBACK")
			return false
		}
	}
	return true
}

func (ts *tellers) await(t *testing.T, more int64) {
	t.Helper()
	goal := ts.made.Load() + more
	eventually(t, "transfers were made", func() bool { return ts.made.Load() >= goal })
}

func (ts *tellers) finish() {
	ts.stop()
	ts.work.Wait()
}

// isBulkWrite picks out the loading of an index.
func isBulkWrite(req *tikvrpc.Request) bool {
	return req.Type == tikvrpc.CmdPrewrite && len(req.Prewrite().Mutations) > 100
}

func isBoard(key []byte) bool { return string(key) == "pcl/board" }

func TestBankThroughSplitsAnIndexBuildAndAServersDeath(t *testing.T) {
	cluster, a, b := twoSessions(t)
	doomed, survivor := cluster.Servers[0], cluster.Servers[1]
	openBank(a)
	cluster.Shake(100)
	first, second := startTellers(t, doomed), startTellers(t, survivor)
	first.await(t, 20)
	a.do("CREATE INDEX built_by_doomed ON account (moves, balance)")
	second.await(t, 20)
	b.want("SELECT SUM(balance) FROM account", total)

	// The second build is held while both servers change rows that it has copied.
	loading, resume := make(chan struct{}), make(chan struct{})
	noteLoading, shakeSurvivor := sync.OnceFunc(func() { close(loading) }), survivor.Link.Shaker(3, 100)
	survivor.Link.Inject(func(req *tikvrpc.Request) mock.Fault {
		if isBulkWrite(req) {
			noteLoading()
			<-resume
		}
		return shakeSurvivor(req)
	})
	build := b.later("CREATE INDEX built_by_survivor ON account (balance, moves)")
	<-loading
	first.await(t, 20)
	second.await(t, 20)

	// One server dies just after a transfer's primary key is committed, and leaves the other keys locked.
	var dead atomic.Bool
	doomed.Link.Inject(func(req *tikvrpc.Request) mock.Fault {
		switch {
		case dead.Load():
			return mock.Cut
		case req.Type == tikvrpc.CmdCommit && len(req.Commit().Keys) == 1 && !isBoard(req.Commit().Keys[0]):
			dead.Store(true)
			return mock.CutAfterDelivery
		}
		return mock.Deliver
	})
	eventually(t, "the server died", dead.Load)
	first.finish()
	cluster.Advance(mock.Lease)
	close(resume)
	if outcome := <-build; outcome != "" {
		t.Fatalf("the index build ended with %s", outcome)
	}
	second.await(t, 20)
	second.finish()
	audit(b, "built_by_doomed", "built_by_survivor")
	if regions := cluster.Regions(); regions < 5 {
		t.Errorf("there are only %d regions", regions)
	}

	// Back in touch, the server learns that it was evicted, and stops.
	doomed.Link.Inject(func(*tikvrpc.Request) mock.Fault { return mock.Deliver })
	<-doomed.Done()
	audit(b, "built_by_doomed", "built_by_survivor")
}

func TestAnotherServerUndoesADeadServersDDL(t *testing.T) {
	cluster, a, b := twoSessions(t)
	doomed := cluster.Servers[0]
	openBank(a)
	a.do("CREATE TEMPORARY TABLE scratch (id INT)")
	b.do("CREATE TEMPORARY TABLE kept (id INT)", "INSERT INTO kept VALUES (1)")
	var dead atomic.Bool
	doomed.Link.Inject(func(req *tikvrpc.Request) mock.Fault {
		if dead.Load() {
			return mock.Cut
		}
		dead.CompareAndSwap(false, isBulkWrite(req))
		return mock.Deliver
	})
	a.want("CREATE INDEX by_moves ON account (moves, balance)", "error 1105")
	cluster.Advance(mock.Lease)

	eventually(t, "only the live server's scratch range was left", func() bool {
		return countKeys(t, cluster, "ms", "mt") == 1
	})
	b.want("SELECT * FROM kept", "1")
	before := countKeys(t, cluster, "t", "u")
	b.do("UPDATE account SET moves = 1")
	if after := countKeys(t, cluster, "t", "u"); after != before {
		t.Errorf("an update left %d notes for the dead build", after-before)
	}
	b.do("CREATE INDEX by_moves ON account (moves, balance)")
	audit(b, "by_moves")
	doomed.Link.Inject(func(*tikvrpc.Request) mock.Fault { return mock.Deliver })
	<-doomed.Done()
}

package tikv_test

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tikv/client-go/v2/tikvrpc"
	"github.com/tikv/client-go/v2/txnkv/transaction"

	"github.com/percolite/percolite/txn"
	"github.com/percolite/percolite/txn/tikv/mock"
)

func wantError(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func (s server) cutOff() {
	s.link.Inject(func(*tikvrpc.Request) mock.Fault { return mock.Cut })
}

func (s server) reconnect() {
	s.link.Inject(func(*tikvrpc.Request) mock.Fault { return mock.Deliver })
}

func (s server) awaitAlone(t *testing.T) {
	t.Helper()
	eventually(t, "the other server was evicted", func() bool {
		members, err := s.Members()
		return err == nil && len(members) == 1
	})
}

func isDataCommit(req *tikvrpc.Request) bool {
	return req.Type == tikvrpc.CmdCommit && !strings.Contains(string(req.Commit().Keys[0]), "board")
}

func TestALostCommitIsUnknownAndAtomic(t *testing.T) {
	for fault, want := range map[mock.Fault]string{mock.Cut: "old", mock.CutAfterDelivery: "new"} {
		cluster, a, b := twoServers(t)
		put(t, a, "old", "k")
		put(t, a, "old", "m")
		cluster.Split()
		a.link.Inject(func(req *tikvrpc.Request) mock.Fault {
			if isDataCommit(req) {
				a.cutOff()
				return fault
			}
			return mock.Deliver
		})
		wantError(t, write(t, a, "new", "k", "m").Commit(t.Context(), txn.Protocols{}), txn.ErrUndetermined)
		cluster.Advance(mock.Lease)
		if k, m := get(t, b, "k"), get(t, b, "m"); k != want || m != want {
			t.Errorf("after fault %d the keys are %q and %q, want both %q", fault, k, m, want)
		}
	}
}

// The transaction has its lock in time, but gets its commit timestamp after the eviction.
func TestAnEvictedServerCannotCommit(t *testing.T) {
	cluster, a, b := twoServers(t)
	tx := write(t, a, "late", "k")
	prewritten, resume := make(chan struct{}), make(chan struct{})
	a.link.Inject(func(req *tikvrpc.Request) mock.Fault {
		if req.Type != tikvrpc.CmdPrewrite || req.Prewrite().StartVersion != tx.StartTS() {
			return mock.Cut
		}
		close(prewritten)
		<-resume
		return mock.Deliver
	})
	outcome := make(chan error)
	go func() { outcome <- tx.Commit(t.Context(), txn.Protocols{OnePhase: true, Async: true}) }()
	<-prewritten
	cluster.Advance(mock.Lease)
	b.awaitAlone(t)
	a.reconnect()
	close(resume)

	wantError(t, <-outcome, txn.ErrNoLease)
	<-a.Failed()
	_, err := connect(t, a, 2).Begin(t.Context(), txn.Options{})
	wantError(t, err, txn.ErrNoLease)
	if got := get(t, b, "k"); got != "" {
		t.Errorf("the key has the value %q", got)
	}
}

func TestAFirstLocksTimeToLiveAllowsForTheTransactionsAge(t *testing.T) {
	const age = 50 * time.Millisecond
	_, a, _ := twoServers(t)
	var ttl atomic.Uint64
	a.link.Inject(func(req *tikvrpc.Request) mock.Fault {
		if req.Type == tikvrpc.CmdPessimisticLock {
			ttl.Store(req.PessimisticLock().LockTtl)
		}
		return mock.Deliver
	})
	tx := begin(t, a, txn.Options{})
	time.Sleep(age) // client-go takes no clock
	_, err := tx.GetLocked([]byte("k"), forUpdate)
	must(t, err)
	if least := transaction.ManagedLockTTL + uint64(age.Milliseconds()); ttl.Load() < least {
		t.Errorf("the lock lives until %d ms after the start, want at least %d", ttl.Load(), least)
	}
}

func TestAnOptimisticCommitOutlastsAHolderThatRollsBack(t *testing.T) {
	_, a, b := twoServers(t)
	var woken atomic.Bool
	a.link.Inject(func(req *tikvrpc.Request) mock.Fault {
		if req.Type == tikvrpc.CmdPessimisticLock && !woken.Swap(true) {
			return mock.HolderRolledBack
		}
		return mock.Deliver
	})
	tx := begin(t, a, txn.Options{Optimistic: true})
	must(t, tx.Put([]byte("k"), []byte("1")))
	must(t, tx.Commit(t.Context(), txn.Protocols{}))
	if got := get(t, b, "k"); got != "1" {
		t.Errorf("got %q", got)
	}
}

func TestALeaseThatRanOutIsRenewedIfNobodyEvictedIt(t *testing.T) {
	cluster := newMock(t)
	store := join(t, cluster.NewLink().URL())
	cluster.Advance(mock.Lease)
	put(t, store, "1", "k")
	if got := get(t, store, "k"); got != "1" {
		t.Errorf("got %q", got)
	}
}

func TestTheLocksOfADeadServerAreFreed(t *testing.T) {
	cluster, a, b := twoServers(t)
	must(t, connect(t, a, 1).LockName(t.Context(), "held", txn.NameExclusive, 0))
	must(t, connect(t, a, 2).LockName(t.Context(), "used", txn.NameUse, 0))
	write(t, a, "never", "k")
	a.cutOff()
	cluster.Advance(mock.Lease)

	client := connect(t, b, 3)
	must(t, client.LockName(t.Context(), "held", txn.NameUse, patience))
	must(t, client.LockName(t.Context(), "used", txn.NameExclusive, 0))
	put(t, b, "1", "k")
	<-b.Departures()
}

func TestACycleThroughTheTablesOfTwoServersEnds(t *testing.T) {
	_, a, b := twoServers(t)
	// Each user holds one name and wants the other, behind a client that waits to own it.
	users := []txn.Client{connect(t, a, 1), connect(t, b, 2)}
	owners := []txn.Client{connect(t, a, 3), connect(t, b, 4)}
	names := []string{"m", "n"}
	outcomes := make(chan error)
	lockAndClose := func(client txn.Client, name string, mode txn.NameMode) {
		err := client.LockName(t.Context(), name, mode, patience)
		client.Close()
		outcomes <- err
	}
	for i, user := range users {
		must(t, user.LockName(t.Context(), names[i], txn.NameUse, 0))
		go lockAndClose(owners[i], names[i], txn.NameExclusive)
	}
	for i, other := range []server{b, a} {
		probe := connect(t, other, 5)
		eventually(t, "the other server kept new users out", func() bool {
			defer probe.UnlockName(names[i], txn.NameUse)
			return probe.LockName(t.Context(), names[i], txn.NameUse, 0) != nil
		})
	}
	for i, user := range users {
		go lockAndClose(user, names[1-i], txn.NameUse)
	}
	victims := 0
	for range 4 {
		if err := <-outcomes; err != nil {
			wantError(t, err, txn.ErrDeadlock)
			victims++
		}
	}
	if victims != 1 {
		t.Errorf("%d victims, want 1", victims)
	}
}

func TestEveryServerLoadsAChange(t *testing.T) {
	cluster, a, b := twoServers(t)
	var copyOnB atomic.Value
	must(t, a.Follow(t.Context(), "subject", func(context.Context) error { return nil }))
	must(t, b.Follow(t.Context(), "subject", func(ctx context.Context) error {
		client := b.Connect(0)
		defer client.Close()
		tx, err := client.Begin(ctx, txn.Options{})
		if err != nil {
			return err
		}
		value, err := tx.Get([]byte("k"), txn.Read{})
		copyOnB.Store(string(value))
		return err
	}))
	must(t, a.Change(t.Context(), "subject", func() error {
		put(t, a, "1", "k")
		return nil
	}))
	if got := copyOnB.Load(); got != "1" {
		t.Fatalf("the other server has %q once the change has returned", got)
	}
	must(t, a.Change(t.Context(), "subject", func() error {
		put(t, a, "2", "k")
		a.cutOff()
		return nil
	}))
	cluster.Advance(mock.Lease)
	eventually(t, "the change of a server that died was loaded", func() bool { return copyOnB.Load() == "2" })
}

func TestOneServerCollectsAndSparesAllSnapshots(t *testing.T) {
	cluster, a, b := twoServers(t)
	put(t, a, "1", "k")
	wantError(t, b.RaiseSafePoint(t.Context(), 0, time.Hour), txn.ErrNotCollector)

	reader := begin(t, b, txn.Options{})
	cluster.Advance(time.Second)
	must(t, a.RaiseSafePoint(t.Context(), 0, time.Hour))
	if got := b.LastCollection(); got.SafePoint != reader.StartTS() || got.Holder.StartTS != reader.StartTS() {
		t.Fatalf("got %+v, want the safe point held at %d", got, reader.StartTS())
	}
	_, err := reader.Get([]byte("k"), txn.Read{})
	must(t, err)
	_, err = connect(t, b, 2).Begin(t.Context(), txn.Options{AsOf: reader.StartTS() - 1})
	wantError(t, err, txn.ErrSnapshotTooOld)

	must(t, a.RaiseSafePoint(t.Context(), 0, 0))
	_, err = reader.Get([]byte("k"), txn.Read{})
	wantError(t, err, txn.ErrSnapshotTooOld)

	a.cutOff()
	cluster.Advance(mock.Lease)
	b.awaitAlone(t)
	must(t, b.RaiseSafePoint(t.Context(), 0, time.Hour))
	must(t, b.RemoveSpans(t.Context(), []txn.Span{{Start: []byte("k"), End: []byte("l")}}))
	if got := get(t, b, "k"); got != "" {
		t.Errorf("a removed key has the value %q", got)
	}
}

func TestAClusterThatTiDBUsesIsRefused(t *testing.T) {
	link := newMock(t).NewLink()
	kv, err := link.Dial()
	must(t, err)
	tx, err := kv.Begin()
	must(t, err)
	must(t, tx.Set([]byte("mBootstrapKey"), []byte("1")))
	must(t, errors.Join(tx.Commit(t.Context()), kv.Close()))
	if _, err := txn.OpenCluster(t.Context(), link.URL(), txn.Config{}); err == nil ||
		!strings.Contains(err.Error(), "TiDB") {
		t.Errorf("got %v", err)
	}
}

func TestRegionErrorsAreCounted(t *testing.T) {
	cluster, a, _ := twoServers(t)
	before := a.RegionErrors()["epoch_not_match"]
	put(t, a, "1", "k")
	cluster.Split()
	get(t, a, "k")
	if after := a.RegionErrors()["epoch_not_match"]; after <= before {
		t.Errorf("the count went from %d to %d", before, after)
	}
}

func TestBadLocationsAreRefusedBeforeConnecting(t *testing.T) {
	for location, want := range map[string]string{
		"127.0.0.1:2379":                                    "must be a URL",
		"etcd://127.0.0.1:2379":                             "knows no store",
		"tikv://":                                           "not the host and port",
		"tikv://localhost,127.0.0.1:2379":                   `"localhost" is not the host and port`,
		"tikv://127.0.0.1:2379/db":                          "no path",
		"tikv://127.0.0.1:2379?tls=on":                      `not "tls"`,
		"tikv://127.0.0.1:2379?cert=c&key=k":                "the cluster's CA",
		"tikv://127.0.0.1:2379?ca=a":                        "a certificate",
		"tikv://127.0.0.1:2379?ca=missing.pem&cert=c&key=k": "missing.pem",
	} {
		if _, err := txn.OpenCluster(t.Context(), location, txn.Config{}); err == nil ||
			!strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", location, err, want)
		}
	}
}

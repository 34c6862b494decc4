package tikv_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	clientgo "github.com/tikv/client-go/v2/tikv"
	"github.com/tikv/client-go/v2/tikvrpc"

	"github.com/percolite/percolite/txn"
	"github.com/percolite/percolite/txn/tikv"
	"github.com/percolite/percolite/txn/tikv/mock"
)

// joinWith is join with a timing of the test's choice. It also returns the server's client.
func joinWith(t *testing.T, link *mock.Link, timing tikv.Timing) (txn.Store, *clientgo.KVStore) {
	kv, err := link.Dial()
	must(t, err)
	store, err := tikv.Join(t.Context(), kv, txn.Config{}, timing)
	must(t, err)
	t.Cleanup(func() { _ = store.Close() })
	return store, kv
}

func TestALeaseIsRenewedOnABusyOrFullStore(t *testing.T) {
	for name, fault := range map[string]func(*tikvrpc.Request) mock.Fault{"busy": mock.Busy, "full": mock.NearlyFull} {
		cluster := newMock(t)
		link := cluster.NewLink()
		store := join(t, link.URL())
		put(t, store, "1", "k")
		var refused atomic.Int64
		link.Inject(func(req *tikvrpc.Request) mock.Fault {
			outcome := fault(req)
			if outcome != mock.Deliver {
				refused.Add(1)
			}
			return outcome
		})
		cluster.Advance(mock.Lease)
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		_, err := connect(t, store, 1).Begin(ctx, txn.Options{})
		cancel()
		if err != nil || refused.Load() > 0 {
			t.Errorf("on a %s store a transaction began with %v, after %d refusals", name, err, refused.Load())
		}
	}
}

func TestALeaseOutlastsAnElectionInTheBoardsRegion(t *testing.T) {
	const longestElection = 20 * time.Second
	cluster := newMock(t)
	link := cluster.NewLink()
	store, _ := joinWith(t, link, tikv.DefaultTiming)
	put(t, store, "1", "k")
	link.Inject(func(req *tikvrpc.Request) mock.Fault {
		if req.Type == tikvrpc.CmdGet && strings.Contains(string(req.Get().Key), "board") {
			return mock.Cut
		}
		return mock.Deliver
	})
	cluster.Advance(tikv.DefaultTiming.Heartbeat + longestElection)
	put(t, store, "2", "k")
	if got := get(t, store, "k"); got != "2" {
		t.Errorf("got %q", got)
	}
}

// TiKV forgets a wait between two attempts at its lock. A cycle that closes just then is found by the next attempt.
func TestADeadlockThatClosesBetweenTwoAttemptsHasOneVictim(t *testing.T) {
	_, a, b := twoServers(t)
	older, closer := write(t, a, "a", "k"), write(t, b, "b", "l")
	resume := make(chan struct{})
	a.link.Inject(func(req *tikvrpc.Request) mock.Fault {
		if req.Type == tikvrpc.CmdPessimisticLock {
			<-resume
		}
		return mock.Deliver
	})
	outcomes := make(chan error)
	for key, tx := range map[string]txn.Txn{"l": older, "k": closer} {
		go func() {
			_, err := tx.GetLocked([]byte(key), forUpdate)
			tx.Rollback()
			outcomes <- err
		}()
	}
	eventually(t, "the second transaction waited", func() bool { return len(b.Report().Waits) > 0 })
	close(resume)
	first, second := <-outcomes, <-outcomes
	if (first == nil) == (second == nil) || !errors.Is(errors.Join(first, second), txn.ErrDeadlock) {
		t.Errorf("got %v and %v", first, second)
	}
}

func TestASizeReadsFewValues(t *testing.T) {
	const rows, rowSize = 128, 10_000
	_, a, _ := twoServers(t)
	keys := make([]string, rows)
	for i := range keys {
		keys[i] = fmt.Sprint("k", i)
	}
	put(t, a, strings.Repeat("x", rowSize), keys...)
	var values atomic.Int64
	a.link.Inject(func(req *tikvrpc.Request) mock.Fault {
		if req.Type == tikvrpc.CmdScan && !req.Scan().KeyOnly {
			values.Add(int64(req.Scan().Limit))
		} else if req.Type == tikvrpc.CmdBatchGet {
			values.Add(int64(len(req.BatchGet().Keys)))
		}
		return mock.Deliver
	})
	size, err := a.ApproximateSize(txn.Span{Start: []byte("k"), End: []byte("l")})
	if err != nil || size/rowSize != rows || values.Load() > rows/8 {
		t.Errorf("got %d and %v, from %d values", size, err, values.Load())
	}
}

func TestAKeyPastTiKVsLimitFailsOnlyItsWrite(t *testing.T) {
	_, a, b := twoServers(t)
	longest := strings.Repeat("k", txn.ClusterKeySizeLimit)
	tx := write(t, a, "1", longest)
	wantError(t, tx.Put([]byte(longest+"k"), []byte("1")), txn.ErrKeyTooLong)
	_, err := tx.GetLocked([]byte(longest+longest), forUpdate)
	wantError(t, err, txn.ErrKeyTooLong)
	must(t, tx.Commit(t.Context(), txn.Protocols{}))
	if got := get(t, b, longest); got != "1" {
		t.Errorf("got %q", got)
	}
}

func TestAnotherAPIVersionIsExplained(t *testing.T) {
	link := newMock(t).NewLink()
	link.Inject(mock.WrongAPIVersion)
	_, err := txn.OpenCluster(t.Context(), link.URL(), txn.Config{})
	if err == nil || !strings.Contains(err.Error(), "api-version 1") {
		t.Errorf("got %v", err)
	}
}

func TestThePublishedSafePointNeverFalls(t *testing.T) {
	store, kv := joinWith(t, newMock(t).NewLink(), tikv.Timing{Lease: time.Hour, Heartbeat: time.Second})
	must(t, store.RaiseSafePoint(t.Context(), time.Hour, time.Hour))
	first := store.LastCollection().SafePoint
	published := func() string {
		text, err := kv.GetSafePointKV().Get(clientgo.GcSavedSafePoint)
		must(t, err)
		return text
	}
	if got := published(); got != strconv.FormatUint(first, 10) {
		t.Errorf("published %s, want %d", got, first)
	}
	const halfAnHour = 1_800_000 << 18
	higher := strconv.FormatUint(first+halfAnHour, 10)
	must(t, kv.GetSafePointKV().Put(clientgo.GcSavedSafePoint, higher))
	must(t, store.RaiseSafePoint(t.Context(), time.Hour, time.Hour))
	if got := published(); got != higher {
		t.Errorf("published %s over %s", got, higher)
	}
}

// This is why SQL must never write a key that another transaction could lock, unless it holds a lock that settles it.
func TestAPrewriteOfAnUnlockedKeyRollsBackItsHolder(t *testing.T) {
	_, a, b := twoServers(t)
	holder, writer := write(t, a, "held", "k"), write(t, b, "1", "other")
	must(t, writer.Put([]byte("k"), []byte("unlocked")))
	must(t, writer.Commit(t.Context(), txn.Protocols{}))
	if err := holder.Commit(t.Context(), txn.Protocols{}); err == nil || get(t, a, "k") != "unlocked" {
		t.Errorf("the holder's commit gave %v", err)
	}
}

func TestEtcdsClientStaysOffStandardError(t *testing.T) {
	tikv.LogTo(nil)
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer func() { must(t, silent.Close()) }()
	log, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
	must(t, err)
	stderr := os.Stderr
	os.Stderr = log
	etcd, err := clientgo.NewEtcdSafePointKV([]string{silent.Addr().String()}, nil)
	os.Stderr = stderr
	must(t, err)
	must(t, etcd.Close())
	if _, err := etcd.Get("key"); err == nil {
		t.Error("a closed client answered")
	}
	must(t, log.Close())
	if text, _ := os.ReadFile(log.Name()); len(text) > 0 {
		t.Errorf("it logged %s", text)
	}
}

func TestAStalledScanCanBeInterrupted(t *testing.T) {
	_, a, _ := twoServers(t)
	ctx, interrupt := context.WithCancelCause(t.Context())
	a.link.Inject(func(req *tikvrpc.Request) mock.Fault {
		if req.Type != tikvrpc.CmdScan {
			return mock.Deliver
		}
		interrupt(errInterrupted)
		<-t.Context().Done()
		return mock.Cut
	})
	tx := begin(t, a, txn.Options{})
	tx.BeginStatement(ctx, patience)
	it, err := tx.Scan(txn.Span{Start: []byte("a"), End: []byte("z")}, false, txn.Read{})
	must(t, err)
	defer it.Close()
	it.Next()
	wantError(t, it.Err(), errInterrupted)
}

func TestAReaderThatLostItsLockIsTold(t *testing.T) {
	cluster, a, b := twoServers(t)
	put(t, a, "old", "k")
	reader := begin(t, a, txn.Options{})
	_, err := reader.GetLocked([]byte("k"), forUpdate)
	must(t, err)
	cluster.Advance(time.Minute) // past the life of a lock
	put(t, b, "new", "k")
	wantError(t, reader.Commit(t.Context(), txn.Protocols{}), txn.ErrRangeChanged)
}

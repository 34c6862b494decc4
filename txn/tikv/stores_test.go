package tikv_test

import (
	"os"
	"testing"
	"time"

	"github.com/percolite/percolite/txn"
	"github.com/percolite/percolite/txn/tikv/mock"
)

// realCluster names the variable that holds the PD addresses of a cluster for tests to write to.
const realCluster = "PERCOLITE_TEST_PD"

// patience bounds every wait for something that must happen.
const patience = time.Minute

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("it never came about that %s", what)
		}
	}
}

func newMock(t testing.TB) *mock.Cluster {
	cluster, err := mock.New()
	must(t, err)
	t.Cleanup(func() { must(t, cluster.Close()) })
	return cluster
}

// join opens a store until the test ends, unless the test has cut it off by then.
func join(t testing.TB, url string) txn.Store {
	store, err := txn.OpenCluster(t.Context(), url, txn.Config{})
	must(t, err)
	t.Cleanup(func() { _ = store.Close() })
	return store
}

// A server is a member of a mock cluster.
type server struct {
	txn.Store
	link *mock.Link
}

func twoServers(t testing.TB) (cluster *mock.Cluster, a, b server) {
	cluster = newMock(t)
	first, second := cluster.NewLink(), cluster.NewLink()
	return cluster, server{join(t, first.URL()), first}, server{join(t, second.URL()), second}
}

// eachStore runs a test on the embedded store, on two servers of a mock cluster
// whose regions split and whose requests fail, and on two of a real one.
func eachStore(t *testing.T, test func(t *testing.T, servers []txn.Store)) {
	t.Run("embedded", func(t *testing.T) {
		store, err := txn.Open(txn.Config{InMemory: true})
		must(t, err)
		t.Cleanup(func() { must(t, store.Close()) })
		test(t, []txn.Store{store, store})
	})
	t.Run("mock", func(t *testing.T) {
		_, a, b := twoServers(t)
		a.link.Shake(1, 20)
		b.link.Shake(2, 20)
		test(t, []txn.Store{a, b})
	})
	t.Run("real", func(t *testing.T) {
		addresses := os.Getenv(realCluster)
		if addresses == "" {
			t.Skipf("%s is not set", realCluster)
		}
		test(t, []txn.Store{join(t, "tikv://"+addresses), join(t, "tikv://"+addresses)})
	})
}

func connect(t testing.TB, store txn.Store, id uint64) txn.Client {
	client := store.Connect(id)
	t.Cleanup(client.Close)
	return client
}

func begin(t testing.TB, store txn.Store, opts txn.Options) txn.Txn {
	t.Helper()
	tx, err := connect(t, store, 1).Begin(t.Context(), opts)
	must(t, err)
	tx.BeginStatement(t.Context(), patience)
	return tx
}

var forUpdate = txn.Read{Intent: txn.ForUpdate}

// write locks keys and sets them all to value, without committing.
func write(t testing.TB, store txn.Store, value string, keys ...string) txn.Txn {
	t.Helper()
	tx := begin(t, store, txn.Options{})
	for _, key := range keys {
		_, err := tx.GetLocked([]byte(key), forUpdate)
		must(t, err)
		must(t, tx.Put([]byte(key), []byte(value)))
	}
	return tx
}

func put(t testing.TB, store txn.Store, value string, keys ...string) {
	t.Helper()
	must(t, write(t, store, value, keys...).Commit(t.Context(), txn.Protocols{}))
}

func get(t testing.TB, store txn.Store, key string) string {
	t.Helper()
	tx := begin(t, store, txn.Options{})
	defer tx.Rollback()
	value, err := tx.Get([]byte(key), txn.Read{})
	must(t, err)
	return string(value)
}

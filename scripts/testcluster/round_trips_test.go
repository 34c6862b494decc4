package testcluster_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tikv/client-go/v2/tikvrpc"

	"github.com/percolite/percolite/txn/tikv/mock"
)

// TestRoundTrips checks the table in docs/cluster.md. The requests are the reads and
// locks: what the mock does with a prewrite is not what TiKV would.
func TestRoundTrips(t *testing.T) {
	server := start(t, "0").Servers[0]
	s := connect(t, server)
	s.do("CREATE TABLE t (id INT PRIMARY KEY, u INT UNIQUE, k INT, v INT, KEY (k))",
		"CREATE TABLE line (id INT PRIMARY KEY, owner INT, v INT, KEY (owner))",
		"INSERT INTO line SELECT n, n DIV 2, 0 FROM "+numbers(1000),
		"CREATE TABLE child (id INT PRIMARY KEY, parent INT, FOREIGN KEY (parent) REFERENCES t (id))",
		"INSERT INTO t SELECT n, n, n DIV 100, 0 FROM "+numbers(1000), "ANALYZE TABLE t, line, child")

	var mu sync.Mutex
	var requests []string
	// A poll of the board is held for the length of each count, to keep its timestamps out.
	polls := make(chan chan struct{})
	server.Link.Inject(func(req *tikvrpc.Request) mock.Fault {
		if req.Type == tikvrpc.CmdGet && isBoard(req.Get().Key) {
			resume := make(chan struct{})
			select {
			case polls <- resume:
				<-resume
			default:
			}
		} else if slices.Contains([]tikvrpc.CmdType{tikvrpc.CmdGet, tikvrpc.CmdBatchGet, tikvrpc.CmdScan,
			tikvrpc.CmdPessimisticLock}, req.Type) {
			mu.Lock()
			defer mu.Unlock()
			requests = append(requests, req.Type.String())
		}
		return mock.Deliver
	})
	measure := func(statements string) string {
		defer close(<-polls)
		mu.Lock()
		requests = nil
		mu.Unlock()
		before := server.Link.Timestamps()
		s.do(strings.Split(statements, "; ")...)
		mu.Lock()
		defer mu.Unlock()
		return strings.Join(append([]string{fmt.Sprint(server.Link.Timestamps() - before)}, requests...), " ")
	}

	hundred := func(format string) string {
		var items []string
		for i := 1; i <= 100; i++ {
			items = append(items, fmt.Sprintf(format, i))
		}
		return strings.Join(items, ", ")
	}
	freshID := 10000 // stands for @
	// The number counts timestamps. A commit on the mock takes two, one more than on TiKV.
	for _, c := range []struct{ statements, want string }{
		{"SELECT * FROM t WHERE id = 1", "1 Get"},
		{"SELECT * FROM t WHERE u = 1", "1 Get Get"},
		{"SELECT * FROM t WHERE id IN (" + hundred("%d") + ")", "1 BatchGet"},
		{"SELECT * FROM t WHERE id <= 100", "1 Scan"},
		{"SELECT * FROM t FORCE INDEX (k) WHERE k = 1", "1 Scan BatchGet"},
		{"SELECT y.v FROM t x STRAIGHT_JOIN line y ON y.id = x.u WHERE x.id IN (1, 2, 3, 4, 5, 6, 7, 8, 9, 10)",
			"1 BatchGet BatchGet"},
		{"SELECT y.v FROM t x STRAIGHT_JOIN line y ON y.owner = x.u WHERE x.id IN (1, 2, 3)",
			"1 BatchGet Scan Scan Scan BatchGet"},
		{"INSERT INTO t VALUES (@, @, 0, 0)", "3 PessimisticLock"},
		{"INSERT INTO t VALUES " + hundred("(@ + %d, @ + %[1]d, 0, 0)"), "3 PessimisticLock"},
		{"INSERT INTO child VALUES " + hundred("(@ + %d, %[1]d)"), "3 PessimisticLock"},
		{"INSERT INTO t VALUES " + hundred("(%d, %[1]d, 0, 0)") + " ON DUPLICATE KEY UPDATE v = v + 1", "3 PessimisticLock"},
		{"UPDATE t SET v = v + 1 WHERE id = 1", "3 PessimisticLock"},
		{"UPDATE t SET v = v + 1 WHERE id <= 100", "2 Scan PessimisticLock Scan Scan"},
		{"UPDATE t SET v = v + 1 WHERE id IN (" + hundred("%d") + ")", "3 BatchGet PessimisticLock"},
		{"UPDATE t FORCE INDEX (k) SET v = v + 1 WHERE k = 1", "2 Scan BatchGet PessimisticLock Scan Scan"},
		{"BEGIN; SELECT v FROM t WHERE id = 1; UPDATE t SET v = v + 1 WHERE id = 2; COMMIT", "4 Get PessimisticLock"},
		{"BEGIN OPTIMISTIC; SELECT v FROM t WHERE id = 1; UPDATE t SET v = v + 1 WHERE id = 2; COMMIT",
			"3 Get Get PessimisticLock"},
	} {
		// Background work can only add to a count, so one exact count in several settles it. The first few warm the
		// plan cache.
		var got string
		for attempt := 0; attempt < 3 || attempt < 10 && got != c.want; attempt++ {
			freshID += 1000
			got = measure(strings.ReplaceAll(c.statements, "@", fmt.Sprint(freshID)))
		}
		if got != c.want {
			t.Errorf("%.70s: got %.200s, want %s", c.statements, got, c.want)
		}
	}
}

package offline

import (
	"database/sql"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tikv/client-go/v2/tikvrpc"

	"github.com/percolite/percolite"
	"github.com/percolite/percolite/txn"
	"github.com/percolite/percolite/txn/tikv/mock"
)

const shop = `
	CREATE DATABASE shop; USE shop;
	CREATE TABLE customer (id INT PRIMARY KEY AUTO_INCREMENT, name VARCHAR(20) UNIQUE, joined DATETIME(3), notes JSON);
	CREATE TABLE item (customer INT, price DECIMAL(8,2), picture BLOB, FOREIGN KEY (customer) REFERENCES customer (id));
	CREATE VIEW spending AS SELECT customer, SUM(price) AS total FROM item GROUP BY customer;
	INSERT INTO customer (name, joined, notes)
VALUES ('Zoë', '2020-01-02 03:04:05.678', '{"a": [1]}'), ('b', NULL, NULL), ('c', NULL, '1');
	DELETE FROM customer WHERE name = 'c';
	INSERT INTO item WITH RECURSIVE d (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM d WHERE n < 900)
		SELECT 1 + n % 2, n / 7, REPEAT(UNHEX(MD5(n)), 250) FROM d;
	CREATE TABLE mistake (id INT); INSERT INTO mistake VALUES (5); DROP TABLE mistake;
	CREATE USER clerk IDENTIFIED BY 'secret'; GRANT SELECT ON shop.* TO clerk;
	SET GLOBAL max_connections = 77`

var dumpQueries = []string{
	"SHOW DATABASES", "SHOW FULL TABLES FROM shop", "SHOW CREATE TABLE shop.customer", "SHOW CREATE TABLE shop.item",
	"SHOW CREATE VIEW shop.spending", "SELECT * FROM shop.customer", "SELECT * FROM shop.item",
	"SELECT * FROM shop.spending ORDER BY 1",
	"SHOW CREATE USER clerk", "SHOW GRANTS FOR clerk", "SELECT @@global.max_connections",
	"CHECK TABLE shop.customer, shop.item",
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// dump starts a server, and returns its answers to queries.
// dump serves the cluster at url or, if that is empty, cfg.Dir.
func dump(t *testing.T, url string, cfg percolite.Config, queries ...string) string {
	t.Helper()
	start := percolite.Start
	if url != "" {
		start = func(cfg percolite.Config) (*percolite.Server, error) { return percolite.StartOnCluster(url, cfg) }
	}
	server, err := start(cfg)
	succeed(t, err)
	defer func() { succeed(t, server.Close()) }()
	var out strings.Builder
	for _, query := range queries {
		rows, err := server.DB().QueryContext(t.Context(), query)
		succeed(t, err)
		columns, err := rows.Columns()
		succeed(t, err)
		for rows.Next() {
			fields := make([]any, len(columns))
			for i := range fields {
				fields[i] = new(sql.NullString)
			}
			succeed(t, rows.Scan(fields...))
			for _, field := range fields {
				fmt.Fprint(&out, *field.(*sql.NullString))
			}
		}
		succeed(t, rows.Err())
	}
	return out.String()
}

func shopAndCluster(t *testing.T) (dir string, cluster *mock.Cluster) {
	dir = t.TempDir()
	dump(t, "", percolite.Config{Dir: dir, InitSQL: shop})
	cluster, err := mock.New()
	succeed(t, err)
	t.Cleanup(func() { succeed(t, cluster.Close()) })
	return dir, cluster
}

func wantSameDump(t *testing.T, dir string, cluster *mock.Cluster) {
	t.Helper()
	want := dump(t, "", percolite.Config{Dir: dir}, dumpQueries...)
	if got := dump(t, cluster.NewLink().URL(), percolite.Config{}, dumpQueries...); got != want {
		t.Fatalf("the cluster's dump has %d bytes and the source's %d:\n%.1500s\n%.1500s", len(got), len(want), got, want)
	}
}

func TestAMigratedStoreDumpsTheSame(t *testing.T) {
	dir, cluster := shopAndCluster(t)
	link := cluster.NewLink()
	link.Shake(1, 20)
	succeed(t, Migrate(t.Context(), dir, link.URL(), txn.ClusterEntrySizeLimit, io.Discard, nil))
	wantSameDump(t, dir, cluster)

	got := dump(t, link.URL(),
		percolite.Config{InitSQL: "USE shop; FLASHBACK TABLE mistake; INSERT INTO customer VALUES ()"},
		"SELECT MAX(id), (SELECT id FROM shop.mistake) FROM shop.customer")
	if want := "{4 true}{5 true}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if err := Migrate(t.Context(), dir, link.URL(), txn.ClusterEntrySizeLimit, io.Discard, nil); err == nil ||
		!strings.Contains(err.Error(), "not empty") {
		t.Errorf("a second migration ended with %v", err)
	}
}

func TestMigrationResumes(t *testing.T) {
	for name, meanwhile := range map[string]string{
		"from where it was":        "",
		"after the source changed": "USE shop; DELETE FROM item LIMIT 3; UPDATE customer SET name = 'x' WHERE id = 2",
	} {
		t.Run(name, func(t *testing.T) {
			dir, cluster := shopAndCluster(t)
			var written atomic.Int64
			link := cluster.NewLink()
			link.Inject(func(req *tikvrpc.Request) mock.Fault {
				if req.Type == tikvrpc.CmdPrewrite {
					written.Add(int64(req.Prewrite().Size()))
				}
				if written.Load() > 2500<<10 {
					return mock.Cut
				}
				return mock.Deliver
			})
			if err := Migrate(t.Context(), dir, link.URL(), txn.ClusterEntrySizeLimit, io.Discard, nil); err == nil {
				t.Fatal("the migration outlived its network")
			}
			cluster.Advance(mock.Lease)
			if _, err := percolite.StartOnCluster(cluster.NewLink().URL(), percolite.Config{}); !errors.Is(err,
				txn.ErrCopyUnfinished) {
				t.Fatalf("a server on half a copy started with %v", err)
			}

			dump(t, "", percolite.Config{Dir: dir, InitSQL: meanwhile})
			var progress strings.Builder
			succeed(t, Migrate(t.Context(), dir, cluster.NewLink().URL(), txn.ClusterEntrySizeLimit, &progress, nil))
			if got := progress.String(); !strings.HasPrefix(got, "copying the rest") ||
				strings.Contains(got, "differed") != (meanwhile != "") {
				t.Errorf("it printed:\n%s", got)
			}
			wantSameDump(t, dir, cluster)
		})
	}
}

func TestMigrationNamesARowThatIsTooLargeBeforeItBegins(t *testing.T) {
	dir := t.TempDir()
	dump(t, "", percolite.Config{Dir: dir, InitSQL: `USE test; CREATE TABLE film (id INT PRIMARY KEY, reel LONGBLOB);
		INSERT INTO film VALUES (1, ''), (42, REPEAT('x', 9e6))`})
	cluster, err := mock.New()
	succeed(t, err)
	defer func() { succeed(t, cluster.Close()) }()
	err = Migrate(t.Context(), dir, cluster.NewLink().URL(), txn.ClusterEntrySizeLimit, io.Discard, nil)
	if err == nil || !strings.Contains(err.Error(), "table test.film, index PRIMARY, at (42)") {
		t.Errorf("got %v", err)
	}
	dump(t, cluster.NewLink().URL(), percolite.Config{}, "SELECT 1")
}

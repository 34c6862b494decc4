package percolite

import (
	"context"
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/txn"
)

func TestCollationOutlivesItsCharacterSet(t *testing.T) {
	variables := map[string]string{"character_set_server": "utf8mb4", "COLLATION_SERVER": "utf8mb4_unicode_ci"}
	for range 24 {
		expect(t, start(t, Config{Variables: variables}).DB(), "SELECT @@collation_server", "utf8mb4_unicode_ci")
	}
	variables["character_set_server"] = "latin1"
	if _, err := Start(Config{Variables: variables}); err == nil || !strings.Contains(err.Error(), "is not valid for") {
		t.Errorf("a collation of another character set gave %v", err)
	}
}

func TestStartOutlivesGlobalsOfAnotherVersion(t *testing.T) {
	cfg := Config{Dir: t.TempDir()}
	s := start(t, cfg)
	run(t, s.DB(), "SET GLOBAL max_connections = 77")
	client := s.store.Connect(0)
	tx := must(client.Begin(t.Context(), txn.Options{}))
	for _, name := range []string{"no_longer_a_variable", "sql_mode"} {
		must(0, tx.Put(append([]byte{catalog.KeyspaceGlobals}, name...), []byte("=no longer a value")))
	}
	must(0, tx.Commit(t.Context(), txn.Protocols{}))
	client.Close()
	must(0, s.Close())
	expect(t, start(t, cfg).DB(), "SELECT @@max_connections", "77")
}

func TestPartlyWrittenCertificateIsReplaced(t *testing.T) {
	cfg := Config{Dir: t.TempDir(), Addr: "127.0.0.1:0"}
	must(0, start(t, cfg).Close())
	must(0, os.Truncate(filepath.Join(cfg.Dir, "server.pem"), 100))
	db := must(sql.Open("mysql", start(t, cfg).DSN()+"&tls=skip-verify"))
	expect(t, db, "SELECT 1", "1")
	must(0, db.Close())
}

func TestShutdownWaitsUntilItsContextEnds(t *testing.T) {
	s := StartTest(t, "CREATE TABLE t (a INT) -- a comment", "INSERT INTO t VALUES (1);").CloneTest(t)
	db := sql.OpenDB(s.Connector())
	defer func() { _ = db.Close() }() // the server has closed its connections
	expect(t, db, "SELECT a FROM t", "1")
	answers := make(chan error)
	for _, seconds := range []string{"0.5", "1000"} {
		go func() {
			_, err := db.Exec("INSERT INTO t SELECT SLEEP(" + seconds + ")")
			answers <- err
		}()
		awaitRow(t, db, "SELECT 1 FROM information_schema.processlist WHERE info LIKE 'INSERT%("+seconds+")'")
	}
	ctx, abort := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() { stopped <- s.Shutdown(ctx) }()
	if err := <-answers; err != nil {
		t.Errorf("the short statement got %v", err)
	}
	abort()
	if long, stop := <-answers, <-stopped; long == nil || stop != nil || s.Err() != nil {
		t.Errorf("the long statement got %v, Shutdown %v, and Err is %v", long, stop, s.Err())
	}
}

package ddl_test

import (
	"database/sql"
	"fmt"
	"runtime"
	"testing"
)

// A pausedAlter has copied its table, and waits to publish until writer ends.
type pausedAlter struct {
	writer *sql.Tx
	done   chan error
}

// pauseAlter stops an ALTER of t just before its last step, with a change that its copy lacks.
// The writer queues behind the ALTER's first lock, and so gets in as soon as that is let go.
func (db database) pauseAlter(alteration, change string) pausedAlter {
	db.t.Helper()
	reader, p := db.begin(), pausedAlter{db.begin(), make(chan error, 1)}
	if _, err := reader.Exec("DO (SELECT u FROM t WHERE id = 0)"); err != nil {
		db.t.Fatal(err)
	}
	changed := make(chan error, 1)
	go func() { _, err := db.Exec("ALTER TABLE t " + alteration); p.done <- err }()
	db.awaitWaiters(1)
	go func() { _, err := p.writer.Exec(change); changed <- err }()
	db.awaitWaiters(2)
	db.must(reader.Commit())
	db.must(<-changed)
	db.awaitWaiters(1)
	return p
}

func (db database) begin() *sql.Tx {
	tx, err := db.Begin()
	db.must(err)
	return tx
}

func (db database) must(err error) {
	db.t.Helper()
	if err != nil {
		db.t.Fatal(err)
	}
}

const waiters = " FROM information_schema.PROCESSLIST WHERE STATE = 'Waiting for table metadata lock'"

func (db database) awaitWaiters(n int) {
	for db.value("SELECT COUNT(*)"+waiters) != fmt.Sprint(n) {
		runtime.Gosched()
	}
}

// state is all that can be seen of t, once its indexes are known to match its rows.
func (db database) state() string {
	db.t.Helper()
	db.run("ADMIN CHECK TABLE t")
	var name, definition string
	db.must(db.QueryRow("SHOW CREATE TABLE t").Scan(&name, &definition))
	return definition + db.digest("t")
}

// alterations are one that builds an index, and one that rewrites the rows too.
var alterations = []string{"ADD UNIQUE (u)", "MODIFY s CHAR(30), ADD UNIQUE (u), ADD n INT AS (id + 1) STORED"}

func TestDuplicateWrittenDuringABuildIsCaught(t *testing.T) {
	db := start(t)
	db.fill()
	for _, alteration := range alterations {
		before := db.state()
		p := db.pauseAlter(alteration, "UPDATE t SET u = 1 WHERE id = 2")
		db.must(p.writer.Commit())
		if err := <-p.done; errorNumber(err) != 1062 {
			t.Errorf("%s: got %v, want a duplicate", alteration, err)
		}
		db.run("UPDATE t SET u = 2 WHERE id = 2")
		if db.state() != before {
			t.Errorf("%s failed, and left %s", alteration, db.state())
		}
	}
}

func TestKilledBuildLeavesTheTableAsItWas(t *testing.T) {
	db := start(t)
	db.fill()
	before := db.state()
	for _, alteration := range alterations {
		p := db.pauseAlter(alteration, "DELETE FROM t WHERE id = 2")
		db.run("KILL QUERY " + db.value("SELECT ID"+waiters))
		if err := <-p.done; errorNumber(err) != 1317 {
			t.Errorf("%s: got %v, want an interruption", alteration, err)
		}
		db.must(p.writer.Rollback())
		if db.state() != before {
			t.Errorf("%s was killed, and left %s", alteration, db.state())
		}
	}
}

// A clone starts from the store as it is, as a server does after a crash.
func TestCrashDuringABuildLeavesTheTableAsItWas(t *testing.T) {
	for _, alteration := range alterations {
		db := start(t)
		db.fill()
		before := db.state()
		p := db.pauseAlter(alteration, "UPDATE t SET u = -1 WHERE id = 2")
		clone, err := db.server.Clone()
		db.must(err)
		db.must(p.writer.Commit())
		db.must(<-p.done)

		restarted := connect(t, clone)
		if restarted.state() != before {
			t.Errorf("%s crashed, and left %s", alteration, restarted.state())
		}
		// Entries left by the first attempt would now contradict the rows.
		restarted.run("UPDATE t SET u = -1 WHERE id = 2", "ALTER TABLE t "+alteration)
		if restarted.state() != db.state() {
			t.Errorf("%s after a crash gave %s, and without one %s", alteration, restarted.state(), db.state())
		}
	}
}

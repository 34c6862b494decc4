package main

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// storedFormat is a backup, taken while two transactions had locks: one that had committed its
// primary in swap_committed, and one that had only prewritten in swap_abandoned.
const storedFormat = "../../testdata/datadir/format-1"

func TestStoredFormat(t *testing.T) {
	dir := t.TempDir()
	must(0, os.CopyFS(dir, os.DirFS(storedFormat)))
	contains(t, succeed(t, "inspect", "--datadir", dir, "test.swap_committed"), "primary @ 1")
	contains(t, succeed(t, "inspect", "--datadir", dir, "test.swap_abandoned"), "I am primary")
	contains(t, succeed(t, "check", "--datadir", dir), "test.types: ok, 3 rows")

	p := launch(t, serving(t, dir, "--status-port", "0"))
	_, metrics := get(t, p.statusURL+"/metrics", "")
	contains(t, metrics, `locks_resolved_total{outcome="committed"} 1`, `locks_resolved_total{outcome="rolled_back"} 2`)
	p.connect(t, "reader:secret").expect("SELECT GROUP_CONCAT(s ORDER BY id) FROM test.swap_committed", "b,a")
	stored := p.connect(t, "root").run("USE test")
	fresh := launch(t, serving(t, t.TempDir(), "--init-file", storedFormat+".sql")).connect(t, "root").run("USE test")
	fresh.run("UPDATE swap_committed SET s = IF(id = 1, 'b', 'a')")

	queries := []string{"SHOW FULL TABLES", "SHOW CREATE DATABASE shop", "SHOW GRANTS FOR reader",
		"SELECT @@max_connections"}
	for _, s := range []session{stored, fresh} {
		s.run("DELETE FROM parent WHERE id = 2; INSERT INTO parent VALUES (NULL); INSERT INTO heap VALUES (3)")
	}
	for table := range strings.SplitSeq(fresh.value("SELECT GROUP_CONCAT(table_name) FROM information_schema.tables "+
		"WHERE table_schema = 'test'"), ",") {
		queries = append(queries, "SHOW CREATE TABLE "+table, "SELECT * FROM "+table+" ORDER BY 1")
	}
	for _, query := range queries {
		if got, want := stored.result(query), fresh.result(query); got != want {
			t.Errorf("%s:\ngot  %s\nwant %s", query, got, want)
		}
	}
}

func (s session) result(query string) string {
	rows := must(s.conn.QueryContext(s.t.Context(), query))
	cells, targets := make([]any, len(must(rows.Columns()))), []any{}
	for i := range cells {
		targets = append(targets, &cells[i])
	}
	var text strings.Builder
	for rows.Next() {
		must(0, rows.Scan(targets...))
		fmt.Fprintf(&text, "%q\n", cells)
	}
	must(0, rows.Err())
	return text.String()
}

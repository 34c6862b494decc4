package main

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const secondFormat = "../../testdata/datadir/format-2"

// A released format must open for ever, so its directory is never made again. The next gets its own, in this way:
//
//	go test ./cmd/sqlserver -run TestKilledDirectoryOfFormat2 -make-datadir
var makeDatadir = flag.Bool("make-datadir", false, "make "+secondFormat+", which must not exist")

func launchFilled(t *testing.T, dir string) *process {
	p := launch(t, serving(t, dir, "--log-bin"))
	s := p.connect(t, "root")
	for statements := range strings.SplitSeq(string(must(os.ReadFile(secondFormat+".sql"))), "\n\n") {
		s.run(statements)
	}
	return p
}

func TestKilledDirectoryOfFormat2(t *testing.T) {
	if *makeDatadir {
		dir := t.TempDir()
		p := launchFilled(t, dir)
		must(0, p.Process.Kill())
		_ = p.Wait()                                         // it reports the signal
		must(0, os.Remove(filepath.Join(dir, "server.pem"))) // it has a private key
		must(0, os.CopyFS(secondFormat, os.DirFS(dir)))
	}
	dir := t.TempDir()
	must(0, os.CopyFS(dir, os.DirFS(secondFormat)))
	contains(t, succeed(t, "check", "--datadir", dir), "test.wide: ok, 2 rows", "test.indexed: ok, 2 rows")

	p := launch(t, serving(t, dir, "--log-bin"))
	p.connect(t, "reader:secret").expect("SELECT test.twice(MAX(id)) FROM test.ranged", "6")
	stored, fresh := p.connect(t, "root"), launchFilled(t, t.TempDir()).connect(t, "root")
	for _, s := range []session{stored, fresh} {
		s.run("USE test; SET time_zone = '+00:00'; XA COMMIT 'undecided'; CALL bump(8)")
	}
	stored.expect("SELECT GROUP_CONCAT(id, ':', n) FROM counted WHERE n > 0", "7:2,8:2")
	for _, query := range []string{
		"SHOW CREATE TABLE wide", "SHOW CREATE TABLE indexed", "SHOW CREATE TABLE ranged",
		"SHOW CREATE PROCEDURE bump", "SHOW CREATE EVENT yearly", "SHOW GRANTS FOR reader USING viewer",
		"SELECT * FROM wide", "SELECT * FROM indexed", "SELECT COUNT(*), SUM(id) FROM counted",
		"SELECT id FROM wide FORCE INDEX (german) WHERE german = 'mueller'",
		"SELECT id, MATCH (body) AGAINST ('brown foxes') FROM indexed WHERE MATCH (body) AGAINST ('foxes')",
		"SELECT id FROM indexed WHERE MATCH (grams) AGAINST ('数据')",
		"SELECT id FROM indexed WHERE 3 MEMBER OF (tags)",
		"SELECT id FROM indexed FORCE INDEX (plane) WHERE MBRIntersects(plane, POINT(1, 1))",
		"SELECT * FROM ranged PARTITION (recent) ORDER BY id",
		"SELECT column_name FROM information_schema.column_statistics",
		"SELECT SUBSTRING_INDEX(@@gtid_executed, ':', -1)",
	} {
		if got, want := stored.result(query), fresh.result(query); got != want || got == "" {
			t.Errorf("%s:\ngot  %.300s\nwant %.300s", query, got, want)
		}
	}
}

package main

import (
	"os"
	"path/filepath"
	"testing"
)

const killedFormat = "../../testdata/datadir/format-1-killed"

func TestKilledDirectoryOfFormat1(t *testing.T) {
	dir := t.TempDir()
	must(0, os.CopyFS(dir, os.DirFS(killedFormat)))
	before := fingerprint(dir)
	contains(t, succeed(t, "check", "--datadir", dir), "test.owner: ok, 3 rows", "test.pet: ok, 2 rows")
	succeed(t, "inspect", "--datadir", dir, "test.pet")
	if fingerprint(dir) != before {
		t.Error("an offline tool changed the directory")
	}

	// The first start upgrades it, and is killed in its turn.
	for start := range 2 {
		p := launch(t, serving(t, dir))
		contains(t, string(must(os.ReadFile(filepath.Join(dir, "FORMAT")))), "format 2")
		reader := p.connect(t, "reader:secret")
		reader.expect("SELECT GROUP_CONCAT(name ORDER BY name) FROM test.names", "first,renamed,third")
		s := p.connect(t, "root").run("USE test")
		s.expect("SELECT GROUP_CONCAT(id, ':', LENGTH(notes) ORDER BY id) FROM pet", "1:1000,2:5")
		s.expect("SELECT @@max_connections", "77")
		s.run("BEGIN; INSERT INTO owner (name) VALUES ('fourth'); ROLLBACK")
		for _, refused := range []string{
			"DELETE FROM owner WHERE id = 1", "INSERT INTO owner (name) VALUES ('')", "SELECT * FROM passing",
			"CREATE TABLE other (a INT, CONSTRAINT NAMED CHECK (a > 0))",
		} {
			if s.try(refused) == nil {
				t.Errorf("start %d accepts %s", start, refused)
			}
		}
		s.run("CREATE TEMPORARY TABLE passing (a INT)").expect("SELECT COUNT(*) FROM passing", "0")
		s.run("INSERT INTO passing VALUES (1); CREATE TABLE synced (a INT); DROP TABLE synced")
		must(0, p.Process.Kill())
		_ = p.Wait() // it reports the signal
	}
	contains(t, succeed(t, "check", "--datadir", dir), "test.owner: ok, 3 rows", "test.pet: ok, 2 rows")
}

package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestChainRestoresEachState(t *testing.T) {
	t.Parallel()
	backups := t.TempDir()
	at := func(name string) string { return filepath.Join(backups, name) }
	p := launch(t, serving(t, t.TempDir()))
	root := p.connect(t, "root").run(`USE test; CREATE TABLE t (id INT PRIMARY KEY, n INT, pad BLOB);
		CREATE TABLE old (a INT);
		INSERT INTO t WITH RECURSIVE s (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s WHERE i < 1000)
		SELECT i, i, RANDOM_BYTES(1000) FROM s`)
	const state = "SELECT CONCAT(COUNT(*), ' ', SUM(CRC32(CONCAT(id, n, pad)))) FROM test.t WHERE n > 0"
	states := map[string]string{}
	succeed(t, "backup", "-P", p.port, at("full"))
	base := "full"
	for _, step := range []struct{ name, change string }{
		{"one", "UPDATE t SET n = n + 1 WHERE id % 100 = 0; CREATE INDEX by_n ON t (n)"},
		{"two", "DELETE FROM t WHERE id < 10; DROP TABLE old; INSERT INTO t VALUES (0, 1, REPEAT('x', 50000))"},
	} {
		states[step.name] = root.run(step.change).value(state)
		contains(t, succeed(t, "backup", "-P", p.port, "--base", at(base), at(step.name)), "Backed up 0.0 MiB")
		base = step.name
	}
	before := fingerprint(backups)
	contains(t, succeed(t, "verify", at("two")), "full: ok", "one: ok", "two: ok")
	for name, want := range states {
		dir := t.TempDir()
		succeed(t, "restore", "--datadir", dir, at(name))
		succeed(t, "check", "--datadir", dir)
		launch(t, serving(t, dir)).connect(t, "root").expect(state, want)
	}
	if fingerprint(backups) != before {
		t.Error("the backups changed")
	}
	refuse(t, serving(t, at("two")), "incremental backup")

	refusedFor := func(want string) {
		t.Helper()
		target := filepath.Join(t.TempDir(), "new")
		refuse(t, command(t, "verify", at("two")), want)
		refuse(t, command(t, "restore", "--datadir", target, at("two")), want)
		if _, err := os.Stat(target); err == nil {
			t.Errorf("a refused restore made its directory")
		}
	}
	for _, path := range []string{at("one/CHANGES"), at("two/INCREMENT"), must(filepath.Glob(at("full/store/*.sst")))[0]} {
		sound := must(os.ReadFile(path))
		sound[len(sound)/3] ^= 1
		must(0, os.WriteFile(path, sound, 0o600))
		refusedFor(path + " is damaged")
		must(0, os.Remove(path))
		refusedFor(path + " is missing")
		sound[len(sound)/3] ^= 1
		must(0, os.WriteFile(path, sound, 0o600))
	}
	must(0, os.Rename(at("one"), at("moved")))
	refusedFor(at("one") + " is missing")
	succeed(t, "verify", at("moved"), at("two"))
	must(0, os.Rename(at("moved"), at("one")))
	launch(t, serving(t, at("full"))).stop(t)
	refusedFor(at("full/INVENTORY") + " is not the one")
}

package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/percolite/percolite/kv"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/txn"
)

// tamper lends out a stopped server's store, and the keys and values of one index of a table in the database test.
func tamper(t *testing.T, dir, name string, index int, use func(*kv.Store, []kv.Mutation)) {
	store := must(txn.Open(txn.Config{Dir: dir}))
	client := store.Connect(0)
	tx := must(client.Begin(t.Context(), txn.Options{}))
	table := must(catalog.Load(tx)).Table("test", name)
	var entries []kv.Mutation
	it := must(tx.Scan(catalog.IndexSpan(table.ID, table.Indexes[index].ID), false, txn.Read{}))
	for it.Next() {
		entries = append(entries, kv.Mutation{Key: []byte(string(it.Key())), Value: []byte(string(it.Value()))})
	}
	client.Close()
	use(store.KV(), entries)
	must(0, store.Close())
}

// prewriteSwap begins to commit a transaction in which two rows swap values.
func prewriteSwap(store *kv.Store, rows []kv.Mutation) kv.LockInfo {
	lock := kv.LockInfo{StartTS: must(store.Timestamp()), Primary: rows[0].Key}
	rows[0].Value, rows[1].Value = rows[1].Value, rows[0].Value
	must(0, store.Prewrite(kv.PrewriteRequest{LockInfo: lock, Mutations: rows}))
	return lock
}

const accounts = `CREATE TABLE test.account (name VARCHAR(20) PRIMARY KEY, balance INT NOT NULL, KEY (balance));
	INSERT INTO test.account VALUES ('Bob', 10), ('Joe', 2)`

func TestBackupPassesCheckUntilDamaged(t *testing.T) {
	p, backup := launch(t, serving(t, t.TempDir())), filepath.Join(t.TempDir(), "it's a backup")
	p.connect(t, "root").run(accounts + "; CREATE USER keeper IDENTIFIED BY 'pw'; GRANT BACKUP_ADMIN ON *.* TO keeper")
	refuse(t, command(t, "backup", "--port", p.port, "--user", "keeper", backup), "Access denied")
	contains(t, succeed(t, "backup", "--port", p.port, "--user", "keeper", "--password", "pw", backup), "Backed up",
		backup)
	refuse(t, command(t, "backup", "--port", p.port, backup), "already holds a data directory")

	before := fingerprint(backup)
	contains(t, succeed(t, "check", "--datadir", backup), "checksums and versions: ok", "test.account: ok, 2 rows")
	if fingerprint(backup) != before {
		t.Error("the check changed the directory")
	}

	tamper(t, backup, "account", 1, func(store *kv.Store, entries []kv.Mutation) {
		removal := []kv.Mutation{{Key: entries[0].Key}}
		must(store.CommitOnePhase(kv.OnePhaseRequest{StartTS: must(store.Timestamp()), Mutations: removal,
			Ordered: func() {}}))
	})
	contains(t, refuse(t, command(t, "check", "--datadir", backup), "is damaged"),
		"test.account: index balance has no entry for row (joe)")

	file := must(filepath.Glob(filepath.Join(backup, "store", "*.sst")))[0]
	contents := must(os.ReadFile(file))
	contents[20] ^= 1
	must(0, os.WriteFile(file, contents, 0o600))
	output, err := command(t, "check", "--datadir", backup).CombinedOutput()
	if contains(t, string(output), filepath.Base(file)+" is damaged"); err == nil {
		t.Error("a damaged file passed the check")
	}
}

func TestInspectDrawsTheColumns(t *testing.T) {
	dir := t.TempDir()
	p := launch(t, serving(t, dir))
	p.connect(t, "root").run(accounts +
		"; CREATE TABLE test.pair (id INT PRIMARY KEY, s TEXT); INSERT INTO test.pair VALUES (1, 'a'), (2, 'b\\n')" +
		"; CREATE TABLE test.film (id INT PRIMARY KEY, reel BLOB); INSERT INTO test.film VALUES (7, REPEAT('x', 9000))")
	p.stop(t)
	tamper(t, dir, "pair", 0, func(store *kv.Store, rows []kv.Mutation) {
		lock := prewriteSwap(store, rows)
		must(store.Commit(lock.Primary, lock.StartTS))
	})
	inspect := func(args ...string) string {
		output := succeed(t, append([]string{"inspect", "--datadir", dir}, args...)...)
		output = regexp.MustCompile(`\d{18} +\| [-\d]+ [:.\d]+|\d{18}`).ReplaceAllString(output, "T")
		return regexp.MustCompile(` +`).ReplaceAllString(strings.ReplaceAll(output, " \n", "\n"), " ")
	}
	contains(t, inspect("test.pair"), `key | timestamp | time (UTC) | data | lock | write
1 | T | | | data @ T
 | T | id=1 s="b\n" | |
 | T | | | data @ T
 | T | id=1 s=a | |
2 | T | id=2 s=a | primary @ 1 |
 | T | | | data @ T
 | T | id=2 s="b\n" | |
`)
	contains(t, inspect("test.film"), "id=7 reel=(stored apart)")
	if got := inspect("test.account", "bob"); strings.Contains(got, "Joe") || !strings.Contains(got, "\nBob | T") {
		t.Errorf("one row's inspection is\n%s", got)
	}
	refuse(t, command(t, "inspect", "--datadir", dir, "test.pair", "3"), "no trace")
	refuse(t, command(t, "inspect", "--datadir", dir, "test.pair", "x"), "not a value of column id")
	refuse(t, command(t, "inspect", "--datadir", dir, "pair"), "DATABASE.TABLE")
}

package percolite

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/wire"
	"github.com/percolite/percolite/txn"
)

func onDisk(disk vfs.FS, dir string) Config {
	return Config{Dir: dir, adjustStore: func(store *txn.Config) { store.FS = disk }}
}

// fill makes table t with 2,000 rows that do not compress.
var fill = []string{
	"CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, pad VARBINARY(500), KEY (pad(8)))",
	"INSERT INTO t (pad) WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000) " +
		"SELECT RANDOM_BYTES(500) FROM n, (SELECT 1 UNION SELECT 2) AS two",
}

// A fillableDisk claims to have as much room as the test says.
type fillableDisk struct {
	vfs.FS
	free atomic.Uint64
}

func (d *fillableDisk) GetDiskUsage(string) (vfs.DiskUsage, error) {
	return vfs.DiskUsage{TotalBytes: 1 << 40, AvailBytes: d.free.Load()}, nil
}

func TestNearlyFullDisk(t *testing.T) {
	disk := &fillableDisk{FS: vfs.Default}
	disk.free.Store(1 << 39)
	cfg := onDisk(disk, t.TempDir())
	s := start(t, cfg)
	run(t, s.DB(), append(fill, "CREATE TABLE old AS SELECT * FROM t", "CREATE TABLE log AS SELECT * FROM t",
		"CREATE DATABASE d", "CREATE TABLE d.t (a INT)")...)

	disk.free.Store(1 << 20)
	for _, write := range []string{"UPDATE t SET pad = REVERSE(pad)", "INSERT INTO t (pad) VALUES ('x')",
		"CREATE INDEX i ON t (pad)", "CREATE TABLE u (a INT)"} {
		expectError(t, s.DB(), write, 1021, "disk is nearly full")
	}
	run(t, s.DB(), "DROP TABLE old", "DROP DATABASE d", "TRUNCATE log", "DROP INDEX pad ON t",
		"DELETE FROM t WHERE id = 1")
	run(t, s.DB(), "SET GLOBAL tidb_gc_life_time = '1s'")
	expectError(t, s.DB(), "SET PERSIST max_connections = 9", 1021, "disk is nearly full")
	expect(t, s.DB(), "SELECT CONCAT(COUNT(*), ' ', @@tidb_gc_life_time) FROM t", "1999 1s")

	must(0, s.Close())
	s = start(t, cfg)
	expect(t, s.DB(), "SELECT COUNT(*) FROM t", "1999")
	expectError(t, s.DB(), "INSERT INTO t (pad) VALUES ('x')", 1021, "disk is nearly full")
	disk.free.Store(1 << 39)
	run(t, s.DB(), "INSERT INTO t (pad) VALUES ('x')", "ADMIN CHECK TABLE t")
}

// failingDisk fails one kind of operation on the files whose names contain a text, while failing is set.
func failingDisk(kind errorfs.OpKind, file string, failing *atomic.Bool, failures *atomic.Int64) vfs.FS {
	return errorfs.Wrap(vfs.Default, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if failing.Load() && op.Kind == kind && strings.Contains(filepath.Base(op.Path), file) {
			failures.Add(1)
			return errorfs.ErrInjected
		}
		return nil
	}))
}

// insertUntilRefused fills table filler, and returns how many rows were acknowledged.
func insertUntilRefused(t *testing.T, db querier) (rows int, err error) {
	random, pad := rand.NewChaCha8([32]byte{}), make([]byte, 1e5)
	for ; rows < 3000; rows++ {
		// The ids are scattered, so that each flush overlaps the last, and the values do not compress.
		_, _ = random.Read(pad)
		if _, err := db.ExecContext(t.Context(),
			"INSERT INTO filler VALUES (UUID_TO_BIN(MD5(RAND())), ?)", pad); err != nil {
			return rows, err
		}
	}
	t.Fatal("no insert was refused")
	return rows, nil
}

const createFiller = "CREATE TABLE filler (id BINARY(16) PRIMARY KEY, pad MEDIUMBLOB)"

func TestFailedLogStopsOnlyItsServer(t *testing.T) {
	bystander := start(t, Config{})
	for name, fault := range map[string]struct {
		kind errorfs.OpKind
		file string
	}{
		"log write": {errorfs.OpFileWrite, ".log"}, "log sync": {errorfs.OpFileSyncData, ".log"},
		"new log": {errorfs.OpCreate, ".log"}, "folder sync": {errorfs.OpFileSync, "store"},
		"manifest write": {errorfs.OpFileWrite, "MANIFEST"}, "manifest sync": {errorfs.OpFileSync, "MANIFEST"},
	} {
		t.Run(name, func(t *testing.T) {
			var failing atomic.Bool
			cfg := onDisk(failingDisk(fault.kind, fault.file, &failing, new(atomic.Int64)), t.TempDir())
			cfg.CacheSize = 8 << 20
			s := must(Start(cfg))
			run(t, s.DB(), createFiller)
			failing.Store(true)
			rows, _ := insertUntilRefused(t, s.DB())
			<-s.Done()
			if !errors.Is(s.Err(), errorfs.ErrInjected) || s.Close() == nil || s.Health() == nil {
				t.Errorf("Err is %v, Close gives %v, and Health %v", s.Err(), s.Close(), s.Health())
			}
			db := start(t, Config{Dir: cfg.Dir}).DB()
			expect(t, db, fmt.Sprint("SELECT COUNT(*) - ", rows, " IN (0, 1) FROM filler"), "1")
			run(t, db, "ADMIN CHECK TABLE filler")
			expect(t, bystander.DB(), "SELECT 1", "1")
		})
	}
}

func TestFailingFlushesRefuseWritesUntilTheyWork(t *testing.T) {
	var failing atomic.Bool
	var failures atomic.Int64
	cfg := onDisk(failingDisk(errorfs.OpCreate, ".sst", &failing, &failures), t.TempDir())
	cfg.CacheSize = 8 << 20
	s := must(Start(cfg))
	run(t, s.DB(), createFiller)
	failing.Store(true)
	rows, err := insertUntilRefused(t, s.DB())
	if errorNumber(err) != 1030 || s.Health() == nil || failures.Load() > 100 {
		t.Errorf("the insert gave %v and Health %v, after %d attempts to flush", err, s.Health(), failures.Load())
	}
	expect(t, s.DB(), "SELECT COUNT(*) FROM filler", fmt.Sprint(rows))

	failing.Store(false)
	await(t, "writes resume", func() bool {
		_, err := s.DB().Exec("INSERT INTO filler VALUES ('', '')")
		return err == nil && s.Health() == nil
	})
	failing.Store(true)
	expectError(t, s.DB(), "BACKUP DATABASE * TO 'local://"+t.TempDir()+"'", 8124, "flushes fail")
	must(0, s.Close())
	expect(t, start(t, Config{Dir: cfg.Dir}).DB(), "SELECT COUNT(*) FROM filler", fmt.Sprint(rows+1))
}

func TestDamagedBlockStopsNothingElse(t *testing.T) {
	cfg := Config{Dir: t.TempDir(), CacheSize: 8 << 20}
	s := start(t, cfg)
	run(t, s.DB(), "CREATE TABLE t (id INT PRIMARY KEY, pad BLOB)", createFiller,
		"INSERT INTO t WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100) "+
			"SELECT i, RANDOM_BYTES(1000) FROM n")
	must(0, s.Close())
	file := must(filepath.Glob(cfg.Dir + "/store/*.sst"))[0]
	contents := must(os.ReadFile(file))
	contents[len(contents)/2] ^= 0x10
	must(0, os.WriteFile(file, contents, 0o600))

	s = start(t, cfg)
	expectError(t, s.DB(), "SELECT SUM(LENGTH(pad)) FROM t", 1033, file+"'. It is damaged where table 'test.t'")
	if err := s.Health(); err == nil || !strings.Contains(err.Error(), file) {
		t.Errorf("Health gave %v", err)
	}
	expectError(t, s.DB(), "BACKUP DATABASE * TO 'local://"+t.TempDir()+"'", 8124, filepath.Base(file))
	rows, err := insertUntilRefused(t, s.DB())
	if errorNumber(err) != 1030 || !strings.Contains(err.Error(), file) {
		t.Errorf("insert %d gave %v", rows, err)
	}
	expect(t, s.DB(), "SELECT COUNT(*) FROM filler", fmt.Sprint(rows))
	expect(t, s.DB(), "SELECT LENGTH(pad) FROM t WHERE id = 1", "1000")
	run(t, s.DB(), "DELETE FROM filler LIMIT 1", "DROP TABLE t")
}

// Each file of a stopped server, and of a backup, in turn has a byte changed, is cut short, or is lost.
func TestDamagedFileIsNamedAndGivesNoWrongRow(t *testing.T) {
	const query = "SELECT CONCAT(COUNT(*), ' ', SUM(CRC32(CONCAT(id, pad)))) FROM t"
	stopped, backup, want := t.TempDir(), t.TempDir(), ""
	s := start(t, Config{Dir: stopped})
	run(t, s.DB(), fill...)
	must(0, s.Close())
	s = start(t, Config{Dir: stopped})
	run(t, s.DB(), "DELETE FROM t WHERE id = 1", "BACKUP DATABASE * TO 'local://"+backup+"'")
	must(0, s.DB().QueryRow(query).Scan(&want))
	must(0, s.Close())

	damages := map[string]func(path string, contents []byte) error{
		"cut":  func(path string, contents []byte) error { return os.WriteFile(path, contents[:len(contents)/2], 0o600) },
		"lost": func(path string, _ []byte) error { return os.Remove(path) },
	}
	for _, thousandth := range []int{300, 995} {
		damages[fmt.Sprint("changed at ", thousandth)] = func(path string, contents []byte) error {
			contents[len(contents)*thousandth/1000] ^= 0x10
			return os.WriteFile(path, contents, 0o600)
		}
	}
	noticed := 0
	for _, file := range append(must(filepath.Glob(stopped+"/store/*")), must(filepath.Glob(backup+"/store/*"))...) {
		sound, name := filepath.Dir(filepath.Dir(file)), filepath.Base(file)
		for how, damage := range damages {
			if must(os.Stat(file)).Size() == 0 && how != "lost" {
				continue
			}
			t.Run(name+" "+how, func(t *testing.T) {
				dir := t.TempDir()
				must(0, os.CopyFS(dir, os.DirFS(sound)))
				path := filepath.Join(dir, "store", name)
				must(0, damage(path, must(os.ReadFile(path))))
				if err := readAndCheck(t, dir, query, want); err != nil {
					if noticed++; !strings.Contains(err.Error(), name) {
						t.Errorf("the error does not name the file: %v", err)
					}
				}
			})
		}
	}
	if noticed < len(damages) {
		t.Errorf("only %d kinds of damage were noticed", noticed)
	}
}

func readAndCheck(t *testing.T, dir, query, want string) error {
	s, err := Start(Config{Dir: dir})
	if err != nil {
		return err
	}
	db, got := closeAtEnd(t, s).DB(), ""
	if err := db.QueryRow(query).Scan(&got); err != nil {
		return err
	}
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	_, err = db.Exec("ADMIN CHECK TABLE t")
	return err
}

// explosive is an output that panics in the middle of a statement.
type explosive struct{ wire.Output }

func (explosive) Columns([]value.ResultColumn) error { return nil }
func (explosive) Row([]value.Value) error            { panic("boom") }

func TestPanicFailsOnlyItsTransaction(t *testing.T) {
	s := start(t,
		Config{InitSQL: "USE test; CREATE TABLE t (id INT PRIMARY KEY, v INT); INSERT INTO t VALUES (1, 0), (2, 0)"})
	bystander := must(s.DB().Conn(t.Context()))
	run(t, bystander, "BEGIN", "UPDATE t SET v = 2 WHERE id = 2")

	victim := must(s.engine.Open(wire.Client{ID: 99, User: "root", Host: "localhost", Local: true, Database: "test",
		Disconnect: func() {}}))
	defer victim.Close()
	query := func(statement string) error {
		_, _, err := victim.Query(statement, false, explosive{})
		return err
	}
	must(0, query("BEGIN"))
	must(0, query("UPDATE t SET v = 1 WHERE id = 1"))
	if err := query("SELECT * FROM t"); err == nil || !strings.Contains(err.Error(), "rolled back") ||
		victim.State().InTransaction {
		t.Errorf("the panic gave %v, and left %+v", err, victim.State())
	}
	must(0, query("COMMIT"))
	expect(t, bystander, "SELECT v FROM t WHERE id = 1 FOR UPDATE NOWAIT", "0")
	run(t, bystander, "COMMIT")
	must(0, query("INSERT INTO t VALUES (3, 3)"))
	expect(t, s.DB(), "SELECT GROUP_CONCAT(v ORDER BY id) FROM t", "0,2,3")
}

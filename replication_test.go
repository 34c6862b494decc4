package percolite

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
)

func logging(cfg Config, id int) Config {
	cfg.Addr = "127.0.0.1:0"
	cfg.Variables = map[string]string{
		"log_bin": "ON", "server_id": fmt.Sprint(id), "max_binlog_size": "8192", "rpl_semi_sync_replica_enabled": "ON",
	}
	return cfg
}

func follow(t *testing.T, replica, source *Server) {
	host, port, _ := net.SplitHostPort(source.Addr())
	run(t, replica.DB(), "STOP REPLICA", fmt.Sprintf("CHANGE REPLICATION SOURCE TO SOURCE_HOST = '%s', "+
		"SOURCE_PORT = %s, SOURCE_USER = 'root', SOURCE_AUTO_POSITION = 1", host, port), "START REPLICA")
}

func textOf(t *testing.T, s *Server, query string) string {
	t.Helper()
	var text sql.NullString
	if err := s.DB().QueryRowContext(t.Context(), query).Scan(&text); err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	return text.String
}

const (
	executedGTIDs = "SELECT @@gtid_executed"
	contentsOfT   = "SELECT CONCAT_WS(' ', COUNT(*), SUM(CRC32(CONCAT(id, pad)))) FROM t"
	createT       = "CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, pad VARBINARY(500))"
	insertIntoT   = "INSERT INTO t (pad) VALUES (RANDOM_BYTES(200)), (RANDOM_BYTES(9))"
)

func expectCaughtUp(t *testing.T, replica, source *Server) {
	t.Helper()
	executed := textOf(t, source, executedGTIDs)
	expect(t, replica.DB(), "SELECT WAIT_FOR_EXECUTED_GTID_SET('"+executed+"', 30)", "0")
	expect(t, replica.DB(), executedGTIDs, executed)
	expect(t, replica.DB(), contentsOfT, textOf(t, source, contentsOfT))
}

// crashableDisk durably has the directory.
func crashableDisk(dir string) *vfs.MemFS {
	disk := vfs.NewCrashableMem()
	must(0, disk.MkdirAll(dir, 0o700))
	for dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
		parent := must(disk.OpenDir(dir))
		must(0, parent.Sync())
		must(0, parent.Close())
	}
	return disk
}

// cutPower returns what is left of a disk amid commits to source, and how many rows had been acknowledged.
func cutPower(t *testing.T, source *Server, disk *vfs.MemFS, random *rand.Rand) (left *vfs.MemFS, rows int64) {
	var acknowledged atomic.Int64
	var stop atomic.Bool
	var writers sync.WaitGroup
	for _, setting := range []string{"tidb_enable_1pc = ON", "tidb_enable_1pc = OFF", "tidb_txn_mode = 'optimistic'"} {
		conn := must(source.DB().Conn(t.Context()))
		run(t, conn, "SET "+setting)
		writers.Go(func() {
			defer func() { _ = conn.Close() }()
			for !stop.Load() {
				must(conn.ExecContext(t.Context(), insertIntoT))
				acknowledged.Add(2)
			}
		})
	}
	for enough := 50 + random.Int64N(400); acknowledged.Load() < enough; {
		time.Sleep(time.Millisecond)
	}
	rows = acknowledged.Load()
	left = disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: random.IntN(3) * 40, RNG: random})
	stop.Store(true)
	writers.Wait()
	return left, rows
}

func TestLogHasExactlyTheCommitsAfterPowerCuts(t *testing.T) {
	random, dir := rand.New(rand.NewPCG(1, 2)), t.TempDir()
	disk := crashableDisk(dir)
	source, replica := start(t, logging(onDisk(disk, dir), 1)), start(t, logging(Config{}, 2))
	run(t, source.DB(), createT)
	var acknowledged int64
	for range 6 {
		left, rows := cutPower(t, source, disk, random)
		must(0, source.Close())
		disk, acknowledged = left, acknowledged+rows
		source = start(t, logging(onDisk(disk, dir), 1))
		expect(t, source.DB(), fmt.Sprint("SELECT COUNT(*) >= ", acknowledged, " FROM t"), "1")
		follow(t, replica, source)
		expectCaughtUp(t, replica, source)
		run(t, replica.DB(), "STOP REPLICA") // it must not see what the old server commits after the cut
	}
}

func TestReplicaKeepsWhatItAcknowledgedThroughPowerCuts(t *testing.T) {
	random, dir := rand.New(rand.NewPCG(3, 4)), t.TempDir()
	disk := crashableDisk(dir)
	source, replica := start(t, logging(Config{}, 1)), start(t, logging(onDisk(disk, dir), 2))
	run(t, source.DB(), createT, "SET GLOBAL rpl_semi_sync_source_timeout = 600000")
	follow(t, replica, source)
	run(t, source.DB(), "SET GLOBAL rpl_semi_sync_source_enabled = ON")
	for range 4 {
		before := textOf(t, source, "SELECT COUNT(*) FROM t")
		left, rows := cutPower(t, source, disk, random)
		must(0, replica.Close())
		disk = left
		cfg := logging(onDisk(disk, dir), 2)
		cfg.Variables["skip_replica_start"] = "ON"
		replica = start(t, cfg)
		run(t, replica.DB(), "START REPLICA SQL_THREAD")
		enough := fmt.Sprintf("SELECT COUNT(*) >= %s + %d FROM t", before, rows)
		for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(5 * time.Millisecond) {
			var has bool
			if err := replica.DB().QueryRowContext(t.Context(), enough).Scan(&has); has {
				break
			} else if time.Now().After(deadline) {
				t.Fatalf("the relay log lacks acknowledged transactions: %v", err)
			}
		}
		run(t, replica.DB(), "START REPLICA")
		expectCaughtUp(t, replica, source)
	}
}

func TestReplicaStartsFromABackup(t *testing.T) {
	source, dir := start(t, logging(Config{Dir: t.TempDir()}, 1)), t.TempDir()
	run(t, source.DB(), createT, insertIntoT, "BACKUP DATABASE * TO 'local://"+dir+"'", insertIntoT)
	replica := start(t, logging(Config{Dir: dir}, 2))
	expect(t, replica.DB(), "SELECT @@gtid_purged", textOf(t, source, "SELECT CONCAT(@@server_uuid, ':1-2')"))
	follow(t, replica, source)
	expectCaughtUp(t, replica, source)
}

func TestGTIDsSurviveARunWithoutTheLog(t *testing.T) {
	plain := Config{Dir: t.TempDir()}
	s := start(t, logging(plain, 1))
	conn := must(s.DB().Conn(t.Context()))
	run(t, conn, createT, "XA START 'x'", insertIntoT, "XA END 'x'", "XA PREPARE 'x'")
	must(0, conn.Close())
	must(0, s.Close())
	if _, err := Start(plain); err == nil || !strings.Contains(err.Error(), "XA RECOVER") {
		t.Fatalf("switching the log off with a branch prepared: %v", err)
	}
	s = start(t, logging(plain, 1))
	run(t, s.DB(), "XA COMMIT 'x'")
	replica := start(t, logging(Config{}, 2))
	follow(t, replica, s)
	expectCaughtUp(t, replica, s)
	executed := textOf(t, s, "SELECT CONCAT(@@server_uuid, ':1-2')")
	for _, cfg := range []Config{plain, logging(plain, 1)} {
		must(0, s.Close())
		s = start(t, cfg)
		expect(t, s.DB(), executedGTIDs, executed)
		expect(t, s.DB(), "SELECT @@gtid_purged", executed)
	}
	run(t, s.DB(), insertIntoT)
	follow(t, replica, s)
	expectCaughtUp(t, replica, s)
}

func TestReplayStopsBeforeAMistake(t *testing.T) {
	live, backup := t.TempDir(), t.TempDir()
	s := start(t, logging(Config{Dir: live}, 1))
	run(t, s.DB(), createT, insertIntoT, "BACKUP DATABASE * TO 'local://"+backup+"'", insertIntoT,
		"FLUSH BINARY LOGS", "ALTER TABLE t ADD n INT", insertIntoT, "FLUSH BINARY LOGS", insertIntoT)
	want, mistake := textOf(t, s, contentsOfT), textOf(t, s, "SELECT CONCAT(@@server_uuid, ':7')")
	time.Sleep(5 * time.Millisecond)
	before := time.Now()
	time.Sleep(5 * time.Millisecond)
	run(t, s.DB(), "DELETE FROM t", insertIntoT, "FLUSH BINARY LOGS")
	files := must(filepath.Glob(filepath.Join(live, "binlog.0*")))
	damaged, bytes := filepath.Join(t.TempDir(), "binlog.000002"), must(os.ReadFile(files[1]))
	bytes[len(bytes)/2] ^= 1
	must(0, os.WriteFile(damaged, bytes, 0o600))

	restored := start(t, Config{Dir: backup})
	for _, c := range []struct {
		files   []string
		end     ReplayEnd
		failure string
	}{
		{files: files, end: ReplayEnd{GTID: mistake}},
		{files: files, end: ReplayEnd{Time: before}},
		{files: files[1:], failure: "come before it"},
		{files: []string{files[0], files[2]}, failure: "come before it"},
		{files: []string{files[0], damaged}, failure: "binlog.000002"},
		{files: files, end: ReplayEnd{GTID: mistake + "00"}, failure: mistake + "00"},
	} {
		clone := restored.CloneTest(t)
		_, _, err := clone.Replay(t.Context(), c.files, c.end)
		if (err == nil) != (c.failure == "") || !strings.Contains(fmt.Sprint(err), c.failure) {
			t.Errorf("replaying %v until %v: got %v, want %q", c.files, c.end, err, c.failure)
		} else if err == nil {
			expect(t, clone.DB(), contentsOfT, want)
		}
	}
}

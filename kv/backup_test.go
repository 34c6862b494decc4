package kv

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
)

func ignoreProgress(_, _ int64) {}

// A backup is cut short at each operation in turn, with all or none of its unsynced writes lost.
func TestInterruptedBackupIsNeverTakenForWhole(t *testing.T) {
	s := openStore(t, testOptions(vfs.NewMem(), "data"))
	commit(s, Mutation{[]byte("in a table"), []byte("1")})
	must(0, s.db.Flush())
	commit(s, Mutation{[]byte("in the log"), []byte("2")})

	disk := vfs.NewCrashableMem()
	var crashes []*vfs.MemFS
	var mu sync.Mutex
	watched := errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind.ReadOrWrite() == errorfs.OpIsRead {
			return nil
		}
		mu.Lock()
		defer mu.Unlock()
		crashes = append(crashes, disk.CrashClone(vfs.CrashCloneCfg{}),
			disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 100, RNG: rand.New(rand.NewPCG(1, 1))}))
		return nil
	}))
	must(s.Backup(t.Context(), watched, "backup", ignoreProgress))
	crashes = append(crashes, disk.CrashClone(vfs.CrashCloneCfg{}))

	for i, crashed := range crashes {
		opts := testOptions(crashed, "backup")
		opts.Offline = true
		restored, err := Open(opts)
		if err != nil {
			if i == len(crashes)-1 ||
				!errors.Is(err, errUnfinishedBackup) && !strings.Contains(err.Error(), "missing or empty") {
				t.Fatalf("crash %d of %d: %v", i, len(crashes), err)
			}
			must(s.Backup(t.Context(), crashed, "backup", ignoreProgress))
			restored = must(Open(opts))
		}
		for _, key := range []string{"in a table", "in the log"} {
			if must(restored.Get([]byte(key), Latest, nil)).Value == nil {
				t.Errorf("crash %d: the backup opened without %q", i, key)
			}
		}
		must(0, restored.Close())
	}
}

func TestBackupRefusals(t *testing.T) {
	data, other := t.TempDir(), t.TempDir()
	s := openStore(t, testOptions(vfs.Default, data))
	must(0, os.WriteFile(filepath.Join(other, "notes.txt"), nil, 0o600))
	whole := filepath.Join(other, "whole")
	must(s.Backup(t.Context(), vfs.Default, whole, ignoreProgress))
	for dir, want := range map[string]string{
		data: "inside the data directory", filepath.Join(data, "tmp", "b"): "inside the data directory",
		other: "not empty", whole: "already holds a data directory",
	} {
		if _, err := s.Backup(t.Context(), vfs.Default, dir, ignoreProgress); err == nil ||
			!strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", dir, err, want)
		}
	}

	ctx, cancel := context.WithCancel(t.Context())
	cancelled := filepath.Join(other, "cancelled")
	if _, err := s.Backup(ctx, vfs.Default, cancelled, func(_, _ int64) { cancel() }); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled backup returned %v", err)
	}
	if _, err := Open(testOptions(vfs.Default, cancelled)); !errors.Is(err, errUnfinishedBackup) {
		t.Errorf("opening a cancelled backup returned %v", err)
	}
	if left := must(os.ReadDir(s.path(stagingFolder))); len(left) != 0 {
		t.Errorf("the backups left %v", left)
	}
}

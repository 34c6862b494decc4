package gc

import (
	"encoding/binary"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"testing"
	"time"

	"github.com/percolite/percolite/txn"
)

// BenchmarkDiskUse rewrites 100,000 rows of 200 random bytes forty times over, with one
// second of history, and reports the size of the directory after each quarter of that.
func BenchmarkDiskUse(b *testing.B) {
	const rows, rowsPerCommit, commitsPerQuarter = 100_000, 100, 10_000
	dir := b.TempDir()
	store := must(txn.Open(txn.Config{Dir: dir, CacheSize: 128 << 20}))
	defer func() { must(0, store.Close()) }()
	settings := Settings{RunInterval: time.Second, LifeTime: time.Second, MaxWaitTime: time.Hour}
	defer Start(store, func() Settings { return settings }, nil).Stop()
	client := store.Connect(1)
	defer client.Close()

	random, value := rand.NewChaCha8([32]byte{}), make([]byte, 200)
	for b.Loop() {
		for quarter := 1; quarter <= 4; quarter++ {
			for range commitsPerQuarter {
				t := must(client.Begin(b.Context(), txn.Options{}))
				for range rowsPerCommit {
					must(random.Read(value))
					must(0, t.Put(binary.BigEndian.AppendUint64([]byte("row"), random.Uint64()%rows), value))
				}
				must(0, t.Commit(b.Context(), txn.Protocols{OnePhase: true}))
			}
			b.ReportMetric(float64(directorySize(dir))/(1<<20), fmt.Sprintf("MiB-after-%dM", quarter))
		}
	}
}

func directorySize(dir string) (size int64) {
	must(0, filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if info, err := entry.Info(); err == nil { // a compaction may have removed it
			size += info.Size()
		}
		return nil
	}))
	return size
}

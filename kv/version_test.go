package kv

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
)

func TestUnknownFeatureIsRefused(t *testing.T) {
	disk := vfs.NewMem()
	must(0, must(Open(testOptions(disk, "data"))).Close())
	must(0, writeDurably(disk, "data", formatFile, fmt.Sprintf(formatLine, formatVersion)+"prepared-transactions\n"))
	if _, err := Open(testOptions(disk, "data")); err == nil || !strings.Contains(err.Error(), "prepared-transactions") {
		t.Errorf("got %v, want a refusal that names the feature", err)
	}
}

func TestUpgradeSurvivesACrashAtEveryStep(t *testing.T) {
	disk := vfs.NewCrashableMem()
	old := openStore(t, testOptions(disk, "data"))
	commit(old, Mutation{[]byte("key"), []byte("value")})
	must(0, writeDurably(disk, "data", formatFile, fmt.Sprintf(formatLine, 1)))
	killed := disk.CrashClone(vfs.CrashCloneCfg{})

	crashes := make(chan *vfs.MemFS, 1000)
	crash := errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind.ReadOrWrite() == errorfs.OpIsWrite {
			for _, kept := range []int{0, 50, 100} {
				rng := rand.New(rand.NewPCG(1, uint64(len(crashes))))
				crashes <- killed.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: kept, RNG: rng})
			}
		}
		return nil
	})
	must(0, must(Open(testOptions(errorfs.Wrap(killed, crash), "data"))).Close())
	close(crashes)

	versions := map[int]bool{}
	for crashed := range crashes {
		versions[must(readFormat(crashed, "data"))] = true
		s := must(Open(testOptions(crashed, "data")))
		value, version := must(s.Get([]byte("key"), Latest, nil)).Value, must(readFormat(crashed, "data"))
		if string(value) != "value" || version != formatVersion {
			t.Errorf("after a crash the value is %q, in format %d", value, version)
		}
		must(0, s.Close())
	}
	if !versions[1] || !versions[formatVersion] {
		t.Errorf("the crashes left only formats %v", versions)
	}
}

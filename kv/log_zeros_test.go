package kv

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// A copy of an open directory is what a kill would leave.
func TestALogThatEndsInZerosKeepsEveryCommit(t *testing.T) {
	dir, killed := t.TempDir(), filepath.Join(t.TempDir(), "copy")
	s := openStore(t, testOptions(vfs.Default, dir))
	const count = 3 * smallSyncsBeforeZeros
	for i := range count {
		commit(s, Mutation{Key: numbered(i), Value: numbered(i)})
	}
	must(0, os.CopyFS(killed, os.DirFS(dir)))
	logs := must(filepath.Glob(filepath.Join(killed, pebbleFolder, "*"+logSuffix)))
	if !bytes.HasSuffix(must(os.ReadFile(logs[len(logs)-1])), zeros[:zerosAhead/2]) {
		t.Fatal("the log was not lengthened")
	}
	recovered := openStore(t, testOptions(vfs.Default, killed))
	for i := range count {
		if got := must(recovered.Get(numbered(i), Latest, nil)); !bytes.Equal(got.Value, numbered(i)) {
			t.Errorf("key %d has %q", i, got.Value)
		}
	}
}

package tempfile

import (
	"errors"
	"os"
	"runtime"
	"testing"

	"github.com/percolite/percolite/kv"
)

func TestFileHasNoNameAndStopsShortOfAFullDisk(t *testing.T) {
	dir := t.TempDir()
	f, err := Create(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	if names, _ := os.ReadDir(dir); len(names) > 0 && runtime.GOOS != "windows" {
		t.Errorf("a kill would leave %v", names)
	}
	if _, err := f.WriteAt([]byte("x"), 1<<60); !errors.Is(err, kv.ErrDiskFull) {
		t.Errorf("growing past the disk: %v", err)
	}
	for _, part := range []string{"ab", "cd"} {
		if _, err := f.Write([]byte(part)); err != nil {
			t.Fatal(err)
		}
	}
	got := make([]byte, 3)
	if _, err := f.ReadAt(got, 1); err != nil || string(got) != "bcd" {
		t.Errorf("read %q, %v", got, err)
	}
}

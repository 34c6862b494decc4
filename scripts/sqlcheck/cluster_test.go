package main

import (
	"path/filepath"
	"testing"

	"github.com/percolite/percolite"
	"github.com/percolite/percolite/scripts/testcluster"
)

// TestCasesOnACluster runs each file on a cluster of two servers, whose regions split and whose requests fail.
func TestCasesOnACluster(t *testing.T) {
	var paths []string
	for _, folder := range []string{"cases", "files"} {
		found, err := filepath.Glob(filepath.Join("..", "..", "testdata", folder, "*.txt"))
		if err != nil {
			t.Fatal(err)
		}
		paths = append(paths, found...)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			cluster, err := testcluster.Start(percolite.Config{Variables: map[string]string{"secure_file_priv": t.TempDir()}}, "0", "0", "0")
			if err != nil {
				t.Fatal(err)
			}
			cluster.Shake(200)
			total, err := run([]string{"cases", "-port", cluster.Port(), path})
			if err != nil || total.failed > 0 || total.passed == 0 {
				t.Errorf("%v; error: %v", total, err)
			}
			if err := cluster.Close(); err != nil {
				t.Error(err)
			}
		})
	}
}

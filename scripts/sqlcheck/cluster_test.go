package main

import (
	"path/filepath"
	"testing"

	"github.com/percolite/percolite"
	"github.com/percolite/percolite/scripts/testcluster"
)

// TestCasesOnACluster runs the files that depend most on the store on a cluster of two
// servers, whose regions split and whose requests fail.
func TestCasesOnACluster(t *testing.T) {
	var paths []string
	for _, pattern := range []string{"cases/alter", "cases/foreign_keys", "cases/insert*", "cases/join*", "cases/update_delete*", "files/load_data"} {
		found, err := filepath.Glob(filepath.Join("..", "..", "testdata", pattern+".txt"))
		if err != nil || len(found) == 0 {
			t.Fatalf("no file matches %s: %v", pattern, err)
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

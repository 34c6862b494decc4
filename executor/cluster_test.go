package executor_test

import (
	"path/filepath"
	"testing"

	"github.com/percolite/percolite"
	"github.com/percolite/percolite/scripts/suites"
	"github.com/percolite/percolite/scripts/testcluster"
)

// startCluster returns a port that gives connections in turn to two servers, of a
// cluster whose regions split and whose requests fail.
func startCluster(t *testing.T) string {
	cluster, err := testcluster.Start(percolite.Config{}, "0", "0", "0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := cluster.Close(); err != nil {
			t.Error(err)
		}
	})
	cluster.Shake(200)
	return cluster.Port()
}

func TestScenariosOnACluster(t *testing.T) {
	testdata := filepath.Join("..", "testdata")
	paths, err := filepath.Glob(filepath.Join(testdata, "scenarios", "*.txt"))
	if err != nil {
		t.Fatal(err)
	}
	suites.Txn(
		t, append(
			[]string{
				"scenarios", "-port", startCluster(t), "-parallel", "8", "-skip",
				filepath.Join(testdata, "tikv-differences.txt"),
			}, paths...)...)
}

func TestRangesOnACluster(t *testing.T) {
	path := filepath.Join("..", "testdata", "scenarios", "tikv", "ranges.txt")
	suites.Txn(t, "scenarios", "-port", startCluster(t), path)
}

func TestHistoriesOnACluster(t *testing.T) {
	for _, mode := range []string{"pessimistic", "optimistic"} {
		for _, level := range []string{"rr", "serializable"} {
			t.Run(mode+"/"+level, func(t *testing.T) {
				suites.Txn(t, "history", "-port", startCluster(t), "-tikv", "-mode", mode, "-isolation", level,
					"-seconds", "2")
			})
		}
	}
}

// TestCasesOnACluster runs the files that depend most on the store on a cluster of two
// servers, whose regions split and whose requests fail.
func TestCasesOnACluster(t *testing.T) {
	var paths []string
	for _, pattern := range []string{"cases/alter", "cases/foreign_keys", "cases/insert*", "cases/join*",
		"cases/programs_[ft]*", "cases/update_delete*", "files/load_data"} {
		found, err := filepath.Glob(filepath.Join("..", "testdata", pattern+".txt"))
		if err != nil || len(found) == 0 {
			t.Fatalf("no file matches %s: %v", pattern, err)
		}
		paths = append(paths, found...)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			cluster, err := testcluster.Start(percolite.Config{
				Variables: map[string]string{"secure_file_priv": t.TempDir()},
			}, "0", "0", "0")
			if err != nil {
				t.Fatal(err)
			}
			cluster.Shake(200)
			suites.SQL(t, "cases", "-port", cluster.Port(), path)
			if err := cluster.Close(); err != nil {
				t.Error(err)
			}
		})
	}
}

package main

import (
	"path/filepath"
	"testing"

	"github.com/percolite/percolite"
	"github.com/percolite/percolite/scripts/testcluster"
)

// startCluster returns a port that gives connections in turn to two servers, of a cluster whose regions split and whose requests fail.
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
	testdata := filepath.Join("..", "..", "testdata")
	paths, err := filepath.Glob(filepath.Join(testdata, "scenarios", "*.txt"))
	if err != nil {
		t.Fatal(err)
	}
	mustPass(t, "scenarios", append([]string{"-port", startCluster(t), "-parallel", "8", "-skip", filepath.Join(testdata, "tikv-differences.txt")}, paths...)...)
}

func TestRangesOnACluster(t *testing.T) {
	path := filepath.Join("..", "..", "testdata", "scenarios", "tikv", "ranges.txt")
	mustPass(t, "scenarios", "-port", startCluster(t), path)
}

func TestHistoriesOnACluster(t *testing.T) {
	for _, mode := range []string{"pessimistic", "optimistic"} {
		for _, level := range []string{"rr", "serializable"} {
			t.Run(mode+"/"+level, func(t *testing.T) {
				mustPass(t, "history", "-port", startCluster(t), "-tikv", "-mode", mode, "-isolation", level, "-seconds", "2")
			})
		}
	}
}

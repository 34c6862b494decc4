package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/percolite/percolite/scripts/testserver"
)

// checkEach runs sqlcheck on each file that matches pattern, against a server of its own.
func checkEach(t *testing.T, pattern string, args ...string) {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join("..", "..", "testdata", pattern))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no file matches %s: %v", pattern, err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), func(t *testing.T) {
			total, err := run(append(args, "-port", testserver.Start(t, nil), path))
			if err != nil || total.failed > 0 || total.passed == 0 {
				t.Errorf("%v; error: %v", total, err)
			}
		})
	}
}

func TestCases(t *testing.T) { checkEach(t, "cases/*.txt", "cases") }

func TestCasesPrimed(t *testing.T) { checkEach(t, "cases/*.txt", "cases", "-primed") }

func TestCasesPrepared(t *testing.T) { checkEach(t, "cases/*.txt", "cases", "-binary") }

// TestOwnFeatures covers what MySQL lacks, so its answers were recorded from Percolite and reviewed.
func TestOwnFeatures(t *testing.T) { checkEach(t, "percolite/*.txt", "cases") }

func TestSQLLogic(t *testing.T) { checkEach(t, "sqllogictest/*.test", "slt") }

// TestFiles covers the statements that reach the server's files. MySQL gave its answers with each name made absolute.
func TestFiles(t *testing.T) {
	port := testserver.Start(t, map[string]string{"secure_file_priv": t.TempDir()})
	total, err := run([]string{"cases", "-port", port, filepath.Join("..", "..", "testdata", "files")})
	if err != nil || total.failed > 0 || total.passed == 0 {
		t.Errorf("%v; error: %v", total, err)
	}
}

// Package golden checks text cases against the answers that are kept beside them.
//
// A case is one line, and its answer is the lines after it that begin with "> ". Other lines are
// comments. To add a case, give it any answer, run go test -update in its package, and read the diff.
package golden

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the answers in testdata")

const marker = "> "

// Check compares the answer to each case with that in the files which match a pattern.
func Check(t *testing.T, pattern string, answer func(input string) string) {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if len(paths) == 0 {
		t.Fatalf("no file matches %s: %v", pattern, err)
	}
	for _, path := range paths {
		checkFile(t, path, answer)
	}
}

func checkFile(t *testing.T, path string, answer func(input string) string) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(string(text), "\n")
	var updated []string
	for i, end := 0, 1; i < len(lines); i, end = end, end+1 {
		for end < len(lines) && strings.HasPrefix(lines[end], marker) {
			end++
		}
		updated = append(updated, lines[i])
		if end == i+1 {
			continue
		}
		got := marker + strings.ReplaceAll(answer(lines[i]), "\n", "\n"+marker)
		if want := strings.Join(lines[i+1:end], "\n"); got != want && !*update {
			t.Errorf("%s:%d: %s\ngot\n%s\nwant\n%s", path, i+1, lines[i], got, want)
		}
		updated = append(updated, got)
	}
	if *update {
		if err := os.WriteFile(path, []byte(strings.Join(updated, "\n")), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

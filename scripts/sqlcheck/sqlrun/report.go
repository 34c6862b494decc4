package sqlrun

import (
	"fmt"
	"strings"
)

// A Tally counts verdicts.
type Tally struct{ passed, failed, skipped int }

func (t Tally) String() string {
	s := fmt.Sprintf("%d passed, %d failed", t.passed, t.failed)
	if t.skipped > 0 {
		s += fmt.Sprintf(", %d skipped", t.skipped)
	}
	return s
}

// A report counts the outcomes of one file and prints its first failures.
type report struct {
	Tally
	path string
	show int
}

func (r *report) fail(line int, sql string, got, want []string) {
	if r.failed++; r.failed > r.show {
		return
	}
	fmt.Printf("FAIL %s:%d\n", r.path, line)
	printBlock("sql", strings.Split(sql, "\n"))
	// Of two long answers, show the part where they begin to differ.
	same := 0
	for same < min(len(got), len(want)) && got[same] == want[same] {
		same++
	}
	if same > maxShownLines/2 {
		note := []string{fmt.Sprintf("(%d equal lines)", same)}
		got, want = append(note, got[same:]...), append(note, want[same:]...)
	}
	printBlock("got", got)
	printBlock("want", want)
}

// abandon fails the n statements that can no longer be run, from line on.
func (r *report) abandon(line int, sql string, n int, cause error) {
	r.failed += n
	fmt.Printf("FAIL %s:%d\n", r.path, line)
	printBlock("sql", strings.Split(sql, "\n"))
	printBlock("got", []string{cause.Error(), fmt.Sprintf("the %d statements from here on count as failed", n)})
}

const maxShownLines = 16

func printBlock(label string, lines []string) {
	if len(lines) == 0 {
		lines = []string{"(nothing)"}
	}
	for i, line := range lines {
		if i == maxShownLines {
			fmt.Printf("  %-4s  (%d more lines)\n", "", len(lines)-i)
			break
		}
		fmt.Printf("  %-4s  %s\n", label, line)
		label = ""
	}
}

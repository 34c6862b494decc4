package query

import (
	"bytes"
	"context"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/value"
)

type spillingHost struct {
	Host
	directory string
}

func (h spillingHost) SpillDirectory() string { return h.directory }

// runtimeWithQuota makes a runtime that must give back its memory and files by the end of the test.
func runtimeWithQuota(t *testing.T, limit int64) *Runtime {
	r := NewRuntime(&plan.Plan{})
	r.Env.Cancel, r.Memory, r.Host = context.Background(), &Quota{limit: limit}, spillingHost{directory: t.TempDir()}
	t.Cleanup(func() {
		if files, _ := os.ReadDir(r.Host.SpillDirectory()); len(files) > 0 || r.Memory.used != 0 {
			t.Errorf("left %d files and %d bytes of the quota in use", len(files), r.Memory.used)
		}
	})
	return r
}

type keyedRow struct {
	key []byte
	row []value.Value
}

// randomRows makes rows that start with their number, and whose keys repeat and share long prefixes.
func randomRows(count, padding int) []keyedRow {
	random, pad := rand.New(rand.NewPCG(1, uint64(count))), value.Text(strings.Repeat("x", padding))
	rows := make([]keyedRow, count)
	for i := range rows {
		key := make([]byte, random.IntN(12))
		for j := range key {
			key[j] = byte(random.IntN(2))
		}
		rows[i] = keyedRow{key, []value.Value{value.Int(int64(i)), pad, value.Null}}
	}
	return rows
}

func checkNextRows(t *testing.T, s *sorter, want []keyedRow) {
	t.Helper()
	for i, expected := range want {
		if ok, err := s.next(); !ok || err != nil || !slices.Equal(s.row, expected.row) {
			t.Fatalf("row %d: got %v, %v, %.20v; want number %v", i, ok, err, s.row, expected.row[0])
		}
	}
}

func TestSorterIsStableWhereverRowsAre(t *testing.T) {
	for name, c := range map[string]struct {
		rows, padding, top int
		quota              int64
		spills             bool
	}{
		"empty":             {},
		"in memory":         {rows: 3000},
		"top":               {rows: 9000, top: 700},
		"one merge":         {rows: 9000, quota: 1, spills: true},
		"top on disk":       {rows: 9000, padding: 200, top: 2000, quota: 1, spills: true},
		"merges of merges":  {rows: 2500, padding: 8 << 10, quota: 1, spills: true},
		"within the budget": {rows: 9000, quota: 4 << 20},
	} {
		t.Run(name, func(t *testing.T) {
			s, rows := &sorter{runtime: runtimeWithQuota(t, c.quota), top: c.top}, randomRows(c.rows, c.padding)
			defer s.reset()
			for _, r := range rows {
				if !s.wants(r.key) {
					continue
				}
				if err := s.add(r.key, r.row); err != nil {
					t.Fatal(err)
				}
			}
			if err := s.finish(); err != nil || s.runs.IsEmpty() == c.spills {
				t.Fatalf("finish: %v, with file %v", err, !s.runs.IsEmpty())
			}
			slices.SortStableFunc(rows, func(a, b keyedRow) int { return bytes.Compare(a.key, b.key) })
			if c.top > 0 {
				checkNextRows(t, s, rows[:c.top])
				return
			}
			checkNextRows(t, s, rows)
			if ok, err := s.next(); ok || err != nil {
				t.Fatalf("after the last row: %v, %v", ok, err)
			}
		})
	}
}

func TestUniqueRowsKeepTheirOrderPastTheQuota(t *testing.T) {
	u := runtimeWithQuota(t, 4000).newUniqueRows()
	defer u.reset()
	seen := map[string]bool{}
	var owed []keyedRow
	for _, r := range randomRows(8000, 300) {
		first, err := u.admit(r.key, r.row)
		if err != nil || first && (seen[string(r.key)] || len(owed) > 0) {
			t.Fatalf("row %v: admitted %v, %v", r.row[0], first, err)
		}
		if !first && !seen[string(r.key)] {
			owed = append(owed, r)
		}
		seen[string(r.key)] = true
	}
	if err := u.finish(); err != nil || len(owed) == 0 {
		t.Fatalf("finish: %v, with %d rows set aside", err, len(owed))
	}
	checkNextRows(t, &u.byNumber, owed)
	if ok, err := u.byNumber.next(); ok || err != nil {
		t.Fatalf("after the last row: %v, %v", ok, err)
	}
}

package parse

import (
	"strings"
	"testing"

	"github.com/percolite/percolite/sql/value"
)

func TestLongListsHaveShortDigests(t *testing.T) {
	rows := strings.Repeat(", (-2.5, 'it''s )', NULL)", 1000)
	const collapsed = "INSERT `t` VALUES (...) /* , ... */"
	for tail, want := range map[string]string{
		"":                    "",
		", (0x1, 2e3)" + rows: "",
		", (a - 1, -1);":      " , ( `a` - ?, ... )",
		" on duplicate key update a = a in (" + strings.Repeat("1,", 1000) + "2)": "" +
			" ON DUPLICATE KEY UPDATE `a` = `a` IN (...)",
	} {
		sql, want := "insert t values (1, 2)"+rows+tail, collapsed+want
		if got := string(AppendDigest(nil, sql, value.DefaultMode)); got != want {
			t.Errorf("%.60s: got %s", tail, got)
		}
	}
}

// FuzzDigest requires a bounded text that leaves what was before it alone, and hides a string that comes first.
func FuzzDigest(f *testing.F) {
	f.Add(", (1),(2), (-3) /*+ a(1) */ @@x.y `a``b`")
	f.Add(") select /*+ x */ - -1")
	f.Fuzz(func(t *testing.T, sql string) {
		const before = "( ? , "
		got := string(AppendDigest([]byte(before), "'secret' "+sql, value.DefaultMode))
		if !strings.HasPrefix(got, before) || len(got) > 5*MaxDigestLength ||
			strings.Count(got, "secret") > strings.Count(sql, "secret") {
			t.Errorf("got %q", got)
		}
		Outline(got)
		FillParameters(sql, value.DefaultMode, 100, func(int) string { return "1" })
	})
}

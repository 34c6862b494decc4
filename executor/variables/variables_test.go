package variables

import (
	"strings"
	"testing"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/value"
)

func TestRestoreReachesTheChangesOfInnerStatements(t *testing.T) {
	user := NewUser(nil)
	var earlier, outer, inner Undo
	set := func(name string, n int64, undo *Undo) {
		t.Helper()
		env := expr.Env{Context: new(value.Context)}
		if err := user.Set(name, value.Int(n), value.BigIntType(false), &env, undo); err != nil {
			t.Fatal(err)
		}
	}
	set("a", 1, &earlier)
	set("a", 2, &outer)
	set("a", 3, &inner)
	set("b", 4, &inner)
	outer.Include(&inner)
	user.Restore(&outer)
	if a, _ := user.Get("a"); a.Int() != 1 {
		t.Errorf("@a is %v, want 1", a)
	}
	if b, typ := user.Get("b"); !b.IsNull() || typ != unsetType {
		t.Errorf("@b is %v, want it unset", b)
	}
}

func TestSizeIsBounded(t *testing.T) {
	user := NewUser(nil)
	large := value.Bytes(strings.Repeat("x", maxBytes/4-1024))
	set := func(name string) error {
		env := expr.Env{Context: new(value.Context)}
		return user.Set(name, large, value.TypeOf(large, value.CollationBinary), &env, new(Undo))
	}
	for _, name := range []string{"a", "b", "c", "d", "a"} {
		if err := set(name); err != nil {
			t.Fatal(name, err)
		}
	}
	if err := set("e"); !errTooLarge.Matches(err) {
		t.Errorf("past the limit: %v", err)
	}
}

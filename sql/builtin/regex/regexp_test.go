package regex

import (
	"strings"
	"testing"
)

// The limits and the names of groups are private to the library, and reached by reflection.
func TestRegexpReachesTheLibrarysPrivateFields(t *testing.T) {
	search := func(pattern, subject string) (*Regexp, error) {
		r, err := Compile(pattern, Options{})
		if err != nil {
			t.Fatal(err)
		}
		r.Reset([]rune(subject), 0)
		_, err = r.Next()
		return r, err
	}
	r, err := search("(x)?(?<run>a+)+b", strings.Repeat("a", 14))
	if group, _ := r.GroupNamed("run"); err != nil || group != 2 {
		t.Errorf("a search within MySQL's time limit gave %v, and the named group is number %d", err, group)
	}
	if _, err := search("(a+)+b", strings.Repeat("a", 40)); !errRegexpTimeout.Matches(err) {
		t.Errorf("a runaway search gave %v", err)
	}
	if _, err := search(strings.Repeat("()", 500)+"(a|b)*c", strings.Repeat("a", 10000)); !errRegexpStack.Matches(err) {
		t.Errorf("a deep search gave %v", err)
	}
}

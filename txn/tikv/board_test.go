package tikv

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestBoardIsUpgradedOnceOlderServersAreGone(t *testing.T) {
	const now = 100
	for stored, refusal := range map[string]string{
		`{"Format":1}`: "",
		`{"Format":1,"Seats":[{"ID":1,"Expiry":99}]}`:                       "",
		`{"Format":1,"Seats":[{"ID":1,"Expiry":99},{"ID":2,"Expiry":100}]}`: "older servers",
		`{"Format":2,"Seats":[{"ID":1,"Expiry":100}]}`:                      "",
		`{"Format":2,"Features":["change-log"]}`:                            "change-log",
		`{"Format":3}`:                                                      "newer",
	} {
		b := newBoard()
		if err := json.Unmarshal([]byte(stored), b); err != nil {
			t.Fatal(err)
		}
		err := b.accept(now)
		accepted := err == nil && b.Format == boardFormat
		if accepted != (refusal == "") || err != nil && !strings.Contains(err.Error(), refusal) {
			t.Errorf("%s: got format %d and %v, want a refusal with %q", stored, b.Format, err, refusal)
		}
	}
}

package tikv_test

import (
	"strings"
	"testing"
)

func TestAClusterOfFormat1IsUpgradedAsAServerJoins(t *testing.T) {
	cluster := newMock(t)
	kv, err := cluster.NewLink().Dial()
	must(t, err)
	defer func() { must(t, kv.Close()) }()
	old, err := kv.Begin()
	must(t, err)
	const killedServer = `{"ID":1,"Slot":0,"Joined":1,"Expiry":2,"Seen":3}`
	board := `{"Format":1,"Revision":3,"LastMember":1,"Seats":[` + killedServer + `],"Subjects":{"schema":2}}`
	must(t, old.Set([]byte("pcl/board"), []byte(board)))
	must(t, old.Set([]byte("pcl/dk"), []byte("kept")))
	must(t, old.Commit(t.Context()))

	if got := get(t, join(t, cluster.NewLink().URL()), "k"); got != "kept" {
		t.Errorf("the value is %q", got)
	}
	after, err := kv.Begin()
	must(t, err)
	stored, err := after.Get(t.Context(), []byte("pcl/board"))
	must(t, err)
	must(t, after.Rollback())
	if !strings.HasPrefix(string(stored.Value), `{"Format":2,`) {
		t.Errorf("the board is %s", stored.Value)
	}
}

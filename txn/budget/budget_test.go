package budget

import "testing"

func TestAccountsShareTheBudget(t *testing.T) {
	const mib = 1 << 20
	b := New(100 * mib)
	first, second := b.Open(Statements), b.Open(Writes)
	steps := []struct {
		account *Account
		size    int64
		want    bool
	}{
		{&first, 51 * mib, false},
		{&first, 50 * mib, true},
		{&second, 26 * mib, false},
		{&second, 25 * mib, true},
		{&first, 51 * mib, false},
		{new(b.Open(Locks)), Unreserved, true},
	}
	for i, step := range steps {
		if got := step.account.Covers(step.size); got != step.want {
			t.Errorf("step %d: got %v", i, got)
		}
	}
	first.Shrink(0)
	if !second.Covers(50*mib) || b.Reserved(Statements) != 0 || b.Reserved(Writes) != 50*mib {
		t.Error("what one gave back did not pass to the other")
	}
}

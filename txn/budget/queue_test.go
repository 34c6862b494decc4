package budget

import (
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

const testLimit = 80 << 20

func admitted(t *testing.T, b *Budget, size int64, holdsLocks bool) *Account {
	t.Helper()
	a := b.Open(Packets)
	if err := a.Admit(t.Context(), size, holdsLocks); err != nil {
		t.Error(err)
	}
	return &a
}

func TestWorkWaitsItsTurnWhileTheQueueMoves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := New(testLimit)
		order := make(chan int, 4)
		for i := range cap(order) {
			go func() {
				a := admitted(t, b, 2*testLimit, false)
				time.Sleep(stallLimit * 2 / 3)
				if got := b.Reserved(Packets); got != testLimit/2 {
					t.Errorf("%d bytes are reserved", got)
				}
				a.Shrink(0)
				order <- i
			}()
			synctest.Wait()
		}
		if got := []int{<-order, <-order, <-order, <-order}; !slices.IsSorted(got) {
			t.Errorf("ran in the order %v", got)
		}
	})
}

func TestAdmissionDoesNotWaitForever(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := New(testLimit)
		idle := b.Open(Locks)
		idle.Needs(testLimit)
		admitted(t, b, testLimit/2, false)
		idle.Shrink(0)
		admitted(t, b, testLimit/4, true)
		late := b.Open(Packets)
		if err := late.Admit(t.Context(), testLimit/4, true); !errors.Is(err, ErrNoRoom) {
			t.Errorf("behind a stalled queue: %v", err)
		}
	})
}

func TestCachesGetASmallShare(t *testing.T) {
	b := New(testLimit)
	first, second := b.Open(PlanCaches), b.Open(PlanCaches)
	if !first.Spares(testLimit/8) || second.Spares(1<<20) {
		t.Errorf("the caches have %d bytes", b.Reserved(PlanCaches))
	}
}

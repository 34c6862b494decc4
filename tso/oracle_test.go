package tso

import (
	"errors"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"
)

func TestTimestampsRiseAcrossCrashesAndClockSteps(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rng, now := rand.New(rand.NewPCG(1, 2)), time.Now()
		var saved, last uint64
		start := func() *Oracle {
			return New(func() time.Time { return now }, saved, func(ceiling uint64) error {
				saved = ceiling
				return nil
			})
		}
		o := start()
		for range 5000 {
			now = now.Add(time.Duration(rng.IntN(4100)-2000) * time.Millisecond)
			if rng.IntN(10) == 0 {
				o = start()
			}
			ts, err := o.Next()
			synctest.Wait()
			if err != nil || ts <= last || ts < FromTime(now) || ts >= saved {
				t.Fatalf("got %d (%v) after %d, at %d, under the ceiling %d", ts, err, last, FromTime(now), saved)
			}
			last = ts
		}
	})
}

func TestCleanRestartFollowsTheClock(t *testing.T) {
	now := time.UnixMilli(1_700_000_000_000)
	var saved uint64
	for range 3 {
		o := New(func() time.Time { return now }, saved, func(ceiling uint64) error {
			saved = ceiling
			return nil
		})
		if ts, err := o.Next(); err != nil || !Physical(ts).Equal(now) {
			t.Fatalf("got a timestamp of %v (%v) at %v", Physical(ts), err, now)
		}
		if err := o.Close(); err != nil {
			t.Fatal(err)
		}
	}
}

func TestNothingIsIssuedWithoutACeiling(t *testing.T) {
	failure := errors.New("disk failure")
	if ts, err := New(time.Now, 0, func(uint64) error { return failure }).Next(); !errors.Is(err, failure) {
		t.Errorf("got %d, %v", ts, err)
	}
}

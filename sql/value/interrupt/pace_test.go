package interrupt

import (
	"context"
	"errors"
	"testing"
)

func TestWorkEndsSoonAfterItsContext(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	pace := Pace{Cancel: ctx}
	if !pace.Step(stepsPerCheck) {
		t.Fatalf("the work was stopped by %v", pace.Err)
	}
	killed := errors.New("killed")
	cancel(killed)
	if !pace.Step(stepsPerCheck-1) || pace.Step(1) || !errors.Is(pace.Err, killed) {
		t.Errorf("the work should stop at the next check, but has the error %v", pace.Err)
	}
}

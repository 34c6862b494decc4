package wire

import "time"

const (
	// largePacket is the size from which packets take turns: parsing and running one takes several times its size in memory.
	largePacket = 4 << 20
	// turnWait ends a wait that may be circular, when those with a turn want the waiter's locks.
	turnWait = time.Minute
)

// A turn is one connection's claim on the slots that a server has for large packets.
type turn struct {
	// slots is nil if there is no limit.
	slots chan struct{}
	held  bool
}

// take reports false if no slot came free in time.
func (t *turn) take() bool {
	if t.slots == nil {
		return true
	}
	select {
	case t.slots <- struct{}{}:
		t.held = true
	case <-time.After(turnWait):
	}
	return t.held
}

func (t *turn) end() {
	if t.held {
		t.held = false
		<-t.slots
	}
}

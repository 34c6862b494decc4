package wire

import (
	"runtime"
	"sync/atomic"
	"time"
)

// watchInterval is how often the watchdog looks at each connection.
const watchInterval = 40 * time.Millisecond

// A phase is what a connection is doing.
type phase uint64

const (
	phaseLogin   phase = iota // bounded by a deadline of its own
	phaseIdle                 // waiting for a command
	phaseReading              // waiting for the rest of one, or for a file
	phaseWriting
	phaseRunning
	phaseCount
)

// A progress lets one watchdog time every connection, so that a command costs a
// few atomic stores, and no timer, deadline or look at the clock.
type progress struct {
	// step is the current phase, plus phaseCount for each earlier one.
	step atomic.Uint64
	// limits holds the time.Duration that each phase may last, or zero for any time.
	limits [phaseCount]atomic.Int64
}

func (p *progress) enter(next phase) {
	step := p.step.Load()
	p.step.Store(step - step%uint64(phaseCount) + uint64(phaseCount+next))
}

// A sighting is when the watchdog first saw a connection at a step.
type sighting struct {
	step uint64
	time time.Time
}

// watch runs for as long as the server has connections.
func (s *Server) watch(stop <-chan struct{}) {
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	var conns []*conn
	for {
		select {
		case <-stop:
			return
		case now := <-ticker.C:
			conns = s.connections(conns[:0])
			select {
			case <-stop:
				return // these belong to the next watchdog
			default:
			}
			active := 0
			for _, c := range conns {
				if c.inspect(now) {
					active++
				}
			}
			s.countActive(max(active, 1))
			clear(conns)
		}
	}
}

// countActive leaves one processor for the store's own work.
func (s *Server) countActive(connections int) {
	s.spareCores.Store(2*connections <= min(runtime.NumCPU(), runtime.GOMAXPROCS(0)-1))
}

// inspect ends a phase that has lasted too long, and a statement whose client has gone.
// It reports whether the connection has been at work since the last look.
func (c *conn) inspect(now time.Time) (active bool) {
	step := c.progress.step.Load()
	if step != c.seen.step {
		c.seen = sighting{step, now}
		return true
	}
	current := phase(step) % phaseCount
	limit := time.Duration(c.progress.limits[current].Load())
	switch {
	case current == phaseRunning:
		if hungUp(c.socket) {
			c.disconnect()
			c.abort() // again at each look, in case the statement had not yet begun to listen
		}
	case limit == 0 || now.Sub(c.seen.time) < limit:
	case current == phaseWriting:
		c.disconnect()
	default:
		c.interruptRead()
	}
	return current == phaseRunning
}

func (c *conn) abort() {
	c.sessionMu.Lock()
	defer c.sessionMu.Unlock()
	if c.session != nil {
		c.session.Abort()
	}
}

// interruptRead fails the read in progress and all later ones, but lets a last message be written.
func (c *conn) interruptRead() { _ = c.socket.SetReadDeadline(time.Unix(1, 0)) }

// disconnect may be called from any goroutine. The watchdog then aborts a running statement.
func (c *conn) disconnect() { _ = c.socket.Close() }

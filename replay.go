package percolite

import (
	"context"
	"time"

	"github.com/percolite/percolite/executor/replica"
	"github.com/percolite/percolite/sql/gtid"
)

// A ReplayEnd says where [Server.Replay] stops. The zero ReplayEnd is the end of the files.
type ReplayEnd struct {
	// Time, unless zero, leaves out the first transaction that was committed then or later, and all after it.
	Time time.Time
	// GTID, unless empty, leaves out that transaction, and all after it.
	GTID string
}

// Replay applies the files of a binary log with GTIDs, in the order given, and passes over the transactions that
// the server has. On a restored backup, that is point-in-time recovery. It returns the last transaction that
// it reached and when that was committed, or "". It fails if transactions are missing between the data and
// the files, if the data is already past the end, or if the files lack the GTID that end names.
func (s *Server) Replay(ctx context.Context, files []string, end ReplayEnd) (last string, at time.Time, err error) {
	until := replica.Until{Time: end.Time}
	if end.GTID != "" {
		g, err := gtid.Parse(end.GTID)
		if err != nil {
			return "", time.Time{}, err
		}
		until.Before = gtid.Set{}
		until.Before.Add(g)
	}
	s.lifetime.RLock()
	defer s.lifetime.RUnlock()
	if s.closed {
		return "", time.Time{}, errClosed
	}
	done, err := s.engine.Replay(ctx, files, until)
	if !done.Last.IsZero() {
		last = done.Last.String()
	}
	return last, done.Committed, err
}

package tikv

import (
	"context"
	"errors"

	"github.com/percolite/percolite/txn"
)

// A cluster's files are TiKV's, which has its own tools to copy, check and measure them.

func (s *store) Backup(context.Context, string, string, func(done, total int64)) (txn.Backup, error) {
	return txn.Backup{}, errors.ErrUnsupported
}

func (s *store) Verify(context.Context, txn.Span, func([]byte, string) error) error { return nil }

func (s *store) Measure() []txn.Measurement { return nil }

func (s *store) Fault() error { return nil }

// Failed is closed once this server has been evicted: its connections believe that they hold locks which are gone.
func (s *store) Failed() <-chan struct{} { return s.member.evicted }

func (s *store) Err() error {
	select {
	case <-s.member.evicted:
		return txn.ErrEvicted
	default:
		return nil
	}
}

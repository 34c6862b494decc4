package session

import (
	"context"

	"github.com/percolite/percolite/txn"
)

// SharesSnapshot implements query.Host. Buffered writes, and the locks of SERIALIZABLE, belong to one transaction.
func (s *Session) SharesSnapshot(t txn.Txn) bool {
	return t == s.tx.current && !s.tx.wrote && (!s.tx.open || s.tx.traits.isolation != txn.Serializable)
}

// ReadAt implements query.Host.
func (s *Session) ReadAt(ctx context.Context, ts uint64, read func(txn.Txn) error) error {
	client := s.Server.Store.Connect(0)
	defer client.Close()
	t, err := client.Begin(ctx, txn.Options{AsOf: ts})
	if err != nil {
		return err
	}
	t.BeginStatement(ctx, 0)
	return read(t)
}

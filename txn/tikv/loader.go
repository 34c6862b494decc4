package tikv

import (
	"context"

	"github.com/percolite/percolite/txn"
)

// loadBatchBytes is how much a loader writes in one transaction.
const loadBatchBytes = 1 << 20

// A loader writes through ordinary transactions.
type loader struct {
	client txn.Client
	// batch is nil between transactions.
	batch *transaction
}

func (s *store) NewLoader(span txn.Span) (txn.Loader, error) {
	if len(span.End) == 0 {
		return nil, errEmpty
	}
	return &loader{client: s.Connect(0)}, nil
}

// unlimited frees a loader from the limits on users' transactions.
var unlimited = txn.Config{
	TotalSizeLimit: txn.DefaultTotalSizeLimit, EntrySizeLimit: txn.DefaultTotalSizeLimit,
	KeySizeLimit: txn.ClusterKeySizeLimit,
}

func (l *loader) Add(key, value []byte) error {
	if l.batch == nil {
		t, err := l.client.Begin(context.Background(), txn.Options{})
		if err != nil {
			return err
		}
		l.batch = t.(*transaction)
		l.batch.buffer = txn.NewWriteBuffer(&unlimited)
	}
	if err := l.batch.Put(key, value); err != nil || l.batch.bufferBytes.Load() < loadBatchBytes {
		return err
	}
	return l.commit()
}

func (l *loader) commit() error {
	batch := l.batch
	l.batch = nil
	if batch == nil {
		return nil
	}
	return batch.Commit(context.Background(), txn.Protocols{OnePhase: true})
}

func (l *loader) Finish() error {
	defer l.client.Close()
	return l.commit()
}

func (l *loader) Abort() { l.client.Close() }

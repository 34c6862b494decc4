package kv

import "sync"

// An action is one step of one transaction. It holds the transaction's latch, reads
// through a cursor and fills a batch, which changes nothing until it is applied.
type action struct {
	*batch
	cursor  *cursor
	startTS uint64
	latch   *sync.Mutex // nil once released
}

func (s *Store) beginAction(startTS uint64) (action, error) {
	latch := s.takeLatch(startTS)
	c, err := s.pointCursor()
	if err != nil {
		latch.Unlock()
		return action{}, err
	}
	return action{s.newBatch(), c, startTS, latch}, nil
}

func (a *action) end() {
	a.unlatch()
	a.cursor.close()
	a.close()
}

func (a *action) unlatch() {
	if a.latch != nil {
		a.latch.Unlock()
		a.latch = nil
	}
}

// decide applies the write that commits the transaction, and waits until it is
// durable. The latch is not held over the sync.
func (a *action) decide() error {
	if err := a.startSync(); err != nil {
		return err
	}
	a.unlatch()
	return a.awaitSync()
}

// holds reports whether key has the transaction's lock.
func (a *action) holds(key []byte) bool {
	_, ok := a.store.ownLock(key, a.startTS)
	return ok
}

package session

import "github.com/percolite/percolite/sql/wire"

// RunOnce is [Session.Run] for work that reads a stream, and so cannot be run again.
// On a remote store it must be made of parts. If it loses at commit, that is its error.
func (s *Session) RunOnce(work Work) (wire.Result, error) {
	before := s.checkpoint()
	result, err := s.runInTransaction(work, &before)
	if err != nil || s.tx.open {
		return result, err
	}
	return result, s.commitWrites()
}

// RunPart runs a part of such work that can be run again, as a statement of the same transaction.
func (s *Session) RunPart(work Work) error {
	before := s.checkpoint()
	_, err := s.runInTransaction(work, &before)
	return err
}

package kv

// Heartbeat extends the time to live of a transaction's primary lock to ttl
// milliseconds after startTS. If the lock is gone it does nothing; the coordinator
// learns why when it commits.
//
// A repeat, or a late heartbeat with a shorter ttl, changes nothing.
func (s *Store) Heartbeat(primary []byte, startTS, ttl uint64) error {
	a, err := s.beginAction(startTS)
	if err != nil {
		return err
	}
	defer a.end()
	lock, ok := s.ownLock(primary, startTS)
	if !ok || lock.TTL >= ttl {
		return nil
	}
	record, err := a.cursor.lock(primary)
	if err != nil {
		return err
	}
	lock.LockInfo = lock.clone()
	lock.TTL = ttl
	a.putLock(lock, record)
	return a.apply()
}

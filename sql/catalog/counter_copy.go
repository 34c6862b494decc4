package catalog

// FollowCounters makes the auto-increment counters of a store just copied from
// original's go on where those are, and not from the ceilings that they had stored.
func (c *Catalog) FollowCounters(original *Catalog) {
	original.countersMu.RLock()
	defer original.countersMu.RUnlock()
	for id, counter := range original.counters {
		counter.mu.Lock()
		next := counter.next
		counter.mu.Unlock()
		if id.note == noteAutoIncrement && c.Schema().TableByID(id.table) != nil {
			c.counter(id).reset(next)
		}
	}
}

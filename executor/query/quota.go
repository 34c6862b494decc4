package query

import "github.com/percolite/percolite/sql/sqlerr"

// A Quota bounds the memory that one statement's operators hold.
type Quota struct {
	limit, used int64
}

// Reset starts a statement that may hold limit bytes, or any number if limit is not positive.
func (q *Quota) Reset(limit int64) { *q = Quota{limit: limit} }

// TryReserve charges n bytes, unless that would pass the limit: then the caller spills.
func (q *Quota) TryReserve(n int) bool {
	if q.limit > 0 && q.used+int64(n) > q.limit {
		return false
	}
	q.used += int64(n)
	return true
}

// Reserve charges n bytes for what cannot spill, or fails the statement.
func (q *Quota) Reserve(n int) error {
	if !q.TryReserve(n) {
		return sqlerr.MemoryQuota.New()
	}
	return nil
}

// Release gives back n bytes.
func (q *Quota) Release(n int) { q.used -= int64(n) }

package query

import (
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/txn/budget"
)

// A Quota bounds the memory that one statement's operators hold, within the server's budget.
// Only the connection's goroutine uses it.
type Quota struct {
	limit, used int64
	account     budget.Account
	// buffered is what parallel scans hold besides used, on the account buffers.
	buffered int64
	buffers  budget.Account
}

// NewQuota returns a quota that draws on b.
func NewQuota(b *budget.Budget) Quota {
	return Quota{account: b.Open(budget.Statements), buffers: b.Open(budget.ScanBuffers)}
}

// Reset starts a statement that may hold limit bytes, or any number if limit is not positive.
func (q *Quota) Reset(limit int64) {
	q.limit, q.used = limit, 0
	q.account.Shrink(0)
	q.releaseBuffers(q.buffered)
}

// Restart starts the statement again, under the same limit.
func (q *Quota) Restart() { q.Reset(q.limit) }

// Remaining returns the limit for a statement that runs inside this one.
func (q *Quota) Remaining() int64 {
	if q.limit <= 0 {
		return 0
	}
	return max(q.limit-q.used, 1)
}

// hasRoom reports whether n more bytes are within a percentage of the limit.
func (q *Quota) hasRoom(n, share int64) bool {
	return q.limit <= 0 || q.used+q.buffered+n <= q.limit/100*share
}

// tryBuffers charges n bytes for a parallel scan, if there is room.
func (q *Quota) tryBuffers(n int64) bool {
	if !q.hasRoom(n, sortShare) || !q.buffers.Covers(q.buffered+n) {
		return false
	}
	q.buffered += n
	return true
}

func (q *Quota) releaseBuffers(n int64) {
	q.buffered = max(q.buffered-n, 0)
	q.buffers.Shrink(q.buffered)
}

// The percentages of the quota past which a holder spills. What a hash table
// turns away goes to a sorter, and what cannot spill needs room too.
const hashShare, sortShare = 50, 75

// smallestValueLimit is what values under construction may take whatever the quota: the default max_allowed_packet.
const smallestValueLimit = 64 << 20

// A charge is the part of the statement's quota that one holder uses.
type charge struct {
	quota *Quota
	held  int
}

// try charges n bytes, unless the statement would then use more than a percentage of its quota, or of the budget.
func (c *charge) try(q *Quota, n int, share int64) bool {
	if !q.hasRoom(int64(n), share) || !q.account.Covers(q.used+int64(n)) {
		return false
	}
	c.add(q, n)
	return true
}

// must charges n bytes for a value under construction, which cannot spill, or fails the statement.
// What the other holders have does not count against it, since they make way. n may be negative.
func (c *charge) must(q *Quota, n int) error {
	switch {
	case n <= 0:
		c.giveBack(-n)
		return nil
	case q.limit > 0 && int64(c.held+n) > max(q.limit, smallestValueLimit):
		return sqlerr.MemoryQuota.New()
	case !q.account.Needs(q.used + int64(n)):
		return sqlerr.ServerMemory.New()
	}
	c.add(q, n)
	return nil
}

func (c *charge) add(q *Quota, n int) {
	c.quota, c.held = q, c.held+n
	q.used += int64(n)
}

func (c *charge) giveBack(n int) {
	if n > 0 {
		c.held -= n
		c.quota.used -= int64(n)
		c.quota.account.Shrink(max(c.quota.used, 0))
	}
}

func (c *charge) release() { c.giveBack(c.held) }

package query

import (
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/txn/budget"
)

var errServerMemory = sqlerr.Define(8176, "HY000",
	"Your query has been cancelled because the server has no memory left for it. Try again later")

// A Quota bounds the memory that one statement's operators hold, within the server's budget.
// Only the connection's goroutine uses it.
type Quota struct {
	limit, used int64
	account     budget.Account
}

// NewQuota returns a quota that draws on b.
func NewQuota(b *budget.Budget) Quota { return Quota{account: b.Open(budget.Statements)} }

// Reset starts a statement that may hold limit bytes, or any number if limit is not positive.
func (q *Quota) Reset(limit int64) {
	q.limit, q.used = limit, 0
	q.account.Shrink(0)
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

// Reserve charges n bytes for what cannot spill, or fails the statement.
func (q *Quota) Reserve(n int) error {
	if q.limit > 0 && q.used+int64(n) > q.limit {
		return sqlerr.MemoryQuota.New()
	}
	if !q.account.Needs(q.used + int64(n)) {
		return errServerMemory.New()
	}
	q.used += int64(n)
	return nil
}

// The percentages of the quota past which a holder spills. What a hash table
// turns away goes to a sorter, and what cannot spill needs room too.
const hashShare, sortShare = 50, 75

// A charge is the part of the statement's quota that one holder uses.
type charge struct {
	quota *Quota
	held  int
}

// try charges n bytes, unless the statement would then use more than a percentage of its quota, or of the budget.
func (c *charge) try(q *Quota, n int, share int64) bool {
	if q.limit > 0 && q.used+int64(n) > q.limit/100*share || !q.account.Covers(q.used+int64(n)) {
		return false
	}
	return c.must(q, n) == nil
}

// must charges n bytes, or fails the statement.
func (c *charge) must(q *Quota, n int) error {
	err := q.Reserve(n)
	if err == nil {
		c.quota, c.held = q, c.held+n
	}
	return err
}

func (c *charge) release() {
	if c.held > 0 {
		c.quota.used -= int64(c.held)
		c.quota.account.Shrink(c.quota.used)
		c.held = 0
	}
}

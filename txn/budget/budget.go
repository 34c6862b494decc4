// Package budget shares one amount of memory among all the work of a server.
//
// Whoever is about to hold more asks first. If it is refused, it spills what it
// has to disk or, where it cannot, fails its statement. Only work that has not
// begun waits, in [Account.Admit]. A [Budget] is safe for concurrent use.
//
// The package is internal to Percolite and makes no promise to other programs.
package budget

import "sync/atomic"

// A Use is what memory is held for.
type Use uint8

// The uses.
const (
	Statements Use = iota
	Writes
	Locks
	ScanBuffers
	SchemaChanges
	Packets
	ParseTrees
	PreparedStatements
	Cursors
	PlanCaches
	UserVariables
	ColumnCache
	UseCount
)

var useNames = [UseCount]string{
	"statements", "writes", "locks", "scan_buffers", "schema_changes", "packets", "parse_trees",
	"prepared_statements", "cursors", "plan_caches", "user_variables", "column_cache",
}

func (u Use) String() string { return useNames[u] }

// A Budget counts the bytes that are reserved.
type Budget struct {
	limit  int64
	total  atomic.Int64
	byUse  [UseCount]atomic.Int64
	queues [UseCount]queue
}

// New returns a budget of limit bytes.
func New(limit int64) *Budget {
	b := &Budget{limit: limit}
	for use := range b.queues {
		b.queues[use].head = make(chan struct{}, 1)
	}
	return b
}

// Limit returns the size of the budget.
func (b *Budget) Limit() int64 { return b.limit }

// Reserved returns the bytes that are reserved for a use.
func (b *Budget) Reserved(use Use) int64 { return b.byUse[use].Load() }

// Unreserved is what an Account may hold without asking, so that small work never touches the budget and is
// never refused.
const Unreserved = 256 << 10

// An Account is the part of a budget that one holder has. It belongs to one goroutine.
// The zero Account has no budget, and refuses nothing.
type Account struct {
	budget   *Budget
	use      Use
	reserved int64
}

// Open returns an account that has reserved nothing. If b is nil, that is the zero Account.
func (b *Budget) Open(use Use) Account { return Account{budget: b, use: use} }

// Covers reports whether the holder may have size bytes in all, and reserves more if need be.
// Nobody gets more than half of what the others have left, so the first to ask cannot starve the rest.
// An eighth of the budget is kept for Needs.
func (a *Account) Covers(size int64) bool {
	return a.has(size) || a.reserve(size, max(size, a.budget.smallShare()))
}

// Needs is Covers for a holder that cannot spill, and may therefore have all that is left.
func (a *Account) Needs(size int64) bool { return a.has(size) || a.reserve(size, 0) }

// Spares is Covers for a cache, which can do without. All holders of its use get an eighth of the budget at most.
func (a *Account) Spares(size int64) bool {
	if a.has(size) {
		return true
	}
	b := a.budget
	return b.Reserved(a.use)+size-a.reserved <= b.smallShare() && a.reserve(size, b.limit/2)
}

func (b *Budget) smallShare() int64 { return b.limit / 8 }

// has reports whether size needs no more reservation.
func (a *Account) has(size int64) bool { return size <= a.reserved+Unreserved || a.budget == nil }

func (a *Account) reserve(size, toLeave int64) bool {
	b, more := a.budget, size-a.reserved
	if b.total.Add(more)+toLeave > b.limit {
		b.total.Add(-more)
		return false
	}
	b.byUse[a.use].Add(more)
	a.reserved = size
	return true
}

// Shrink gives back what is reserved beyond size.
func (a *Account) Shrink(size int64) {
	if surplus := a.reserved - size; surplus > 0 {
		a.budget.total.Add(-surplus)
		a.budget.byUse[a.use].Add(-surplus)
		a.reserved = size
	}
}

package txn

import "github.com/percolite/percolite/kv/span"

// UnlockRange breaks the protocol: it takes away the range that a pessimistic search has locked.
func UnlockRange(it Iterator) {
	if s, locks := it.(*search); locks && s.lock != nil {
		s.retractTo(span.Span(s.Span).FarEdge(!s.Reverse))
	}
}

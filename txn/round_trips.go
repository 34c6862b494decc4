package txn

// RoundTrips is the part of a Txn that spares a remote store a round trip for each row.
// None of it changes a result, and the embedded store needs none of it.
type RoundTrips interface {
	// IsRemote reports whether reading ahead gains anything, and whether Confirm can return ErrStale.
	IsRemote() bool
	Prefetch(Prefetch) error
	// ScanIndex is Scan that prefetches, a page at a time, the keys that its entries lead to.
	ScanIndex(span Span, reverse bool, read Read, leadsTo LeadsTo) (Iterator, error)

	// Defer lets the running statement go on without waiting for its locks, as if they
	// were granted and found what it expected. Nothing of it may be shown until Confirm.
	Defer()
	// Confirm takes the locks. It returns outcome, the statement's own, if the statement
	// was right, and otherwise ErrStale: the rerun is then told what the locks found.
	Confirm(outcome error) error
}

// A Prefetch names reads that are about to be made. It locks nothing.
type Prefetch struct {
	// Keys are for Get or GetLocked, and Spans for scans in the direction Reverse.
	Keys    [][]byte
	Spans   []Span
	Reverse bool
	Read    Read
	// LeadsTo, unless nil, names more keys for what is found.
	LeadsTo LeadsTo
}

// A Guess is what a caller of GetLocked expects to find. After Defer it may be the answer.
type Guess uint8

// After GuessPresent the caller may ask only whether the value is nil.
const (
	NoGuess Guess = iota
	GuessAbsent
	GuessPresent
)

func (t *transaction) IsRemote() bool              { return false }
func (t *transaction) Prefetch(Prefetch) error     { return nil }
func (t *transaction) Defer()                      {}
func (t *transaction) Confirm(outcome error) error { return outcome }

func (t *transaction) ScanIndex(sp Span, reverse bool, read Read, _ LeadsTo) (Iterator, error) {
	return t.Scan(sp, reverse, read)
}

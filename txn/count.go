package txn

import (
	"context"

	"github.com/percolite/percolite/kv"
	"github.com/percolite/percolite/kv/span"
)

func (c *client) Count(_ context.Context, sp Span, limit int) (count int, err error) {
	if t := &c.txn; t.usable() == nil {
		for own := t.writes.cursor(span.Span(sp), false, t.writes.len()); count < limit && own.next(); {
			count++
		}
	}
	var scanner kv.Scanner
	if err := scanner.Open(c.store.kv, span.Span(sp), false, c.store.kv.Watermark()); err != nil {
		return 0, err
	}
	defer scanner.Close()
	for count < limit && scanner.Next() {
		count++
	}
	return count, scanner.Err()
}

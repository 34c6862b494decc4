package txn

// FollowEntries completes a Search for a transaction that locks no range: it turns
// entries into the rows that they lead to, each read by GetLocked.
func FollowEntries(t Txn, entries Iterator, q Search) Iterator {
	if q.LeadsTo == nil {
		return entries
	}
	return &follower{Iterator: entries, txn: t, search: q}
}

type follower struct {
	Iterator
	txn        Txn
	search     Search
	key, value []byte
	err        error
}

func (f *follower) Next() bool {
	for f.err == nil && f.Iterator.Next() {
		f.key, f.err = f.search.LeadsTo(f.key[:0], f.Iterator.Key(), f.Iterator.Value())
		if f.err != nil {
			break
		}
		var row []byte
		if row, f.err = f.txn.GetLocked(f.key, f.search.Read); row != nil && f.err == nil {
			f.value = append(f.value[:0], row...)
			return true
		}
	}
	return false
}

func (f *follower) Key() []byte   { return f.key }
func (f *follower) Value() []byte { return f.value }

func (f *follower) Err() error {
	if f.err != nil {
		return f.err
	}
	return f.Iterator.Err()
}

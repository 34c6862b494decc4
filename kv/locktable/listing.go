package locktable

import (
	"bytes"
	"time"
)

// A Held is one lock that an owner has been granted.
type Held struct {
	OwnerID, StartTS uint64
	Mode             Mode
	// Key is the key, or with End a range; nil for a name.
	Key, End []byte
	Name     string
}

// Held lists the locks on names, and up to limit of those on keys and ranges. Each shard is seen at one moment.
// The keys of a very large transaction are left out, or show as the range that they lie in.
func (t *Table) Held(limit int) []Held {
	var names, keys []Held
	t.eachLocal(func(o *Owner) {
		for _, h := range o.local.holds {
			names = append(names, Held{Name: h.name}.by(o, h.mode))
		}
	})
	for i := range t.shards {
		s := &t.shards[i]
		s.mu.Lock()
		for _, l := range s.names {
			names = l.appendHolds(names, Held{Name: l.name})
		}
		keys = appendIntervals(keys, s.sharedRanges.root, Shared, limit)
		keys = appendIntervals(keys, s.exclusiveRanges.root, Exclusive, limit)
		for key, l := range s.keys.ordered.All() {
			if len(keys) >= limit {
				break
			}
			keys = l.appendHolds(keys, Held{Key: bytes.Clone(key)})
		}
		s.mu.Unlock()
	}
	return append(names, keys...)
}

func (h Held) by(o *Owner, mode Mode) Held {
	h.OwnerID, h.StartTS, h.Mode = o.id.Load(), o.StartTS.Load(), mode
	return h
}

func (l *lock) appendHolds(list []Held, subject Held) []Held {
	if l.sole != nil {
		return append(list, subject.by(l.sole, l.soleMode))
	}
	for holder, holds := range l.holders {
		for mode, count := range holds {
			if count > 0 {
				list = append(list, subject.by(holder, Mode(mode)))
			}
		}
	}
	return list
}

func appendIntervals(list []Held, n *interval, mode Mode, limit int) []Held {
	if n == nil || len(list) >= limit {
		return list
	}
	list = appendIntervals(list, n.left, mode, limit)
	list = append(list, Held{Key: bytes.Clone(n.Start), End: bytes.Clone(n.End)}.by(n.owner, mode))
	return appendIntervals(list, n.right, mode, limit)
}

// Waited sums up an owner's waits that have ended: those for keys and ranges, and those for names.
type Waited struct {
	Rows, Names                   int
	RowTime, LongestRow, NameTime time.Duration
}

// NoteWait adds a wait. Only the requester may call it.
func (o *Owner) NoteWait(forName bool, took time.Duration) {
	if w := &o.waited; forName {
		w.Names, w.NameTime = w.Names+1, w.NameTime+took
	} else {
		w.Rows, w.RowTime, w.LongestRow = w.Rows+1, w.RowTime+took, max(w.LongestRow, took)
	}
}

// TakeWaits returns the waits since the last call. Only the requester may call it.
func (o *Owner) TakeWaits() Waited {
	waited := o.waited
	o.waited = Waited{}
	return waited
}

package usage

import (
	"crypto/sha256"
	"encoding/hex"
	"hash/maphash"
	"math"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// sampleAge is how long a sample stands against statements that are faster than it.
const sampleAge = time.Minute

// A Digest sums up the statements that have one text, without their literals, in one default database.
// It is safe for concurrent use.
type Digest struct {
	// Hash is empty in the digest that takes all for which there was no room.
	Schema, Text, Hash string
	FirstSeen          time.Time
	Latency            Histogram

	command Command
	next    *Digest
	// retired is set once the digest is in no table.
	retired atomic.Bool

	total, least, most, lastSeen atomic.Int64
	counts                       [digestCounters]atomic.Uint64
	sample                       atomic.Pointer[Sample]
}

// A Sample is one statement of a digest, as it may be shown.
type Sample struct {
	Text string
	Seen time.Time
	Took time.Duration
}

// HashOf returns the name of a digest's text.
func HashOf(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

func newDigest(now time.Time) *Digest {
	d := &Digest{FirstSeen: now}
	d.least.Store(math.MaxInt64)
	return d
}

// Times returns the sum, the least and the most of the statements' durations.
func (d *Digest) Times() (total, least, most time.Duration) {
	most = time.Duration(d.most.Load())
	return time.Duration(d.total.Load()), min(time.Duration(d.least.Load()), most), most
}

// LastSeen is when a statement last began.
func (d *Digest) LastSeen() time.Time { return time.Unix(0, d.lastSeen.Load()) }

// Sum returns the total of a counter that digests keep.
func (d *Digest) Sum(c Counter) uint64 { return d.counts[c].Load() }

// Sample returns the slowest recent statement, or nil.
func (d *Digest) Sample() *Sample { return d.sample.Load() }

func (d *Digest) add(m *Meter, started time.Time, took time.Duration) {
	d.total.Add(int64(took))
	for least := d.least.Load(); int64(took) < least && !d.least.CompareAndSwap(least, int64(took)); {
		least = d.least.Load()
	}
	raise(&d.most, int64(took))
	d.lastSeen.Store(started.UnixNano())
	for c, n := range m.all() {
		if c >= digestCounters {
			break
		}
		d.counts[c].Add(n)
	}
	d.Latency.add(took)
}

func raise(v *atomic.Int64, to int64) {
	for old := v.Load(); old < to && !v.CompareAndSwap(old, to); {
		old = v.Load()
	}
}

// WantsSample reports whether a statement should replace the sample.
func (d *Digest) WantsSample(started time.Time, took time.Duration) bool {
	old := d.sample.Load()
	return d.Hash != "" && (old == nil || took > old.Took || started.Sub(old.Seen) > sampleAge)
}

// SetSample replaces the sample.
func (d *Digest) SetSample(s Sample) { d.sample.Store(&s) }

const digestChains = 4096

// Digests is a table of a bounded number of them. Finding one takes no lock.
type Digests struct {
	// Limit is set before the first use. With zero, nothing is kept.
	Limit int
	// Lost counts the statements for whose digest there was no room.
	Lost atomic.Uint64

	chains [digestChains]atomic.Pointer[Digest]
	// rest takes the statements that find no room. It is nil until one does.
	rest atomic.Pointer[Digest]
	// mu is held to change the table, and guards all.
	mu  sync.Mutex
	all []*Digest
}

var chainSeed = maphash.MakeSeed()

func findIn(chain *atomic.Pointer[Digest], schema string, text []byte) *Digest {
	d := chain.Load()
	for d != nil && (d.Text != string(text) || d.Schema != schema) {
		d = d.next
	}
	return d
}

// find returns the digest of a text, which it adds if there is room. It returns nil if none are kept.
func (t *Digests) find(schema string, text []byte, now time.Time) *Digest {
	if t.Limit == 0 {
		return nil
	}
	chain := &t.chains[(maphash.Bytes(chainSeed, text)^maphash.String(chainSeed, schema))%digestChains]
	if d := findIn(chain, schema, text); d != nil {
		return d
	}
	if rest := t.rest.Load(); rest != nil {
		return rest
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if d := findIn(chain, schema, text); d != nil {
		return d
	}
	if len(t.all) > t.Limit {
		return t.rest.Load()
	}
	d := newDigest(now)
	if len(t.all) == t.Limit {
		t.rest.Store(d)
	} else {
		d.Schema, d.Text, d.next = strings.Clone(schema), string(text), chain.Load()
		d.Hash, d.command = HashOf(d.Text), CommandOf(d.Text)
		chain.Store(d)
	}
	t.all = append(t.all, d)
	return d
}

// All returns the digests in the order of their first statements. The slice must not be modified.
func (t *Digests) All() []*Digest {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.all
}

// Clear forgets all the digests.
func (t *Digests) Clear() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for i := range t.chains {
		t.chains[i].Store(nil)
	}
	for _, d := range t.all {
		d.retired.Store(true)
	}
	t.all = nil
	t.rest.Store(nil)
}

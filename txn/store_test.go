package txn

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// allProtocols selects each of the three commit protocols.
func allProtocols() map[string]Protocols {
	return map[string]Protocols{"one-phase": {OnePhase: true}, "async": {Async: true}, "two-phase": {}}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func openStore(tb testing.TB, cfg Config) *Embedded {
	tb.Helper()
	cfg.InMemory = cfg.Dir == ""
	e := must(Open(cfg))
	tb.Cleanup(func() { check(e.Close()) })
	return e
}

// begin starts a transaction on a client of its own.
func begin(tb testing.TB, e *Embedded, opts Options) Txn {
	c := e.Connect(1)
	tb.Cleanup(c.Close)
	return must(c.Begin(tb.Context(), opts))
}

// scanned returns what a scan finds, as "key=value" pairs.
func scanned(t Txn, start, end string, reverse bool, read Read) []string {
	it := must(t.Scan(Span{[]byte(start), []byte(end)}, reverse, read))
	defer it.Close()
	var pairs []string
	for it.Next() {
		pairs = append(pairs, string(it.Key())+"="+string(it.Value()))
	}
	check(it.Err())
	return pairs
}

// A mapModel is what a transaction should see.
type mapModel map[string]string

func (m mapModel) scanned(start, end string, reverse bool) []string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(m)) {
		if start <= key && key < end {
			pairs = append(pairs, key+"="+m[key])
		}
	}
	if reverse {
		slices.Reverse(pairs)
	}
	return pairs
}

func (m mapModel) compare(t *testing.T, rng *rand.Rand, tx Txn, read Read) {
	t.Helper()
	key, end, reverse := randomKey(rng), randomKey(rng), rng.IntN(2) == 0
	if got := must(tx.Get([]byte(key), read)); string(got) != m[key] {
		t.Fatalf("Get(%q, %+v) = %.20q, want %.20q", key, read, got, m[key])
	}
	if got, want := scanned(tx, key, end, reverse, read), m.scanned(key, end, reverse); !slices.Equal(got, want) {
		t.Fatalf("Scan(%q, %q, %v, %+v) = %.20q, want %.20q", key, end, reverse, read, got, want)
	}
}

// randomKey includes keys that are prefixes of others, and that end in a zero byte.
func randomKey(rng *rand.Rand) string {
	return fmt.Sprintf("k%03d", rng.IntN(150)) + "\x00"[:rng.IntN(2)]
}

// change makes a few writes, or deletes a long run of keys.
func (m mapModel) change(rng *rand.Rand, tx Txn) {
	if from := randomKey(rng); rng.IntN(12) == 0 {
		for _, key := range slices.Sorted(maps.Keys(m)) {
			if key >= from && key < fmt.Sprintf("k%d", from[1]-'0'+1) {
				check(tx.Delete([]byte(key)))
				delete(m, key)
			}
		}
	}
	for range rng.IntN(12) {
		key, value := randomKey(rng), fmt.Sprint(rng.Int())
		if rng.IntN(3) == 0 {
			key = "k050" // so that versions pile up
		}
		if rng.IntN(20) == 0 {
			value = strings.Repeat(value, 300) // too long to ride in a write record
		}
		check(tx.Put([]byte(key), []byte(value)))
		m[key] = value
	}
}

// One client writes through statements and savepoints while old snapshots stay open,
// and every read must agree with a map.
func TestReadsAgreeWithMap(t *testing.T) {
	for name, protocols := range allProtocols() {
		t.Run(name, func(t *testing.T) {
			rng := rand.New(rand.NewPCG(1, uint64(len(name))))
			e := openStore(t, Config{CacheSize: 4 << 20})
			writer, committed := e.Connect(1), mapModel{}
			defer writer.Close()
			var snapshots []Txn
			var histories []mapModel
			for round := range 150 {
				opts := Options{Optimistic: rng.IntN(2) == 0, Isolation: Isolation(rng.IntN(3))}
				tx := must(writer.Begin(t.Context(), opts))
				committed = runStatements(t, rng, tx, maps.Clone(committed))
				check(tx.Commit(t.Context(), protocols))
				if round%15 == 0 {
					snapshots, histories = append(snapshots, begin(t, e, Options{Optimistic: true})), append(histories, committed)
				}
				for i, snapshot := range snapshots {
					histories[i].compare(t, rng, snapshot, Read{})
				}
			}
		})
	}
}

func runStatements(t *testing.T, rng *rand.Rand, tx Txn, now mapModel) mapModel {
	var marks []Mark
	var saved []mapModel
	for range 4 {
		tx.BeginStatement(t.Context(), 0)
		before := maps.Clone(now)
		marks, saved = append(marks, tx.Mark()), append(saved, before)
		now.change(rng, tx)
		before.compare(t, rng, tx, Read{Intent: Intent(rng.IntN(3))})
		now.compare(t, rng, tx, Read{Constraint: true})
		if i := rng.IntN(4 * len(marks)); i < len(marks) {
			tx.RollbackTo(marks[i])
			marks, saved, now = marks[:i+1], saved[:i+1], maps.Clone(saved[i])
		}
	}
	return now
}

package txn

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
)

// The stores here are in memory, so the figures leave out the sync.

const benchRows, benchValueSize = 100_000, 190

func rowKey(dst []byte, i int) []byte {
	return binary.BigEndian.AppendUint64(append(dst[:0], "table/row/"...), uint64(i))
}

func loadedStore(b *testing.B, cfg Config, rows int) (*Embedded, Client) {
	e := openStore(b, cfg)
	loader, value := must(e.NewLoader(Span{rowKey(nil, 0), rowKey(nil, rows)})), make([]byte, benchValueSize)
	for i := range rows {
		check(loader.Add(rowKey(nil, i), value))
	}
	check(loader.Finish())
	c := e.Connect(1)
	b.Cleanup(c.Close)
	b.ReportAllocs()
	return e, c
}

// BenchmarkPointSelect is all that an autocommit read of a cached row asks of this package.
func BenchmarkPointSelect(b *testing.B) {
	_, c := loadedStore(b, Config{}, benchRows)
	ctx, key := b.Context(), []byte{}
	for b.Loop() {
		check(c.LockName(ctx, "db.table", NameUse, -1))
		tx := must(c.Begin(ctx, Options{}))
		tx.BeginStatement(ctx, -1)
		key = rowKey(key, rand.IntN(benchRows))
		must(tx.Get(key, Read{}))
		check(tx.Commit(ctx, Protocols{}))
		c.UnlockName("db.table", NameUse)
	}
}

func BenchmarkScan100(b *testing.B) {
	for _, reverse := range []bool{false, true} {
		b.Run(fmt.Sprint("reverse=", reverse), func(b *testing.B) {
			_, c := loadedStore(b, Config{}, benchRows)
			tx, sp := must(c.Begin(b.Context(), Options{})), Span{}
			for b.Loop() {
				from := rand.IntN(benchRows - 100)
				sp = Span{rowKey(sp.Start, from), rowKey(sp.End, from+100)}
				it, rows := must(tx.Scan(sp, reverse, Read{})), 0
				for it.Next() {
					rows++
				}
				it.Close()
				if rows != 100 {
					b.Fatal(rows, it.Err())
				}
			}
		})
	}
}

func BenchmarkUpdateFourRows(b *testing.B) {
	for name, protocols := range allProtocols() {
		b.Run(name, func(b *testing.B) {
			_, c := loadedStore(b, Config{}, benchRows)
			ctx, key := b.Context(), []byte{}
			for b.Loop() {
				tx := must(c.Begin(ctx, Options{}))
				for range 4 {
					key = rowKey(key, rand.IntN(benchRows))
					check(tx.Put(key, must(tx.GetLocked(key, Read{Intent: ForUpdate}))))
				}
				check(tx.Commit(ctx, protocols))
			}
		})
	}
}

// BenchmarkHotRow is the cost of a commit while others queue for the same row.
func BenchmarkHotRow(b *testing.B) {
	for _, waiters := range []int{10, 1000} {
		b.Run(fmt.Sprint("waiters=", waiters), func(b *testing.B) {
			e := openStore(b, Config{})
			var commits atomic.Int64
			var wg sync.WaitGroup
			for i := range waiters + 1 {
				wg.Go(func() {
					c := e.Connect(uint64(i))
					defer c.Close()
					for commits.Add(1) <= int64(b.N) {
						check(increment(b, c, Options{}, Protocols{OnePhase: true}, "hot"))
					}
				})
			}
			wg.Wait()
		})
	}
}

// BenchmarkQueue takes the first row of a queue and adds one at its end, with no GC.
func BenchmarkQueue(b *testing.B) {
	const length = 100
	_, c := loadedStore(b, Config{}, length)
	all, read := Span{rowKey(nil, 0), rowKey(nil, 1<<30)}, Read{Intent: ForUpdate, Wait: SkipLocked}
	for i := length; b.Loop(); i++ {
		tx := must(c.Begin(b.Context(), Options{}))
		it := must(tx.Scan(all, false, read))
		it.Next()
		check(tx.Lock(it.Key(), read))
		check(tx.Delete(it.Key()))
		check(tx.Put(rowKey(nil, i), it.Value()))
		check(tx.Commit(b.Context(), Protocols{OnePhase: true}))
	}
}

// BenchmarkMillionRowUpdate reports the live heap at the commit point, as a multiple of the write set.
func BenchmarkMillionRowUpdate(b *testing.B) {
	const rows = 1_000_000
	e, c := loadedStore(b, Config{Dir: b.TempDir(), CacheSize: 32 << 20}, rows)
	liveHeap := func() float64 {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return float64(m.HeapAlloc)
	}
	before := liveHeap()
	e.tuning.pause = func(at step, _ uint64) bool {
		if at == stepCommitted {
			b.ReportMetric((liveHeap()-before)/float64(rows*(len(rowKey(nil, 0))+benchValueSize)), "heap/writes")
		}
		return false
	}
	for read := (Read{Intent: ForUpdate}); b.Loop(); e.background.Wait() {
		tx := must(c.Begin(b.Context(), Options{}))
		for it := must(tx.Scan(Span{rowKey(nil, 0), rowKey(nil, rows)}, false, read)); it.Next(); {
			check(tx.Lock(it.Key(), read))
			check(tx.Put(it.Key(), it.Value()))
		}
		check(tx.Commit(b.Context(), Protocols{OnePhase: true, Async: true}))
	}
}

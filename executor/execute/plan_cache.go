package execute

import (
	"encoding/binary"
	"hash/maphash"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/sql/bind"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/optimize"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn/budget"
)

// Plans are cached at two levels, under one key: the statement's text with '?'
// for its parameters, their classes, and the settings that binding reads. The engine
// shares the plans; each frame keeps the operators that it built from them.
//
// A plan's size follows its key's, so the caches are bounded by the bytes of their keys.
const (
	sharedKeyBytes = 2 << 20
	localKeyBytes  = 64 << 10
	// entryOverhead is charged for each key, since even a short statement has a plan.
	entryOverhead = 512
	// bytesPerKeyByte is about what plans and operators take.
	bytesPerKeyByte = 8
)

// A compiled statement is an optimized plan with what it rests on. It is immutable.
type compiled struct {
	Plan      *plan.Plan
	footprint *session.Footprint
	// indexes are the secondary ones that it reads, and statistics those of plan.Uses that chose them.
	indexes    []*catalog.Index
	statistics []*optimize.TableStatistics
	// timeLimit, unless zero, is a hint's replacement for max_execution_time.
	timeLimit time.Duration
	// checked are the lifted literals that binding would have refused for some values.
	checked []*expr.Param
	// reusable is false if it suits this execution alone, and shareable if it suits this connection alone.
	reusable, shareable bool
}

func newCompiled(s *session.Statement, p *plan.Plan, footprint *session.Footprint) *compiled {
	c := &compiled{
		Plan: p, footprint: footprint, indexes: p.Indexes, shareable: true,
		reusable: !p.SingleUse && !p.Tailored && !s.InPast(),
	}
	for _, use := range p.Uses {
		c.statistics = append(c.statistics, statisticsOf(s, use.Table))
		c.shareable = c.shareable && !use.Table.Temporary
		for _, index := range use.Table.Indexes {
			c.reusable = c.reusable && s.Tx.CanRead(index)
		}
	}
	return c
}

func statisticsOf(s *session.Statement, t *catalog.Table) *optimize.TableStatistics {
	if t.System || t.View != nil {
		return nil
	}
	return s.Tables.Statistics(t)
}

// accepts reports whether binding would have accepted the literals.
func (c *compiled) accepts(literals []value.Value, settings *bind.Settings) bool {
	for _, param := range c.checked {
		if !param.Accepts(literals, settings.Settings) {
			return false
		}
	}
	return true
}

// admit takes the plan's metadata locks, and reports whether it is still the plan to run.
func (c *compiled) admit(s *session.Statement) (bool, error) {
	if c.Plan.Variables != nil && !variablesSuit(s, c.Plan.Variables) {
		return false, nil
	}
	if current, err := s.Admit(c.footprint); !current || err != nil {
		return false, err
	}
	for i, statistics := range c.statistics {
		if statistics != nil && statistics != s.Tables.Statistics(c.Plan.Uses[i].Table) {
			return false, nil
		}
	}
	for _, index := range c.indexes {
		if !s.Tx.CanRead(index) {
			return false, nil
		}
	}
	return true, nil
}

// appendContext completes a key that begins with a statement's text. It holds all else that a [plan.Request] does.
func appendContext(key []byte, settings *bind.Settings, args *Arguments) []byte {
	textLength := len(key)
	key = append(settings.AppendKey(key), byte(value.Bool(args.lifted).Int()))
	for _, class := range args.classes {
		key = class.AppendKey(key)
	}
	return binary.LittleEndian.AppendUint32(key, uint32(textLength))
}

// A boundedCache makes room by dropping entries at random, which costs nothing on a hit.
// It stops growing when the budget has nothing to spare.
type boundedCache[V any] struct {
	entries map[string]V
	size    int
	memory  budget.Account
}

func (c *boundedCache[V]) put(key []byte, v V, limit int) {
	if wanted := min(c.size+len(key)+entryOverhead, limit); !c.memory.Spares(bytesPerKeyByte * int64(wanted)) {
		limit = c.size
	}
	if len(key)+entryOverhead > limit {
		return
	}
	if _, replaced := c.entries[string(key)]; !replaced {
		c.size += len(key) + entryOverhead
	}
	for other := range c.entries {
		if c.size <= limit {
			break
		}
		if other != string(key) {
			delete(c.entries, other)
			c.size -= len(other) + entryOverhead
		}
	}
	if c.entries == nil {
		c.entries = map[string]V{}
	}
	c.entries[string(key)] = v
}

type localPlans = boundedCache[*Executable]

// Plans is the engine's cache. It is safe for concurrent use.
type Plans struct {
	// IsPlanned reports whether a statement is one that package plan binds.
	IsPlanned func(ast.Node) bool

	budget *budget.Budget
	mu     sync.RWMutex
	cache  boundedCache[*compiled]
	// seen holds hashes of recent text statements, so that only one that recurs is cached.
	seen    [4096]atomic.Uint64
	lessons shapeLessons
}

var keySeed = maphash.MakeSeed()

// ChargeTo makes this cache, and those of the frames, draw on b. It must precede their use.
func (p *Plans) ChargeTo(b *budget.Budget) { p.budget, p.cache.memory = b, b.Open(budget.PlanCaches) }

func (p *Plans) get(key []byte) *compiled {
	p.mu.RLock()
	defer p.mu.RUnlock()
	return p.cache.entries[string(key)]
}

func (p *Plans) put(key []byte, c *compiled) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cache.put(key, c, sharedKeyBytes)
}

func (p *Plans) wasSeen(hash uint64) bool {
	return p.seen[hash%uint64(len(p.seen))].Load() == hash
}

func (p *Plans) markSeen(hash uint64) { p.seen[hash%uint64(len(p.seen))].Store(hash) }

// cached returns the executable for key if a cache has one that still holds.
func (f *Frame) cached(key []byte) (*Executable, error) {
	if f.Stmt.InPast() {
		return nil, nil
	}
	local := f.local.entries[string(key)]
	if local != nil {
		if ok, err := local.admit(f.Stmt); ok || err != nil {
			return local, err
		}
	}
	shared := f.shared.get(key)
	if shared == nil || local != nil && local.compiled == shared {
		return nil, nil
	}
	if ok, err := shared.admit(f.Stmt); !ok || err != nil {
		return nil, err
	}
	local = newExecutable(f, shared)
	f.local.put(key, local, localKeyBytes)
	return local, nil
}

func (f *Frame) remember(key []byte, x *Executable) {
	if !x.reusable {
		return
	}
	f.local.put(key, x, localKeyBytes)
	if x.shareable {
		f.shared.put(key, x.compiled)
	}
}

package executor

import (
	"encoding/binary"
	"hash/maphash"
	"sync"
	"sync/atomic"
	"time"

	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/value"
)

// Plans are cached at two levels, under one key: the statement's text with '?'
// for its parameters, their classes, and the settings that binding reads. The engine
// shares the plans; each connection keeps the operators that it built from them.
//
// A plan's size follows its key's, so the caches are bounded by the bytes of their keys.
const (
	sharedKeyBytes = 2 << 20
	localKeyBytes  = 64 << 10
	// entryOverhead is charged for each key, since even a short statement has a plan.
	entryOverhead = 512
)

// A compiled statement is an optimized plan with what it rests on. It is immutable.
type compiled struct {
	plan      *plan.Plan
	footprint *session.Footprint
	// indexes are the secondary ones that it reads, and statistics those of plan.Uses that chose them.
	indexes    []*catalog.Index
	statistics []*plan.TableStatistics
	// timeLimit, unless zero, is a hint's replacement for max_execution_time.
	timeLimit time.Duration
	// checked are the lifted literals that binding would have refused for some values.
	checked []*expr.Param
	// reusable is false if it suits this execution alone, and shareable if it suits this connection alone.
	reusable, shareable bool
}

func newCompiled(s *session.Session, p *plan.Plan, footprint *session.Footprint) *compiled {
	c := &compiled{plan: p, footprint: footprint, indexes: p.Indexes(), reusable: !p.SingleUse && !s.InPast(), shareable: true}
	for _, use := range p.Uses {
		c.statistics = append(c.statistics, statisticsOf(s, use.Table))
		c.shareable = c.shareable && !use.Table.Temporary
		for _, index := range use.Table.Indexes {
			c.reusable = c.reusable && s.CanRead(index)
		}
	}
	return c
}

func statisticsOf(s *session.Session, t *catalog.Table) *plan.TableStatistics {
	if t.System || t.View != nil {
		return nil
	}
	return s.Statistics(t)
}

// accepts reports whether binding would have accepted the literals.
func (c *compiled) accepts(literals []value.Value, settings *plan.Settings) bool {
	for _, param := range c.checked {
		if !param.Accepts(literals, settings.Settings) {
			return false
		}
	}
	return true
}

// admit takes the plan's metadata locks, and reports whether it is still the plan to run.
func (c *compiled) admit(s *session.Session) (bool, error) {
	if current, err := s.Admit(c.footprint); !current || err != nil {
		return false, err
	}
	for i, statistics := range c.statistics {
		if statistics != nil && statistics != s.Statistics(c.plan.Uses[i].Table) {
			return false, nil
		}
	}
	for _, index := range c.indexes {
		if !s.CanRead(index) {
			return false, nil
		}
	}
	return true, nil
}

// appendContext completes a key that begins with a statement's text. It holds all else that a [plan.Request] does.
func appendContext(key []byte, settings *plan.Settings, args *arguments) []byte {
	textLength := len(key)
	key = append(settings.AppendKey(key), byte(value.Bool(args.lifted).Int()))
	for _, class := range args.classes {
		key = class.AppendKey(key)
	}
	return binary.LittleEndian.AppendUint32(key, uint32(textLength))
}

// A boundedCache makes room by dropping entries at random, which costs nothing on a hit.
type boundedCache[V any] struct {
	entries map[string]V
	size    int
}

func (c *boundedCache[V]) put(key []byte, v V, limit int) {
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

type localPlans = boundedCache[*executable]

// sharedPlans is the engine's cache. It is safe for concurrent use.
type sharedPlans struct {
	mu    sync.RWMutex
	cache boundedCache[*compiled]
	// seen holds hashes of recent text statements, so that only one that recurs is cached.
	seen [4096]atomic.Uint64
}

var keySeed = maphash.MakeSeed()

func (p *sharedPlans) get(key []byte) *compiled {
	p.mu.RLock()
	defer p.mu.RUnlock()
	return p.cache.entries[string(key)]
}

func (p *sharedPlans) put(key []byte, c *compiled) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cache.put(key, c, sharedKeyBytes)
}

func (p *sharedPlans) wasSeen(hash uint64) bool {
	return p.seen[hash%uint64(len(p.seen))].Load() == hash
}

func (p *sharedPlans) markSeen(hash uint64) { p.seen[hash%uint64(len(p.seen))].Store(hash) }

// cached returns the executable for key if a cache has one that still holds.
func (c *connection) cached(key []byte) (*executable, error) {
	if c.session.InPast() {
		return nil, nil
	}
	local := c.plans.entries[string(key)]
	if local != nil {
		if ok, err := local.admit(c.session); ok || err != nil {
			return local, err
		}
	}
	shared := c.engine.plans.get(key)
	if shared == nil || local != nil && local.compiled == shared {
		return nil, nil
	}
	if ok, err := shared.admit(c.session); !ok || err != nil {
		return nil, err
	}
	local = newExecutable(c, shared)
	c.plans.put(key, local, localKeyBytes)
	return local, nil
}

func (c *connection) remember(key []byte, x *executable) {
	if !x.reusable {
		return
	}
	c.plans.put(key, x, localKeyBytes)
	if x.shareable {
		c.engine.plans.put(key, x.compiled)
	}
}

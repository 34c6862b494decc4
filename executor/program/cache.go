package program

import (
	"cmp"
	"sync"
	"sync/atomic"

	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/executor/execute"
	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn/budget"
)

const (
	// maxCachedBytes bounds the cache, which charges tokenBytes for the tree and simple expressions of each token.
	maxCachedBytes = 64 << 20
	tokenBytes     = 256
)

// A code is a program that is ready to run. Connections share it.
type code struct {
	program *catalog.Program
	mode    value.Mode
	body    *parse.Body
	// firstID is the [execute.Piece] id of its first part, and the others follow.
	firstID uint64
	// simple has an entry for each part, which is set when that is first computed as an expression.
	simple []atomic.Pointer[execute.Simple]

	// table is the definition that a trigger was made ready for, and columns are those of it that the trigger names.
	table   *catalog.Table
	columns []column
}

// A column is the variable for NEW or OLD at one position of the table.
type column struct {
	*parse.Variable
	position int
	isNew    bool
	// privileges are what the definer needs on it.
	privileges account.Privileges
}

func (c *code) size() int64 {
	return int64(len(c.body.Text) + tokenBytes*(c.body.Tokens+len(c.body.Variables)))
}

// A Cache keeps the programs that have been run. It is safe for concurrent use.
type Cache struct {
	budget *budget.Budget
	// codes maps a *catalog.Program to its *code.
	codes  sync.Map
	lastID atomic.Uint64

	// mu is held to change codes. size is their total, which memory covers.
	mu     sync.Mutex
	size   int64
	memory budget.Account
}

// NewCache returns an empty cache that draws on b.
func NewCache(b *budget.Budget) *Cache { return &Cache{budget: b, memory: b.Open(budget.PlanCaches)} }

// load returns the code of a program. t is the table of a trigger, and otherwise nil.
func (c *Cache) load(s *session.Statement, p *catalog.Program, t *catalog.Table) (*code, error) {
	if cached, ok := c.codes.Load(p); ok && cached.(*code).table == t {
		return cached.(*code), nil
	}
	mode, _ := value.ParseMode(p.Mode)
	body, err := execute.ParseBody(s, p, mode)
	if err != nil {
		return nil, err
	}
	if err := catalog.TypeVariables(body, p.DatabaseCollation, t); err != nil {
		return nil, err
	}
	parts := uint64(len(body.Parts))
	made := &code{
		program: p, mode: mode, body: body, table: t,
		firstID: c.lastID.Add(parts) - parts + 1, simple: make([]atomic.Pointer[execute.Simple], parts),
	}
	made.findColumns()
	c.put(made)
	return made, nil
}

func (c *code) findColumns() {
	for _, v := range c.body.Variables {
		if v.Row == "" || v.Type == nil {
			continue
		}
		named := column{Variable: v, position: c.table.FindColumn(v.Name), isNew: v.Row == "NEW"}
		if v.Read {
			named.privileges |= account.Select
		}
		if v.Assigned {
			named.privileges |= account.Update
		}
		c.columns = append(c.columns, named)
	}
}

// authorizeTrigger fails unless the definer may have triggers on the table, and use its columns as this one does.
func (c *code) authorizeTrigger(definer *account.Account) error {
	t := c.table
	if all := account.Trigger | account.Select | account.Update; definer.On(t.Database, t.Name)&all == all {
		return nil
	}
	err := definer.RequireOn(t.Database, t.Name, account.Trigger)
	for _, named := range c.columns {
		err = cmp.Or(err, definer.RequireOnColumn(t.Database, t.Name, named.Name, named.privileges))
	}
	return err
}

// put makes room by dropping others at random. It always keeps the newest, which may be needed for each of many rows.
func (c *Cache) put(made *code) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.size += made.size()
	if replaced, ok := c.codes.Swap(made.program, made); ok {
		c.size -= replaced.(*code).size()
	}
	for p, other := range c.codes.Range {
		if c.size <= maxCachedBytes && c.memory.Spares(c.size) {
			break
		}
		if other != made {
			c.codes.Delete(p)
			c.size -= other.(*code).size()
		}
	}
	c.memory.Shrink(c.size)
}

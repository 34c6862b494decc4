package program

import (
	"cmp"

	"github.com/percolite/percolite/executor/execute"
	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/plan"
)

// A reach gathers the tables that programs may use. It passes over whatever does not bind, which fails if it is run.
type reach struct {
	cache   *Cache
	frame   *execute.Frame
	seen    map[*catalog.Program]bool
	pending []*code
	uses    []plan.Use
}

// Reach implements session.Interpreter.
func (r *Runner) Reach(s *session.Statement, p *plan.Plan) []plan.Use {
	in := reach{cache: r.cache, frame: r.host.Outermost().Find(s), seen: map[*catalog.Program]bool{}}
	in.follow(p)
	for i := 0; i < len(in.pending); i++ {
		in.search(in.pending[i])
	}
	return in.uses
}

// follow queues the programs that a plan runs.
func (in *reach) follow(p *plan.Plan) {
	for _, f := range p.Functions {
		in.queue(f.Program, nil)
	}
	for _, use := range p.Uses {
		if use.Actions.Writes() {
			for _, trigger := range use.Table.Triggers {
				in.queue(trigger, use.Table)
			}
		}
	}
}

func (in *reach) queue(p *catalog.Program, t *catalog.Table) {
	if p == nil || in.seen[p] {
		return
	}
	in.seen[p] = true
	if loaded, err := in.cache.load(in.frame.Stmt, p, t); err == nil {
		in.pending = append(in.pending, loaded)
	}
}

func (in *reach) search(c *code) {
	for _, call := range c.body.Calls {
		database := cmp.Or(call.Name.Schema.O, c.program.Database)
		in.queue(in.frame.Stmt.Tables.Schema().Program(parse.Procedure, database, call.Name.Name.O), nil)
	}
	for _, part := range c.body.Parts {
		if p := in.frame.DescribePart(c.program.Database, part); p != nil {
			in.uses = append(in.uses, p.Uses...)
			in.follow(p)
		}
	}
}

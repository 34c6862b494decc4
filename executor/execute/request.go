package execute

import (
	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/usage"
	"github.com/percolite/percolite/sql/bind"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/wire"
)

// A Request is a parsed statement to run once.
type Request struct {
	*Frame
	Parsed *parse.Statement
	Args   Arguments
	Out    wire.Output
	// Result is set by the handler of a statement that counts rows.
	Result value.Result
}

// Run is the handler of the statements that package plan binds.
func Run[N ast.StmtNode](r *Request, node N) error {
	x, err := r.Compile(r.Parsed, node, r.Args)
	if err == nil {
		r.Result, err = x.Execute(r.Args.Values, r.Out)
	}
	return err
}

// Reply sends a result set that is already in memory.
func (r *Request) Reply(columns []value.ResultColumn, rows [][]value.Value) error {
	r.Stmt.BeginRows()
	r.Stmt.Meter.Add(usage.RowsSent, uint64(len(rows)))
	if err := r.Out.Columns(columns); err != nil {
		return err
	}
	for _, row := range rows {
		if err := r.Out.Row(row); err != nil {
			return err
		}
	}
	return nil
}

// Evaluate computes expressions that stand outside any query.
func (r *Request) Evaluate(exprs ...ast.ExprNode) ([]value.Value, []value.ResultColumn, error) {
	if len(exprs) == 0 {
		return nil, nil, nil
	}
	p, err := bind.Values(r.Stmt.Environment(), r.BindRequest(r.Parsed, r.Parsed.Node, r.Args), exprs)
	if err != nil {
		return nil, nil, err
	}
	x, err := r.Ready(p)
	if err != nil {
		return nil, nil, err
	}
	found := r.Stmt.Conn.FoundRows()
	defer r.Stmt.Conn.SetFoundRows(found)
	var result Collector
	if err := x.RunQuery(r.Args.Values, &result, 1); err != nil {
		return nil, nil, err
	}
	return result.Rows[0], result.Described, nil
}

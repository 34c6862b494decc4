// Package batch runs BATCH, which splits one statement into jobs over ranges of a column, each
// a transaction of its own. It gives up atomicity to stay within the size limits.
//
// The package is internal to Percolite and makes no promise to other programs.
package batch

import (
	"fmt"
	"slices"

	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/opcode"

	"github.com/percolite/percolite/executor/execute"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/format"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

var (
	errBatchRefused = sqlerr.Define(1105, "HY000", "Non-transactional DML %s")
	errBatchFailed  = sqlerr.Define(8143, "HY000",
		"Non-transactional job %d of %d failed, after the earlier ones committed: %s; job: %s")
)

// A batch is a BATCH statement taken apart.
type batch struct {
	// from and where select the rows, and withWhere gives the statement another condition.
	from        *ast.TableRefsClause
	where       ast.ExprNode
	withWhere   func(ast.ExprNode) ast.StmtNode
	assignments []*ast.Assignment
	// column is the SQL of the column to split on.
	column string
}

// Run is the handler of BATCH.
func Run(r *execute.Request, n *ast.NonTransactionalDMLStmt) error {
	s := r.Stmt
	if s.Tx.IsOpen() || !s.Vars.Autocommit {
		return errBatchRefused.New("can only run in auto-commit mode, outside a transaction")
	}
	if n.Limit == 0 || r.Parsed.Params > 0 {
		return errBatchRefused.New("needs a positive batch size, and takes no parameters")
	}
	b, err := newBatch(n.DMLStmt)
	if err != nil {
		return err
	}
	if err := chooseColumn(r, b, n.ShardColumn); err != nil {
		return err
	}
	boundsQuery, err := b.boundsQuery()
	if err != nil {
		return err
	}
	if n.DryRun == ast.DryRunQuery {
		return r.Reply(execute.TextColumns("query statement"), [][]value.Value{{value.Text(boundsQuery)}})
	}
	jobs := splitter{size: n.Limit}
	if err := runInternal(r, boundsQuery, &jobs); err != nil {
		return err
	}
	if len(b.assignments) > 0 && changesByItself(r, jobs.origin) {
		return errBatchRefused.New("cannot update a table by a column that is generated or has ON UPDATE")
	}
	if n.DryRun == ast.DryRunSplitDml {
		return showJobs(r, b, jobs.ranges)
	}
	return runJobs(r, b, jobs.ranges)
}

func newBatch(dml ast.StmtNode) (*batch, error) {
	switch n := dml.(type) {
	case *ast.DeleteStmt:
		if n.Limit == nil && n.Order == nil && n.With == nil {
			return &batch{from: n.TableRefs, where: n.Where, withWhere: func(where ast.ExprNode) ast.StmtNode {
				job := *n
				job.Where = where
				return &job
			}}, nil
		}
	case *ast.UpdateStmt:
		if n.Limit == nil && n.Order == nil && n.With == nil {
			return &batch{from: n.TableRefs, where: n.Where, assignments: n.List,
				withWhere: func(where ast.ExprNode) ast.StmtNode {
					job := *n
					job.Where = where
					return &job
				}}, nil
		}
	case *ast.InsertStmt:
		if q, ok := n.Select.(*ast.SelectStmt); ok && isRowByRow(q) {
			return &batch{from: q.From, where: q.Where, withWhere: func(where ast.ExprNode) ast.StmtNode {
				job, source := *n, *q
				job.Select, source.Where = &source, where
				return &job
			}}, nil
		}
	}
	return nil, errBatchRefused.New("takes DELETE, UPDATE or INSERT ... SELECT, without WITH, grouping, DISTINCT, " +
		"windows, ORDER BY or LIMIT")
}

// isRowByRow reports whether a query over all rows is the union of itself over parts of them.
func isRowByRow(q *ast.SelectStmt) bool {
	if q.From == nil || q.Limit != nil || q.OrderBy != nil || q.GroupBy != nil || q.Having != nil || q.Distinct ||
		q.With != nil {
		return false
	}
	var finder aggregateFinder
	q.Fields.Accept(&finder)
	return !finder.found
}

type aggregateFinder struct{ found bool }

func (f *aggregateFinder) Enter(n ast.Node) (ast.Node, bool) {
	switch n.(type) {
	case *ast.AggregateFuncExpr, *ast.WindowFuncExpr:
		f.found = true
	case *ast.SubqueryExpr:
		return n, true
	}
	return n, false
}

func (f *aggregateFinder) Leave(n ast.Node) (ast.Node, bool) { return n, true }

// chooseColumn takes the column named, or else the first of the only table's primary key.
func chooseColumn(r *execute.Request, b *batch, named *ast.ColumnName) (err error) {
	if named == nil {
		if named, err = firstKeyColumn(r, b.from.TableRefs); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(b.assignments, func(a *ast.Assignment) bool { return a.Column.Name.L == named.Name.L }) {
		return errBatchRefused.New("cannot update the column that it splits on")
	}
	b.column, err = format.Restore(named)
	return err
}

// changesByItself reports whether an UPDATE that does not assign a column may still move a row to a later job.
func changesByItself(r *execute.Request, column value.Origin) bool {
	t, err := r.Stmt.Tables.FindTable(column.Database, column.Table)
	return err == nil && slices.ContainsFunc(t.Columns, func(c *catalog.Column) bool {
		return c.Name == column.Column && (c.Generated != "" || c.OnUpdateNow)
	})
}

func firstKeyColumn(r *execute.Request, from *ast.Join) (*ast.ColumnName, error) {
	if source, ok := from.Left.(*ast.TableSource); ok && from.Right == nil {
		if name, ok := source.Source.(*ast.TableName); ok {
			database, err := r.Stmt.Tables.DatabaseOr(name.Schema.O)
			if err != nil {
				return nil, err
			}
			t, err := r.Stmt.Tables.FindTable(database, name.Name.O)
			if err != nil {
				return nil, err
			}
			if len(t.Indexes) > 0 {
				if column := t.Columns[t.Indexes[0].Parts[0].Column]; column.Role == catalog.RoleUser {
					return &ast.ColumnName{Name: ast.NewCIStr(column.Name)}, nil
				}
			}
		}
	}
	return nil, errBatchRefused.New("needs ON column unless it is over one table with a primary key")
}

func (b *batch) boundsQuery() (string, error) {
	from, err := format.Restore(b.from)
	where := "TRUE"
	if err == nil && b.where != nil {
		where, err = format.Restore(b.where)
	}
	return fmt.Sprintf("SELECT %s FROM %s WHERE %s ORDER BY %[1]s", b.column, from, where), err
}

// job returns the statement for one range, which holds the NULLs if it starts with one.
func (b *batch) job(bounds [2]value.Value) (string, error) {
	condition := fmt.Sprintf("%s BETWEEN %s AND %s", b.column, literalOf(bounds[0]), literalOf(bounds[1]))
	if bounds[0].IsNull() {
		condition = fmt.Sprintf("%s <= %s OR %[1]s IS NULL", b.column, literalOf(bounds[1]))
	}
	where, err := parse.Expression("(" + condition + ")")
	if err != nil {
		return "", err
	}
	if b.where != nil {
		where = &ast.BinaryOperationExpr{Op: opcode.LogicAnd, L: where, R: &ast.ParenthesesExpr{Expr: b.where}}
	}
	return format.Restore(b.withWhere(where))
}

func literalOf(v value.Value) string {
	switch v.Kind() {
	case value.KindNull, value.KindInt, value.KindUint, value.KindDecimal:
		return v.String()
	case value.KindBytes:
		return fmt.Sprintf("x'%x'", v.Str())
	}
	return parse.QuoteString(v.String())
}

// showJobs is DRY RUN: it shows the first job and the last.
func showJobs(r *execute.Request, b *batch, ranges [][2]value.Value) error {
	var rows [][]value.Value
	for i, bounds := range ranges {
		if i == 0 || i == len(ranges)-1 {
			job, err := b.job(bounds)
			if err != nil {
				return err
			}
			rows = append(rows, []value.Value{value.Text(job)})
		}
	}
	return r.Reply(execute.TextColumns("split statement examples"), rows)
}

func runJobs(r *execute.Request, b *batch, ranges [][2]value.Value) error {
	for i, bounds := range ranges {
		r.Stmt.SetProgress(fmt.Sprintf("job %d of %d", i+1, len(ranges)))
		job, err := b.job(bounds)
		if err == nil {
			err = runInternal(r, job, nil)
		}
		if err != nil && i > 0 {
			return errBatchFailed.New(i+1, len(ranges), r.Stmt.ClientError(err).Message, job)
		} else if err != nil {
			return err
		}
	}
	columns := append([]value.ResultColumn{{Name: "number of jobs", Type: value.BigIntType(false)}},
		execute.TextColumns("job status")...)
	return r.Reply(columns, [][]value.Value{{value.Int(int64(len(ranges))), value.Text("all succeeded")}})
}

// runInternal runs, as a transaction of its own, a statement that parse.Restore spelled.
func runInternal(r *execute.Request, sql string, sink execute.Sink) error {
	stmt, err := execute.Parse(r.Stmt, value.DefaultMode, sql)
	if err != nil {
		return err
	}
	x, err := r.Compile(stmt, stmt.Node, execute.Arguments{})
	if err != nil {
		return err
	}
	if x.Query != nil {
		err = x.RunQuery(nil, sink, execute.NoLimit)
	} else {
		_, err = x.RunChange(nil)
	}
	if err != nil {
		return err
	}
	return r.Stmt.Tx.Commit()
}

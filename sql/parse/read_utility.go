package parse

import (
	"math"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/sqlerr"
)

// HandlerOpen is HANDLER ... OPEN. Alias is the table's own name unless another was given.
type HandlerOpen struct {
	statement
	Table *ast.TableName
	Alias string
}

// HandlerClose is HANDLER ... CLOSE.
type HandlerClose struct {
	statement
	Alias string
}

// HandlerRead is HANDLER ... READ.
type HandlerRead struct {
	statement
	Alias string
	// Index is empty for the table's own order.
	Index string
	// Move is FIRST, NEXT, PREV or LAST, or an operator that compares with Key.
	Move          string
	Key           []ast.ExprNode
	Where         ast.ExprNode
	Offset, Count uint64
}

func (r *reader) handlerStatement() ast.StmtNode {
	if r.program != nil {
		r.fail(errNotInProgram.New("HANDLER"))
	}
	table := r.tableName()
	if r.accept("OPEN") {
		node := &HandlerOpen{Table: table, Alias: table.Name.O}
		if r.accept("AS") || !r.atEnd() {
			node.Alias = r.name()
		}
		return node
	}
	r.require(table.Schema.O == "")
	if r.accept("CLOSE") {
		return &HandlerClose{Alias: table.Name.O}
	}
	r.expect("READ")
	return r.handlerRead(&HandlerRead{Alias: table.Name.O, Count: 1})
}

func (r *reader) handlerRead(node *HandlerRead) ast.StmtNode {
	for i := r.at; r.kind(i) != tokenEnd; i++ {
		if r.word(i) == "SELECT" || r.word(i) == "TABLE" { // it takes no subquery
			r.fail(r.syntaxError(i - 1))
		}
	}
	moves := []string{"FIRST", "NEXT", "PREV", "LAST", "=", "<", "<=", ">", ">="}
	if !r.is("FIRST", "NEXT") || r.isAt(r.at+1, moves...) {
		node.Index = r.name()
	}
	node.Move = r.expectAny(moves...)
	if r.isAt(r.at-1, "=", "<", "<=", ">", ">=") {
		r.parenthesized(func() { node.Key = listOf(r, r.valueOrDefault) })
	}
	if r.accept("WHERE") {
		node.Where = r.expressionTree(r.expression)
	}
	if r.accept("LIMIT") {
		node.Count = r.number(64)
		if r.accept(",") {
			node.Offset, node.Count = node.Count, r.number(64)
		} else if r.accept("OFFSET") {
			node.Offset = r.number(64)
		}
	}
	return node
}

// Histograms is ANALYZE TABLE with UPDATE HISTOGRAM or DROP HISTOGRAM.
type Histograms struct {
	statement
	Tables     []*ast.TableName
	Columns    []string
	Drop       bool
	Buckets    int
	AutoUpdate bool
	// Data, unless nil, is the JSON of USING DATA.
	Data *string
}

// MaxBuckets is the most that a histogram may have.
const MaxBuckets = 1024

func (r *reader) histograms(tables []*ast.TableName) ast.StmtNode {
	const defaultBuckets = 100
	node := &Histograms{Tables: tables, Buckets: defaultBuckets}
	node.Drop = r.expectAny("UPDATE", "DROP") == "DROP"
	r.expect("HISTOGRAM", "ON")
	node.Columns = listOf(r, r.name)
	switch {
	case node.Drop:
		return node
	case r.accept("USING", "DATA"):
		node.Data = new(r.string())
		return node
	case r.accept("WITH"):
		node.Buckets = int(min(r.number(64), math.MaxInt32))
		r.expect("BUCKETS")
		if node.Buckets < 1 || node.Buckets > MaxBuckets {
			r.failLater(sqlerr.ValueOutOfRange.New("Number of buckets", "ANALYZE TABLE"))
		}
	}
	node.AutoUpdate = !r.accept("MANUAL", "UPDATE") && r.accept("AUTO", "UPDATE")
	return node
}

// ResetPersist is RESET PERSIST. Name is empty for all variables.
type ResetPersist struct {
	statement
	Name     string
	IfExists bool
}

func (r *reader) reset() ast.StmtNode {
	if !r.accept("PERSIST") {
		return r.resetReplication()
	}
	node := &ResetPersist{IfExists: r.accept("IF", "EXISTS")}
	if node.IfExists || !r.atEnd() {
		node.Name = r.name()
		if r.accept(".") {
			node.Name += "." + r.name()
		}
	}
	return node
}

// FlushAll is FLUSH with several options.
type FlushAll struct {
	statement
	Options []*ast.FlushStmt
}

// FlushOptimizerCosts is the type of FLUSH OPTIMIZER_COSTS.
const FlushOptimizerCosts ast.FlushStmtType = -1

func (r *reader) help() ast.StmtNode { return &ast.HelpStmt{Topic: r.nameOrString()} }

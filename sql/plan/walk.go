package plan

import (
	"github.com/percolite/percolite/sql/builtin"
	"github.com/percolite/percolite/sql/expr"
	"slices"
)

// EachNode visits a tree from the top. It does not enter subqueries.
func EachNode(n Node, visit func(Node)) {
	visit(n)
	for _, input := range n.Inputs() {
		EachNode(*input, visit)
	}
}

// ExprVisitor is called for each of several expressions.
type ExprVisitor func(expr.Expr)

// All visits those of exprs that are not nil.
func (visit ExprVisitor) All(exprs ...expr.Expr) {
	for _, e := range exprs {
		if e != nil {
			visit(e)
		}
	}
}

func (visit ExprVisitor) keys(keys []builtin.SortKey) {
	for _, key := range keys {
		visit(key.Expr)
	}
}

func (visit ExprVisitor) aggregate(call *builtin.Aggregate) {
	visit.All(call.Args...)
	visit.keys(call.Order)
}

func (visit ExprVisitor) branches(branches ...*Branch) {
	for _, branch := range branches {
		visit.All(branch.Outputs...)
	}
}

func (visit ExprVisitor) assignments(assignments []Assignment) {
	for _, a := range assignments {
		visit.All(a.Value)
	}
}

func (visit ExprVisitor) window(n *Window) {
	visit.All(n.Partition...)
	visit.keys(n.Order)
	visit.All(n.Frame.Start.Offset, n.Frame.Start.Key, n.Frame.End.Offset, n.Frame.End.Key)
	for _, call := range n.Calls {
		visit.All(call.Args...)
		if call.Aggregate != nil {
			visit.aggregate(call.Aggregate)
		}
	}
}

// EachExpr visits the expressions that a node evaluates. Those by which a Scan
// finds its keys are left out, since they are part of the Filter above it.
func EachExpr(n Node, f func(expr.Expr)) {
	visit := ExprVisitor(f)
	switch n := n.(type) {
	case *Values:
		for _, row := range n.Rows {
			visit.All(row...)
		}
	case *JSONTable:
		visit.All(n.Document)
	case *Filter:
		visit.All(n.Conditions...)
	case *Gate:
		visit.All(n.Conditions...)
	case *Project:
		visit.All(n.Exprs...)
	case *Join:
		visit.All(n.On...)
	case *Materialize:
		visit.All(n.Keys...)
		visit.All(n.Probes...)
	case *Extremes:
		visit.All(n.Key)
	case *Aggregate:
		visit.All(n.GroupBy...)
		for _, call := range n.Calls {
			visit.aggregate(call)
		}
	case *Window:
		visit.window(n)
	case *Partitioned:
		visit.keys(n.Order)
	case *Sort:
		visit.keys(n.Keys)
	case *Distinct:
		visit.All(n.Keys...)
	case *Limit:
		visit.All(n.Offset, n.Count)
	case *SetOperation:
		visit.branches(n.Branches...)
	case *Recursion:
		visit.branches(n.Seed)
		visit.branches(n.Steps...)
	}
}

// EachStatementExpr visits the expressions that a statement evaluates outside its tree.
func EachStatementExpr(s Statement, f func(expr.Expr)) {
	visit := ExprVisitor(f)
	switch s := s.(type) {
	case *Query:
		visit.All(s.Outputs...)
	case *Insert:
		for _, row := range s.Rows {
			visit.All(row...)
		}
		visit.assignments(s.OnDuplicate)
		visit.All(s.ViewCheck, s.ViewFilter)
	case *Update:
		for _, target := range s.Targets {
			visit.assignments(target.Assignments)
			visit.All(target.ViewCheck)
		}
	}
}

// EachSubquery visits the outermost subqueries of e.
func EachSubquery(e expr.Expr, visit func(*Subquery)) {
	if s, ok := e.(*Subquery); ok {
		visit(s)
	}
	for _, child := range e.Children() {
		EachSubquery(child, visit)
	}
}

// HasSubquery reports whether e holds one or calls a stored function, either of which may use the transaction.
func HasSubquery(e expr.Expr) bool {
	_, is := e.(*Subquery)
	return is || IsStoredCall(e) || slices.ContainsFunc(e.Children(), HasSubquery)
}

// TargetsOf lists the tables whose rows an UPDATE or DELETE finds.
func TargetsOf(s Statement) (refs []*TableRef) {
	switch s := s.(type) {
	case *Update:
		for _, target := range s.Targets {
			refs = append(refs, target.TableRef)
		}
	case *Delete:
		for _, target := range s.Targets {
			refs = append(refs, target.TableRef)
		}
	}
	return refs
}

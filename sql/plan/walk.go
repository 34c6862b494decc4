package plan

import (
	"github.com/percolite/percolite/sql/builtin"
	"github.com/percolite/percolite/sql/expr"
)

// eachNode visits a tree from the top. It does not enter subqueries.
func eachNode(n Node, visit func(Node)) {
	visit(n)
	for _, input := range n.Inputs() {
		eachNode(*input, visit)
	}
}

type exprVisitor func(expr.Expr)

func (visit exprVisitor) all(exprs ...expr.Expr) {
	for _, e := range exprs {
		if e != nil {
			visit(e)
		}
	}
}

func (visit exprVisitor) keys(keys []builtin.SortKey) {
	for _, key := range keys {
		visit(key.Expr)
	}
}

func (visit exprVisitor) aggregate(call *builtin.Aggregate) {
	visit.all(call.Args...)
	visit.keys(call.Order)
}

func (visit exprVisitor) branches(branches ...*Branch) {
	for _, branch := range branches {
		visit.all(branch.Outputs...)
	}
}

func (visit exprVisitor) assignments(assignments []Assignment) {
	for _, a := range assignments {
		visit.all(a.Value)
	}
}

func (visit exprVisitor) window(n *Window) {
	visit.all(n.Partition...)
	visit.keys(n.Order)
	visit.all(n.Frame.Start.Offset, n.Frame.Start.Key, n.Frame.End.Offset, n.Frame.End.Key)
	for _, call := range n.Calls {
		visit.all(call.Args...)
		if call.Aggregate != nil {
			visit.aggregate(call.Aggregate)
		}
	}
}

// EachExpr visits the expressions that a node evaluates. Those by which a Scan
// finds its keys are left out, since they are part of the Filter above it.
func EachExpr(n Node, f func(expr.Expr)) {
	visit := exprVisitor(f)
	switch n := n.(type) {
	case *Values:
		for _, row := range n.Rows {
			visit.all(row...)
		}
	case *JSONTable:
		visit.all(n.Document)
	case *Filter:
		visit.all(n.Conditions...)
	case *Gate:
		visit.all(n.Conditions...)
	case *Project:
		visit.all(n.Exprs...)
	case *Join:
		visit.all(n.On...)
	case *Materialize:
		visit.all(n.Keys...)
		visit.all(n.Probes...)
	case *Extremes:
		visit.all(n.Key)
	case *Aggregate:
		visit.all(n.GroupBy...)
		for _, call := range n.Calls {
			visit.aggregate(call)
		}
	case *Window:
		visit.window(n)
	case *Sort:
		visit.keys(n.Keys)
	case *Distinct:
		visit.all(n.Keys...)
	case *Limit:
		visit.all(n.Offset, n.Count)
	case *SetOperation:
		visit.branches(n.Branches...)
	case *Recursion:
		visit.branches(n.Seed)
		visit.branches(n.Steps...)
	}
}

// EachStatementExpr visits the expressions that a statement evaluates outside its tree.
func EachStatementExpr(s Statement, f func(expr.Expr)) {
	visit := exprVisitor(f)
	switch s := s.(type) {
	case *Query:
		visit.all(s.Outputs...)
	case *Insert:
		for _, row := range s.Rows {
			visit.all(row...)
		}
		visit.assignments(s.OnDuplicate)
		visit.all(s.ViewCheck, s.ViewFilter)
	case *Update:
		for _, target := range s.Targets {
			visit.assignments(target.Assignments)
			visit.all(target.ViewCheck)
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

// HasSubquery reports whether e holds one.
func HasSubquery(e expr.Expr) (found bool) {
	EachSubquery(e, func(*Subquery) { found = true })
	return found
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

package plan

import (
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/value"
)

// A SubqueryKind says how a subquery's rows become one value.
type SubqueryKind uint8

// The kinds. IN is Any with an equality for its test, and ALL is NOT Any of the negated test.
const (
	// Scalar is Result for the only row, NULL for none, and error 1242 for more.
	Scalar SubqueryKind = iota
	Exists
	// Any is 1 if Result is true for some row, else NULL if it is NULL for some, else 0.
	Any
)

// A Subquery is an expression that runs a query. Root and Result may read slots of enclosing queries.
type Subquery struct {
	Kind   SubqueryKind
	Root   Node
	Result expr.Expr
	Typ    *value.Type
	SubqueryMethod

	// Siblings are the other columns of a row subquery. They are not evaluated, but count as read,
	// so that the subquery of each column gets the same plan and a LIMIT keeps the same row in all.
	Siblings []expr.Expr
}

// Type implements expr.Expr.
func (s *Subquery) Type() *value.Type { return s.Typ }

// Eval implements expr.Expr.
func (s *Subquery) Eval(env *expr.Env) (value.Value, error) { return env.Subqueries.Evaluate(s) }

// Children implements expr.Expr. Walks over expressions do not enter subqueries.
func (s *Subquery) Children() []expr.Expr { return nil }

// WithChildren implements expr.Expr.
func (s *Subquery) WithChildren([]expr.Expr) expr.Expr { return s }

func (s *Subquery) String() string { return "(subquery)" }

package query

import (
	"slices"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/value"
)

// A keyList stands for a filter's long OR of equalities, and answers it from a hash table
// that it fills once in an execution. It is false where the OR is NULL.
type keyList struct {
	expr.Expr
	keys   []expr.Expr
	rows   [][]expr.Expr
	listed keyTable
	filled bool
	key    []byte
}

// withKeyLists returns the conditions of a filter as it is best to evaluate them.
func (r *Runtime) withKeyLists(conditions []expr.Expr) []expr.Expr {
	for i, condition := range conditions {
		if keys, rows := plan.AsKeyList(condition); keys != nil {
			list := &keyList{Expr: condition, keys: keys, rows: rows}
			r.keyLists, conditions = append(r.keyLists, list), slices.Clone(conditions)
			conditions[i] = list
		}
	}
	return conditions
}

func (l *keyList) Eval(env *expr.Env) (_ value.Value, err error) {
	var hasNull bool
	for i := 0; !l.filled && i < len(l.rows); i++ {
		if l.key, hasNull, err = appendJoinKey(l.key[:0], l.rows[i], env); err != nil {
			return value.Null, err
		}
		if _, repeated := l.listed.find(l.key); !repeated && !hasNull {
			l.listed.add(l.key)
		}
	}
	l.filled = true
	l.key, hasNull, err = appendJoinKey(l.key[:0], l.keys, env)
	_, found := l.listed.find(l.key)
	return value.Bool(found && !hasNull), err
}

func (l *keyList) forget() {
	l.listed.reset()
	l.filled = false
}

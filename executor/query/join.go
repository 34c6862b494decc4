package query

import (
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/value"
)

// join opens right for each row of left. The optimizer has moved the join's
// conditions into right, so every row that it yields is a match.
type join struct {
	r           *Runtime
	node        *plan.Join
	left, right Operator
	// pairing is set while right may have more rows for the present row of left.
	pairing bool
	// looksAhead is set once left has been given any lookahead.
	looksAhead bool
}

func (j *join) Open() error {
	if !j.looksAhead && j.r.Txn != nil && j.r.Txn.IsRemote() {
		j.left, j.looksAhead = j.r.withLookahead(j.node, j.left), true
	}
	j.pairing = false
	return j.left.Open()
}

func (j *join) Next() (bool, error) {
	if err := j.r.checkCancel(); err != nil {
		return false, err
	}
	if j.pairing {
		if ok, err := j.right.Next(); ok || err != nil {
			return ok, err
		}
		j.pairing = false
	}
	for {
		j.right.Close()
		if ok, err := j.left.Next(); !ok || err != nil {
			return false, err
		}
		if err := j.right.Open(); err != nil {
			return false, err
		}
		matched, err := j.right.Next()
		if err != nil {
			return false, err
		}
		if j.yields(matched) {
			return true, nil
		}
	}
}

// yields reports whether a row of left is yielded, given whether it has a match.
func (j *join) yields(matched bool) bool {
	switch j.node.Kind {
	case plan.SemiJoin:
		return matched
	case plan.AntiJoin:
		return !matched
	case plan.LeftJoin:
		if !matched {
			for _, slot := range j.node.Padded {
				j.r.Env.Slots[slot] = value.Null
			}
			return true
		}
	}
	j.pairing = matched
	return matched
}

func (j *join) Close() {
	j.left.Close()
	j.right.Close()
}

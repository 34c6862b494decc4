package optimize

import (
	"slices"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/txn"
)

func isComparison(name string) bool {
	switch name {
	case expr.OpEQ, expr.OpNE, expr.OpLT, expr.OpLE, expr.OpGT, expr.OpGE:
		return true
	}
	return false
}

func skips(t plan.LockedTable) bool { return t.Read.Wait == txn.SkipLocked }

// impliedOn returns a condition on the slots own alone that an OR implies, or nil.
func impliedOn(or expr.Expr, own plan.SlotSet) expr.Expr {
	arms := plan.OperandsOf(nil, expr.OpOr, or)
	for i, arm := range arms {
		terms := slices.DeleteFunc(plan.OperandsOf(nil, expr.OpAnd, arm), func(e expr.Expr) bool {
			inside, outside := plan.SlotsRead(e, own)
			return !inside || outside || plan.HasSubquery(e)
		})
		if len(terms) == 0 {
			return nil
		}
		arms[i] = plan.Operator(expr.OpAnd, terms...)
	}
	return plan.Operator(expr.OpOr, arms...)
}

// asJoinEquality sees in a condition an equality between the rows that have the slots own, and anything else.
func asJoinEquality(condition expr.Expr, own plan.SlotSet) (inner, outer expr.Expr, ok bool) {
	name, args := plan.CallOf(condition)
	if name != expr.OpEQ {
		return nil, nil, false
	}
	for i, arg := range args {
		if inside, outside := plan.SlotsRead(arg, own); inside && !outside && !plan.ReadsAny(args[1-i], own) {
			return arg, args[1-i], true
		}
	}
	return nil, nil, false
}

// splitHashKeys parts the conditions that a hash table over the slots own can answer from the rest.
func splitHashKeys(conditions []expr.Expr, own plan.SlotSet) (keys, probes, rest []expr.Expr) {
	for _, condition := range conditions {
		if inner, outer, ok := asJoinEquality(condition, own); ok && !plan.IsVolatile(condition) {
			key, probe := expr.EqualityKeys(inner, outer)
			keys, probes = append(keys, key), append(probes, probe)
		} else {
			rest = append(rest, condition)
		}
	}
	return keys, probes, rest
}

package plan

import (
	"slices"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/txn"
)

// callOf returns the name and operands of an operator or function, or no name.
func callOf(e expr.Expr) (name string, args []expr.Expr) {
	if call, ok := e.(*expr.Call); ok {
		return call.Name, call.Args
	}
	return "", nil
}

// operator applies an operator that cannot refuse its operands and depends on no setting.
func operator(name string, args ...expr.Expr) expr.Expr {
	if len(args) == 1 && (name == expr.OpAnd || name == expr.OpOr) {
		return args[0]
	}
	e, err := expr.Settings{}.Call(name, expr.Operators[name], args...)
	if err != nil {
		panic(err)
	}
	return e
}

func isComparison(name string) bool {
	switch name {
	case expr.OpEQ, expr.OpNE, expr.OpLT, expr.OpLE, expr.OpGT, expr.OpGE:
		return true
	}
	return false
}

func isVolatile(e expr.Expr) bool { return expr.VolatilityOf(e) == expr.Volatile }

func (t LockedTable) skips() bool { return t.Read.Wait == txn.SkipLocked }

func every[T any](items []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !holds(item) })
}

func containsExpr(list []expr.Expr, e expr.Expr) bool {
	return slices.ContainsFunc(list, func(other expr.Expr) bool { return expr.Equal(e, other) })
}

// operandsOf appends the operands of nested uses of one operator.
func operandsOf(list []expr.Expr, op string, e expr.Expr) []expr.Expr {
	name, args := callOf(e)
	if name != op {
		return append(list, e)
	}
	for _, arg := range args {
		list = operandsOf(list, op, arg)
	}
	return list
}

// conjunctsOf appends conditions that are all true exactly when e is.
func conjunctsOf(list []expr.Expr, e expr.Expr) []expr.Expr {
	name, args := callOf(e)
	switch name {
	case expr.OpAnd:
		for _, arg := range args {
			list = conjunctsOf(list, arg)
		}
		return list
	case expr.OpIsTrue:
		return conjunctsOf(list, args[0])
	case expr.OpOr:
		return factorOut(list, e)
	}
	return append(list, e)
}

// maxFactors bounds the search for what the arms of an OR have in common.
const maxFactors = 16

// factorOut turns (a AND b) OR (a AND c) into a and b OR c, so that a can join or seek.
func factorOut(list []expr.Expr, or expr.Expr) []expr.Expr {
	arms := operandsOf(nil, expr.OpOr, or)
	common := operandsOf(nil, expr.OpAnd, arms[0])
	common = common[:min(len(common), maxFactors)]
	for _, arm := range arms[1:] {
		terms := operandsOf(nil, expr.OpAnd, arm)
		common = slices.DeleteFunc(common, func(e expr.Expr) bool { return !containsExpr(terms, e) || isVolatile(e) })
		if len(common) == 0 {
			return append(list, or)
		}
	}
	list = append(list, common...)
	for i, arm := range arms {
		rest := slices.DeleteFunc(operandsOf(nil, expr.OpAnd, arm), func(e expr.Expr) bool { return containsExpr(common, e) })
		if len(rest) == 0 {
			return list
		}
		arms[i] = operator(expr.OpAnd, rest...)
	}
	return append(list, operator(expr.OpOr, arms...))
}

// impliedOn returns a condition on the slots own alone that an OR implies, or nil.
func impliedOn(or expr.Expr, own slotSet) expr.Expr {
	arms := operandsOf(nil, expr.OpOr, or)
	for i, arm := range arms {
		terms := slices.DeleteFunc(operandsOf(nil, expr.OpAnd, arm), func(e expr.Expr) bool {
			inside, outside := slotsRead(e, own)
			return !inside || outside || HasSubquery(e)
		})
		if len(terms) == 0 {
			return nil
		}
		arms[i] = operator(expr.OpAnd, terms...)
	}
	return operator(expr.OpOr, arms...)
}

// rejectsNulls reports whether a condition cannot be true when all of these slots are NULL.
func rejectsNulls(condition expr.Expr, slots slotSet) bool {
	rejects := func(e expr.Expr) bool { return rejectsNulls(e, slots) }
	name, args := callOf(condition)
	switch name {
	case expr.OpAnd:
		return slices.ContainsFunc(args, rejects)
	case expr.OpOr:
		return every(args, rejects)
	case expr.OpNot:
		if inner, operands := callOf(args[0]); inner == expr.OpIsNull {
			return becomesNull(operands[0], slots)
		}
	}
	return becomesNull(condition, slots)
}

// becomesNull reports whether e is sure to be NULL when all of these slots are.
func becomesNull(e expr.Expr, slots slotSet) bool {
	if column, ok := e.(*expr.Column); ok {
		return slots.has(column.Slot)
	}
	name, args := callOf(e)
	switch name {
	case expr.OpIn, expr.OpBetween, expr.OpLike, expr.OpNot, expr.OpConvert, expr.OpNeg:
		return becomesNull(args[0], slots)
	case expr.OpAdd, expr.OpSub, expr.OpMul, expr.OpDiv, expr.OpEQ, expr.OpNE, expr.OpLT, expr.OpLE, expr.OpGT, expr.OpGE:
		return becomesNull(args[0], slots) || becomesNull(args[1], slots)
	}
	return false
}

// asJoinEquality sees in a condition an equality between the rows that have the slots own, and anything else.
func asJoinEquality(condition expr.Expr, own slotSet) (inner, outer expr.Expr, ok bool) {
	name, args := callOf(condition)
	if name != expr.OpEQ {
		return nil, nil, false
	}
	for i, arg := range args {
		if inside, outside := slotsRead(arg, own); inside && !outside && !readsAny(args[1-i], own) {
			return arg, args[1-i], true
		}
	}
	return nil, nil, false
}

// splitHashKeys parts the conditions that a hash table over the slots own can answer from the rest.
func splitHashKeys(conditions []expr.Expr, own slotSet) (keys, probes, rest []expr.Expr) {
	for _, condition := range conditions {
		if inner, outer, ok := asJoinEquality(condition, own); ok && !isVolatile(condition) {
			key, probe := expr.EqualityKeys(inner, outer)
			keys, probes = append(keys, key), append(probes, probe)
		} else {
			rest = append(rest, condition)
		}
	}
	return keys, probes, rest
}

// leastKeyList is the number of arms from which hashing an OR beats trying each.
const leastKeyList = 16

// AsKeyList sees in a condition a long OR, such as (a, b) IN ((1, 2), ...), each of whose arms equates
// the same keys with constants. It is true exactly when the keys of the former equal those of a row.
func AsKeyList(condition expr.Expr) (keys []expr.Expr, rows [][]expr.Expr) {
	name, arms := callOf(condition)
	if name != expr.OpOr || len(arms) < leastKeyList || isVolatile(condition) {
		return nil, nil
	}
	for _, arm := range arms {
		var armKeys, row []expr.Expr
		for _, term := range operandsOf(nil, expr.OpAnd, arm) {
			name, args := callOf(term)
			if name != expr.OpEQ || !isConstant(args[1]) {
				return nil, nil
			}
			key, constant := expr.EqualityKeys(args[0], args[1])
			armKeys, row = append(armKeys, key), append(row, constant)
		}
		if rows != nil && !slices.EqualFunc(keys, armKeys, expr.Equal) {
			return nil, nil
		}
		keys, rows = armKeys, append(rows, row)
	}
	return keys, rows
}

func isConstant(e expr.Expr) bool {
	_, readsSlots := slotsRead(e, nil)
	return !readsSlots && !HasSubquery(e)
}

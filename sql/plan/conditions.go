package plan

import (
	"slices"

	"github.com/percolite/percolite/sql/expr"
)

// CallOf returns the name and operands of an operator or function, or no name.
func CallOf(e expr.Expr) (name string, args []expr.Expr) {
	if call, ok := e.(*expr.Call); ok {
		return call.Name, call.Args
	}
	return "", nil
}

// Operator applies an operator that cannot refuse its operands and depends on no setting.
func Operator(name string, args ...expr.Expr) expr.Expr {
	if len(args) == 1 && (name == expr.OpAnd || name == expr.OpOr) {
		return args[0]
	}
	e, err := expr.Settings{}.Call(name, expr.Operators[name], args...)
	if err != nil {
		panic(err)
	}
	return e
}

// IsVolatile reports whether e has an effect, or may have a new value each time.
func IsVolatile(e expr.Expr) bool { return expr.VolatilityOf(e) == expr.Volatile }

// ContainsExpr reports whether list has an expression that is equal to e.
func ContainsExpr(list []expr.Expr, e expr.Expr) bool {
	return slices.ContainsFunc(list, func(other expr.Expr) bool { return expr.Equal(e, other) })
}

// OperandsOf appends the operands of nested uses of one operator.
func OperandsOf(list []expr.Expr, op string, e expr.Expr) []expr.Expr {
	name, args := CallOf(e)
	if name != op {
		return append(list, e)
	}
	for _, arg := range args {
		list = OperandsOf(list, op, arg)
	}
	return list
}

// ConjunctsOf appends conditions that are all true exactly when e is.
func ConjunctsOf(list []expr.Expr, e expr.Expr) []expr.Expr {
	name, args := CallOf(e)
	switch name {
	case expr.OpAnd:
		for _, arg := range args {
			list = ConjunctsOf(list, arg)
		}
		return list
	case expr.OpIsTrue:
		return ConjunctsOf(list, args[0])
	case expr.OpOr:
		return factorOut(list, e)
	}
	return append(list, e)
}

// maxFactors bounds the search for what the arms of an OR have in common.
const maxFactors = 16

// factorOut turns (a AND b) OR (a AND c) into a and b OR c, so that a can join or seek.
func factorOut(list []expr.Expr, or expr.Expr) []expr.Expr {
	arms := OperandsOf(nil, expr.OpOr, or)
	common := OperandsOf(nil, expr.OpAnd, arms[0])
	common = common[:min(len(common), maxFactors)]
	for _, arm := range arms[1:] {
		terms := OperandsOf(nil, expr.OpAnd, arm)
		common = slices.DeleteFunc(common, func(e expr.Expr) bool { return !ContainsExpr(terms, e) || IsVolatile(e) })
		if len(common) == 0 {
			return append(list, or)
		}
	}
	list = append(list, common...)
	for i, arm := range arms {
		rest := slices.DeleteFunc(OperandsOf(nil, expr.OpAnd, arm), func(e expr.Expr) bool { return ContainsExpr(common, e) })
		if len(rest) == 0 {
			return list
		}
		arms[i] = Operator(expr.OpAnd, rest...)
	}
	return append(list, Operator(expr.OpOr, arms...))
}

// RejectsNulls reports whether a condition cannot be true when all of these slots are NULL.
func RejectsNulls(condition expr.Expr, slots SlotSet) bool {
	rejects := func(e expr.Expr) bool { return RejectsNulls(e, slots) }
	name, args := CallOf(condition)
	switch name {
	case expr.OpAnd:
		return slices.ContainsFunc(args, rejects)
	case expr.OpOr:
		return expr.All(args, rejects)
	case expr.OpNot:
		if inner, operands := CallOf(args[0]); inner == expr.OpIsNull {
			return becomesNull(operands[0], slots)
		}
	}
	return becomesNull(condition, slots)
}

// becomesNull reports whether e is sure to be NULL when all of these slots are.
func becomesNull(e expr.Expr, slots SlotSet) bool {
	if column, ok := e.(*expr.Column); ok {
		return slots.Has(column.Slot)
	}
	name, args := CallOf(e)
	switch name {
	case expr.OpIn, expr.OpBetween, expr.OpLike, expr.OpNot, expr.OpConvert, expr.OpNeg:
		return becomesNull(args[0], slots)
	case expr.OpAdd, expr.OpSub, expr.OpMul, expr.OpDiv, expr.OpEQ, expr.OpNE, expr.OpLT, expr.OpLE, expr.OpGT, expr.OpGE:
		return becomesNull(args[0], slots) || becomesNull(args[1], slots)
	}
	return false
}

// leastKeyList is the number of arms from which hashing an OR beats trying each.
const leastKeyList = 16

// AsKeyList sees in a condition a long OR, such as (a, b) IN ((1, 2), ...), each of whose arms equates
// the same keys with constants. It is true exactly when the keys of the former equal those of a row.
func AsKeyList(condition expr.Expr) (keys []expr.Expr, rows [][]expr.Expr) {
	name, arms := CallOf(condition)
	if name != expr.OpOr || len(arms) < leastKeyList || IsVolatile(condition) {
		return nil, nil
	}
	for _, arm := range arms {
		var armKeys, row []expr.Expr
		for _, term := range OperandsOf(nil, expr.OpAnd, arm) {
			name, args := CallOf(term)
			if name != expr.OpEQ || !IsConstant(args[1]) {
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

// IsConstant reports whether e reads no slot and has no subquery.
func IsConstant(e expr.Expr) bool {
	_, readsSlots := SlotsRead(e, nil)
	return !readsSlots && !HasSubquery(e)
}

// IsBareColumn reports whether e is a column and nothing more.
func IsBareColumn(e expr.Expr) bool {
	_, ok := e.(*expr.Column)
	return ok
}

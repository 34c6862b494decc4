package expr

import (
	"slices"

	"github.com/percolite/percolite/sql/value"
)

// scannedList is the longest list of constants that is searched from end to end rather than sorted.
const scannedList = 4

func bindIn(b *Binding) (Expr, error) {
	operand, list := b.Args[0], b.Args[1:]
	if len(list) == 1 {
		return b.equalsAny(operand, list)
	}
	if slices.ContainsFunc(b.Args, IsRow) {
		return withSteadyRows([]Expr{operand}, func(rows []Expr) (Expr, error) { return b.equalsAny(rows[0], list) })
	}
	if len(classList(list)) == 1 {
		return b.in(operand, list)
	}
	// Each class of value meets the operand by its own rule.
	return withSubject(operand, func(subject Expr) (Expr, error) {
		var terms []Expr
		for _, members := range classList(list) {
			term, err := b.in(subject, members)
			if err != nil {
				return nil, err
			}
			terms = append(terms, term)
		}
		return disjunction(terms...), nil
	})
}

func (s Settings) equalsAny(operand Expr, list []Expr) (Expr, error) {
	s.literalYears = IsRow(operand)
	terms := make([]Expr, len(list))
	for i, member := range list {
		var err error
		if terms[i], err = s.compare(OpEQ, operand, member); err != nil {
			return nil, err
		}
	}
	return disjunction(terms...), nil
}

// classList groups a list by class. A NULL joins the group before it.
func classList(list []Expr) [][]Expr {
	var groups [][]Expr
	at := -1
	for _, e := range list {
		if present := classesOf(e); present != 0 || at < 0 {
			at = slices.IndexFunc(groups, func(group []Expr) bool { return classesOf(group[0]) == present })
		}
		if at < 0 {
			at, groups = len(groups), append(groups, nil)
		}
		groups[at] = append(groups[at], e)
	}
	return groups
}

func (s Settings) in(operand Expr, list []Expr) (Expr, error) {
	operands, err := s.coerce(OpIn, append([]Expr{operand}, list...)...)
	if err != nil {
		return nil, err
	}
	return newPredicate(OpIn, compileIn, operands...), nil
}

func compileIn(c *Call) Evaluator {
	order, list := orderingOf(c.Args...), c.Operands[1:]
	if len(list) > scannedList && !c.invariant && All(c.Args[1:], IsInvariant) {
		return Singly(func(x Invocation, v value.Value) (value.Value, error) {
			return StateOf[sortedList](x).find(x, v, order)
		})(c)
	}
	return Singly(func(x Invocation, v value.Value) (value.Value, error) {
		result := value.Bool(false)
		for _, e := range list {
			member, err := e.Eval(x.Env)
			switch {
			case err != nil:
				return value.Null, err
			case member.IsNull():
				result = value.Null
			case order(v, member) == 0:
				return value.Bool(true), nil
			}
		}
		return result, nil
	})(c)
}

// A sortedList holds the values of an invariant list for one execution.
type sortedList struct {
	members []value.Value
	// absent is the answer for a value that is no member: NULL if the list has one.
	absent value.Value
}

func (l *sortedList) find(x Invocation, v value.Value, order ordering) (value.Value, error) {
	if l.members == nil {
		if err := l.fill(x, order); err != nil {
			return value.Null, err
		}
	}
	if _, found := slices.BinarySearchFunc(l.members, v, order); found {
		return value.Bool(true), nil
	}
	return l.absent, nil
}

func (l *sortedList) fill(x Invocation, order ordering) error {
	list := x.Call.Args[1:]
	members, absent := make([]value.Value, 0, len(list)), value.Bool(false)
	for _, e := range list {
		member, err := e.Eval(x.Env)
		switch {
		case err != nil:
			return err
		case member.IsNull():
			absent = value.Null
		default:
			members = append(members, member)
		}
	}
	slices.SortFunc(members, order)
	*l = sortedList{members, absent}
	return nil
}

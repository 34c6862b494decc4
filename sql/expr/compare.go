package expr

import (
	"slices"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

var comparisonOperators = map[string]builtin{
	OpEQ: comparison(), OpNE: comparison(), OpNullSafeEQ: comparison(),
	OpLT: comparison(), OpLE: comparison(), OpGT: comparison(), OpGE: comparison(),
	OpIn:      custom(2, unlimited, bindIn).overRows(),
	OpRow:     custom(1, unlimited, bindRow).overRows(),
	OpBetween: custom(3, 3, bindBetween),
	OpLike:    custom(2, 3, bindLike),
}

// A relation says whether an operator holds when its left side is less than, equal to, and greater than its right.
type relation [3]bool

var relations = map[string]relation{
	OpLT: {true, false, false}, OpLE: {true, true, false},
	OpGT: {false, false, true}, OpGE: {false, true, true},
	OpEQ: {false, true, false}, OpNE: {true, false, true}, OpNullSafeEQ: {false, true, false},
}

func (r relation) of(order int) value.Value {
	switch {
	case order < 0:
		return value.Bool(r[0])
	case order == 0:
		return value.Bool(r[1])
	}
	return value.Bool(r[2])
}

func comparison() builtin {
	return custom(2, 2, func(b *binding) (Expr, error) {
		compare := func(sides []Expr) (Expr, error) { return b.compare(b.name, sides[0], sides[1]) }
		if ordersRows := isRow(b.args[0]) && relations[b.name][0] != relations[b.name][2]; ordersRows {
			return withSteadyRows(b.args, compare)
		}
		return compare(b.args)
	}).overRows()
}

func (s Settings) compare(op string, left, right Expr) (Expr, error) {
	if isRow(left) || isRow(right) {
		return s.compareRows(op, left, right)
	}
	operands, err := s.coerce(op, left, right)
	if err != nil {
		return nil, err
	}
	return newComparison(op, operands...), nil
}

func newComparison(op string, operands ...Expr) Expr {
	if op == OpNullSafeEQ {
		return newCall(op, booleanType(true), compileNullSafeEqual, operands...)
	}
	return newPredicate(op, compileComparison, operands...)
}

func compileComparison(c *Call) evaluator {
	holds, left, right := relations[c.Name], c.operands[0], c.operands[1]
	if column, ok := left.(*Column); ok && ordersAsInt(c.Args...) {
		return compareSlotAsInt(holds, column.Slot, right)
	}
	order := orderingOf(c.Args...)
	return func(env *Env) (value.Value, error) {
		a, err := left.Eval(env)
		if err != nil || a.IsNull() {
			return value.Null, err
		}
		b, err := right.Eval(env)
		if err != nil || b.IsNull() {
			return value.Null, err
		}
		return holds.of(order(a, b)), nil
	}
}

// compareSlotAsInt is the commonest filter: an integer or date column against something of its class.
func compareSlotAsInt(holds relation, slot int, right Expr) evaluator {
	return func(env *Env) (value.Value, error) {
		a := &env.Slots[slot]
		if a.IsNull() {
			return value.Null, nil
		}
		b, err := right.Eval(env)
		switch {
		case err != nil || b.IsNull():
			return value.Null, err
		case a.Int() < b.Int():
			return value.Bool(holds[0]), nil
		case a.Int() == b.Int():
			return value.Bool(holds[1]), nil
		}
		return value.Bool(holds[2]), nil
	}
}

func compileNullSafeEqual(c *Call) evaluator {
	order := orderingOf(c.Args...)
	return leniently(func(_ invocation, args []value.Value) (value.Value, error) {
		a, b := args[0], args[1]
		if a.IsNull() || b.IsNull() {
			return value.Bool(a.IsNull() == b.IsNull()), nil
		}
		return value.Bool(order(a, b) == 0), nil
	})(c)
}

func bindRow(b *binding) (Expr, error) {
	return b.call(&value.Type{}, func(*Call) evaluator {
		return func(*Env) (value.Value, error) { return value.Null, sqlerr.OperandColumns.New(1) }
	}), nil
}

// columnsOf returns the members of a row; anything else is a row of one.
func columnsOf(e Expr) []Expr {
	if isRow(e) {
		return e.Children()
	}
	return []Expr{e}
}

// compareRows expands a comparison of rows into those of their columns.
func (s Settings) compareRows(op string, left, right Expr) (Expr, error) {
	lefts, rights := columnsOf(left), columnsOf(right)
	if len(lefts) != len(rights) {
		return nil, sqlerr.OperandColumns.New(len(lefts))
	}
	if op != OpEQ && op != OpNullSafeEQ && op != OpNE {
		s.literalYears = true
		return s.orderRows(op, lefts, rights)
	}
	terms := make([]Expr, len(lefts))
	for i := range terms {
		var err error
		if terms[i], err = s.compare(op, lefts[i], rights[i]); err != nil {
			return nil, err
		}
	}
	if op == OpNE {
		return disjunction(terms...), nil
	}
	return conjunction(terms...), nil
}

// orderRows lets the first half of the columns decide, unless they are equal.
// Halving keeps the expansion shallow however wide the rows are.
func (s Settings) orderRows(op string, lefts, rights []Expr) (Expr, error) {
	if len(lefts) == 1 {
		return s.compare(op, lefts[0], rights[0])
	}
	strictOp, half := OpGT, len(lefts)/2
	if relations[op][0] {
		strictOp = OpLT
	}
	decided, err := s.orderRows(strictOp, lefts[:half], rights[:half])
	if err != nil {
		return nil, err
	}
	tied, err := s.compareRows(OpEQ, newRow(lefts[:half]), newRow(rights[:half]))
	if err != nil {
		return nil, err
	}
	rest, err := s.orderRows(op, lefts[half:], rights[half:])
	if err != nil {
		return nil, err
	}
	return disjunction(decided, conjunction(tied, rest)), nil
}

func newRow(columns []Expr) Expr { return &Call{Name: OpRow, Args: columns} }

func bindBetween(b *binding) (Expr, error) {
	const feature = "comparison of JSON in the BETWEEN operator"
	present := classesOf(b.args...)
	for i, arg := range b.args {
		switch {
		case arg.Type().Code != value.TypeJSON:
		case present.has(classExact) || present.has(classDouble):
			b.args[i] = convertBy(arg, doubleType(), func(ctx *value.Context, v value.Value) value.Value {
				ctx.Warn(sqlerr.Unsupported(feature))
				return value.Double(ctx.ToDouble(v))
			})
		default:
			b.args[i] = warnedJSONText(arg, feature)
		}
	}
	operands, err := b.coerce(OpBetween, b.args...)
	if err != nil {
		return nil, err
	}
	return newPredicate(OpBetween, compileBetween, operands...), nil
}

// warnedJSONText reads JSON as text, for the operators in which MySQL warns that it does.
func warnedJSONText(e Expr, feature string) Expr {
	t := value.StringType(e.Type().CharLength(), value.CollationUTF8Bin, value.CoercibilityColumn)
	return convertBy(e, t, func(ctx *value.Context, v value.Value) value.Value {
		ctx.Warn(sqlerr.Unsupported(feature))
		return value.Text(v.String())
	})
}

func compileBetween(c *Call) evaluator {
	order, operand, lowest, highest := orderingOf(c.Args...), c.operands[0], c.operands[1], c.operands[2]
	return func(env *Env) (value.Value, error) {
		v, err := operand.Eval(env)
		if err != nil || v.IsNull() {
			return value.Null, err
		}
		low, err := lowest.Eval(env)
		if err != nil {
			return value.Null, err
		}
		high, err := highest.Eval(env)
		switch {
		case err != nil:
			return value.Null, err
		case !low.IsNull() && order(v, low) < 0, !high.IsNull() && order(v, high) > 0:
			return value.Bool(false), nil
		case low.IsNull() || high.IsNull():
			return value.Null, nil
		}
		return value.Bool(true), nil
	}
}

func bindLike(b *binding) (Expr, error) {
	if len(b.args) == 2 {
		escape := value.Text(`\`)
		if b.Mode.Has(value.ModeNoBackslashEscapes) {
			escape = value.Text("")
		}
		b.args = append(b.args, literal(escape))
	}
	collation, err := value.ComparisonCollation(OpLike, typesOf(b.args[:2])...)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(typesOf(b.args[:2]), func(t *value.Type) bool { return hasCollation(t) || !t.IsNumber() && !t.IsTemporal() }) {
		collation = b.Collation
	}
	b.args = []Expr{toString(b.args[0], collation), toString(b.args[1], collation), b.ownString(b.args[2])}
	if escape, ok := b.constant(2); ok {
		if _, err := escapeCharacter(escape); err != nil {
			return nil, err
		}
	}
	return b.call(booleanType(all(b.args[:2], isNotNull)), leniently(func(x invocation, args []value.Value) (value.Value, error) {
		escape, err := escapeCharacter(args[2])
		if err != nil || args[0].IsNull() || args[1].IsNull() {
			return value.Null, err
		}
		pace := x.pace()
		matches := collation.LikePaced(&pace, args[0].Str(), args[1].Str(), escape)
		return value.Bool(matches), pace.Err
	})), nil
}

// noEscape matches no character of a pattern.
const noEscape rune = -1

func escapeCharacter(v value.Value) (rune, error) {
	if v.IsNull() {
		return '\\', nil
	}
	escape := noEscape
	for i, r := range v.Str() {
		if i > 0 {
			return 0, sqlerr.WrongArguments.New("ESCAPE")
		}
		escape = r
	}
	return escape, nil
}

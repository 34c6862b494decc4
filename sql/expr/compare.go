package expr

import (
	"slices"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/collate"
)

var comparisonOperators = map[string]Function{
	OpEQ: comparison(), OpNE: comparison(), OpNullSafeEQ: comparison(),
	OpLT: comparison(), OpLE: comparison(), OpGT: comparison(), OpGE: comparison(),
	OpIn:      Custom(2, Unlimited, bindIn).overRows(),
	OpRow:     Custom(1, Unlimited, bindRow).overRows(),
	OpBetween: Custom(3, 3, bindBetween),
	OpLike:    Custom(2, 3, bindLike),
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

func comparison() Function {
	return Custom(2, 2, func(b *Binding) (Expr, error) {
		compare := func(sides []Expr) (Expr, error) { return b.compare(b.Name, sides[0], sides[1]) }
		if ordersRows := IsRow(b.Args[0]) && relations[b.Name][0] != relations[b.Name][2]; ordersRows {
			return withSteadyRows(b.Args, compare)
		}
		return compare(b.Args)
	}).overRows()
}

func (s Settings) compare(op string, left, right Expr) (Expr, error) {
	if IsRow(left) || IsRow(right) {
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
		return NewCall(op, BooleanType(true), compileNullSafeEqual, operands...)
	}
	return newPredicate(op, compileComparison, operands...)
}

func compileComparison(c *Call) Evaluator {
	holds, left, right := relations[c.Name], c.Operands[0], c.Operands[1]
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
func compareSlotAsInt(holds relation, slot int, right Expr) Evaluator {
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

func compileNullSafeEqual(c *Call) Evaluator {
	order := orderingOf(c.Args...)
	return Leniently(func(_ Invocation, args []value.Value) (value.Value, error) {
		a, b := args[0], args[1]
		if a.IsNull() || b.IsNull() {
			return value.Bool(a.IsNull() == b.IsNull()), nil
		}
		return value.Bool(order(a, b) == 0), nil
	})(c)
}

func bindRow(b *Binding) (Expr, error) {
	return b.Finish(&value.Type{}, func(*Call) Evaluator {
		return func(*Env) (value.Value, error) { return value.Null, sqlerr.OperandColumns.New(1) }
	}), nil
}

// columnsOf returns the members of a row; anything else is a row of one.
func columnsOf(e Expr) []Expr {
	if IsRow(e) {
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

func bindBetween(b *Binding) (Expr, error) {
	const feature = "comparison of JSON in the BETWEEN operator"
	present := classesOf(b.Args...)
	for i, arg := range b.Args {
		switch {
		case arg.Type().Code != value.TypeJSON:
		case present.has(classExact) || present.has(classDouble):
			b.Args[i] = ConvertBy(arg, DoubleType(), func(ctx *value.Context, v value.Value) value.Value {
				ctx.Warn(sqlerr.Unsupported(feature))
				return value.Double(ctx.ToDouble(v))
			})
		default:
			b.Args[i] = warnedJSONText(arg, feature)
		}
	}
	operands, err := b.coerce(OpBetween, b.Args...)
	if err != nil {
		return nil, err
	}
	return newPredicate(OpBetween, compileBetween, operands...), nil
}

// warnedJSONText reads JSON as text, for the operators in which MySQL warns that it does.
func warnedJSONText(e Expr, feature string) Expr {
	t := value.StringType(e.Type().CharLength(), value.CollationUTF8Bin, value.CoercibilityColumn)
	return ConvertBy(e, t, func(ctx *value.Context, v value.Value) value.Value {
		ctx.Warn(sqlerr.Unsupported(feature))
		return value.Text(v.String())
	})
}

func compileBetween(c *Call) Evaluator {
	order, operand, lowest, highest := orderingOf(c.Args...), c.Operands[0], c.Operands[1], c.Operands[2]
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

func bindLike(b *Binding) (Expr, error) {
	if len(b.Args) == 2 {
		escape := value.Text(`\`)
		if b.Mode.Has(value.ModeNoBackslashEscapes) {
			escape = value.Text("")
		}
		b.Args = append(b.Args, NewLiteral(escape))
	}
	collation, err := value.ComparisonCollation(OpLike, TypesOf(b.Args[:2])...)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(TypesOf(b.Args[:2]), func(t *value.Type) bool {
		return HasCollation(t) || !t.IsNumber() && !t.IsTemporal()
	}) {
		collation = b.Collation
	}
	b.Args = []Expr{ToString(b.Args[0], collation), ToString(b.Args[1], collation), b.OwnString(b.Args[2])}
	if escape, ok := b.Constant(2); ok {
		if _, err := EscapeCharacter(escape); err != nil {
			return nil, err
		}
	}
	return b.Finish(BooleanType(All(b.Args[:2], IsNotNull)),
		Leniently(func(x Invocation, args []value.Value) (value.Value, error) {
			escape, err := EscapeCharacter(args[2])
			if err != nil || args[0].IsNull() || args[1].IsNull() {
				return value.Null, err
			}
			if pattern := StateOf[likeState](x).prepare(collation, args[1].Str(), escape); pattern != nil {
				if matches, decided := pattern.Match(args[0].Str()); decided {
					return value.Bool(matches), nil
				}
			}
			pace := x.Pace()
			matches := collation.LikePaced(&pace, args[0].Str(), args[1].Str(), escape)
			return value.Bool(matches), pace.Err
		})), nil
}

// A likeState has a pattern that has come many times in a row, made ready.
type likeState struct {
	text     string
	escape   rune
	repeats  int
	prepared *collate.LikePattern
}

func (s *likeState) prepare(c value.Collation, text string, escape rune) *collate.LikePattern {
	const worthPreparing = 8
	if text != s.text || escape != s.escape {
		*s = likeState{text: text, escape: escape}
	}
	s.repeats++
	if s.repeats == worthPreparing {
		s.prepared = c.PrepareLike(text, escape)
	}
	return s.prepared
}

// noEscape matches no character of a pattern.
const noEscape rune = -1

// EscapeCharacter reads the operand of ESCAPE.
func EscapeCharacter(v value.Value) (rune, error) {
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

package expr

import (
	"slices"
	"strings"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/decimal"
	"github.com/percolite/percolite/sql/value/temporal"
)

// A ? takes its type from its place: that of the operands which it meets, or of
// the column that it is assigned to. The value that comes is converted to that
// type if that loses nothing, so an id that a driver sends as a string is added
// to a BIGINT exactly. An operation on markers alone, such as ? + ?, is untyped
// too, and takes its type from its own place or else has a default.

var errLossyParameter = sqlerr.Define(3988, "HY000", "Conversion from collation %s into %s impossible for parameter")

// IsMarker reports whether e is a ? that the client wrote.
func IsMarker(e Expr) bool {
	p, ok := e.(*Param)
	return ok && p.Marker
}

func isUntyped(e Expr) bool {
	c, ok := e.(*Call)
	return ok && c.retype != nil || IsMarker(e)
}

// A placement is a set of a call's arguments that are expected to be of one type.
type placement struct {
	operands []*Expr
	// fallback is their type if they are all untyped, or nil for a string.
	fallback *value.Type
	// numeric is set for arithmetic, and compared where the operands' types do not reach the result.
	numeric, compared bool
	// chosen is set for the branches of IF and CASE, in which a DECIMAL shows its own scale.
	chosen bool
}

func pointersTo(args []Expr) []*Expr {
	pointers := make([]*Expr, len(args))
	for i := range args {
		pointers[i] = &args[i]
	}
	return pointers
}

// placementsOf lists the placements among args. The first decides the type of the result, unless it is compared.
func placementsOf(name string, args []Expr) []placement {
	all := pointersTo(args)
	if _, compares := relations[name]; compares {
		return comparedPlacements(all)
	}
	switch name {
	case OpIn, OpBetween, "nullif":
		return comparedPlacements(all)
	case OpLike:
		if args[0].Type().IsString() {
			return comparedPlacements(all[:2])
		}
	case OpAdd, OpSub, OpMul, OpDiv, OpMod, OpNeg, "abs", "floor", "ceil", "ceiling", "sum", "avg":
		return []placement{{operands: all, fallback: DoubleType(), numeric: true}}
	case OpIntDiv:
		return []placement{{operands: all, fallback: value.BigIntType(false), numeric: true}}
	case "round", "truncate":
		return []placement{{operands: all[:1], fallback: widestDecimal(), numeric: true}}
	case "ifnull", "coalesce", "greatest", "least":
		return []placement{{operands: all}}
	case "lag", "lead":
		if len(all) == 3 {
			return []placement{{operands: []*Expr{all[0], all[2]}}}
		}
	case "if", OpCase:
		return []placement{{operands: slices.Collect(resultPlaces(args)), chosen: true}}
	case OpSimpleCase:
		cases := all[:1:1]
		for i := 1; i < len(all)-1; i += 2 {
			cases = append(cases, all[i])
		}
		return append(placementsOf(OpCase, args[1:]), comparedPlacements(cases)...)
	case "date_add", "date_sub", "adddate", "subdate":
		return []placement{{operands: all[:1], fallback: startOfInterval(args[len(args)-1])}}
	}
	return nil
}

// comparedPlacements has one placement for single values, and for rows one for each column.
func comparedPlacements(operands []*Expr) (placements []placement) {
	if !IsRow(*operands[0]) {
		return []placement{{operands: operands, compared: true}}
	}
	columns := make([][]*Expr, len(columnsOf(*operands[0])))
	for _, operand := range operands {
		members := slices.Clone(columnsOf(*operand))
		if !IsRow(*operand) || len(members) != len(columns) {
			return nil
		}
		row := *(*operand).(*Call)
		row.Args = members
		*operand = &row
		for i := range members {
			columns[i] = append(columns[i], &members[i])
		}
	}
	for _, column := range columns {
		placements = append(placements, comparedPlacements(column)...)
	}
	return placements
}

// startOfInterval is the type of a ? to which an interval of this unit is added.
func startOfInterval(unit Expr) *value.Type {
	b := Binding{Args: []Expr{unit}}
	name, _ := b.Constant(0)
	switch strings.ToUpper(name.Str()) {
	case "YEAR", "QUARTER", "YEAR_MONTH", "MONTH", "WEEK", "DAY":
		return value.TemporalType(value.TypeDate, 0)
	}
	return value.TemporalType(value.TypeDateTime, temporal.MaxScale)
}

// anyInRows reports whether test holds for an argument, or for a member of one that is a row.
func anyInRows(args []Expr, test func(Expr) bool) bool {
	return slices.ContainsFunc(args, func(e Expr) bool { return test(e) || IsRow(e) && anyInRows(e.Children(), test) })
}

// TypeMarkers converts, in place, the untyped arguments of a call. outer is the
// type of the call's own place, or nil. It reports whether the call is untyped.
func TypeMarkers(name string, args []Expr, outer *value.Type) (untyped bool, err error) {
	if !anyInRows(args, isUntyped) {
		return false, nil
	}
	for i, p := range placementsOf(name, args) {
		place := p.peerType()
		if place == nil && i == 0 && !p.compared {
			untyped = true
			place = outer
		}
		switch {
		case place == nil, p.fallback != nil && p.fallback.IsTemporal() && !place.IsTemporal():
			place = p.fallback
		case p.numeric:
			place = NumericType(place)
		}
		for _, operand := range p.operands {
			if *operand, err = p.convert(*operand, place); err != nil {
				return false, err
			}
		}
	}
	return untyped, nil
}

// peerType is the type of the first operand that has one, or nil.
func (p placement) peerType() *value.Type {
	for _, operand := range p.operands {
		if t := (*operand).Type(); !isUntyped(*operand) && t.Code != value.TypeNull {
			return t
		}
	}
	return nil
}

// Assigned types the markers of e, which is stored in a column of type t or is otherwise read as one.
func Assigned(e Expr, t *value.Type) (Expr, error) {
	if p, ok := e.(*Param); ok && p.Marker {
		p.Place = PlaceFor(t)
		return inCharsetOf(p, t), nil
	}
	return placement{}.convert(e, t)
}

// convert converts e, if it is untyped, for use beside a value of type peer, which may be nil.
func (p placement) convert(e Expr, peer *value.Type) (Expr, error) {
	if peer == nil || !isUntyped(e) {
		return e, nil
	}
	place := PlaceFor(peer)
	if c, ok := e.(*Call); ok {
		return c.retype(place)
	}
	marker := e.(*Param)
	marker.Place = place
	switch {
	case marker.Class.Kind == value.KindNull:
		return &Param{Index: marker.Index, Typ: place}, nil
	case place.IsString():
		return inCharsetOf(marker, place), nil
	case place.IsTemporal():
		return p.temporal(marker, place), nil
	case place.Code == value.TypeJSON, marker.Typ.IsTemporal(), classOf(marker.Typ) == classDouble:
		return marker, nil
	}
	return p.number(marker, place), nil
}

func (p placement) temporal(marker *Param, place *value.Type) Expr {
	switch t := marker.Typ; {
	case place.Code == value.TypeTime && p.compared && !t.IsTemporal():
		return ToTime(marker)
	case place.Code == value.TypeTime && !p.compared && t.Code != value.TypeDate:
		return Convert(marker, place)
	case t.IsTemporal():
		return marker
	case p.compared:
		return ToDateTime(marker)
	case place.Code == value.TypeDate && marker.Class.DateOnly:
		return Convert(marker, place)
	}
	return Convert(marker, value.TemporalType(value.TypeDateTime, temporal.MaxScale))
}

// number converts an integer, a DECIMAL or a string.
func (p placement) number(marker *Param, place *value.Type) Expr {
	numeral, isString := marker.Class.Numeral, marker.Typ.IsString()
	spellsInteger := numeral != value.NumeralAny && (numeral != value.NumeralUnsigned || place.Unsigned)
	switch {
	case p.compared && (!isString || !place.IsInteger() && place.Code != value.TypeDecimal):
		return marker
	case place.Code == value.TypeDouble:
		return ToDouble(marker)
	case place.Code != value.TypeDecimal && marker.Typ.IsInteger():
		return marker
	case place.Code != value.TypeDecimal && spellsInteger:
		return Convert(marker, value.BigIntType(place.Unsigned && numeral != value.NumeralNegative))
	case p.compared, p.chosen:
		return ConvertBy(marker, widestDecimal(), func(ctx *value.Context, v value.Value) value.Value {
			return value.Decimal(ctx.ToDecimal(v))
		})
	}
	return Convert(marker, widestDecimal())
}

// inCharsetOf converts text to the character set of t. Unlike a literal, a ? cannot be checked before it runs.
func inCharsetOf(p *Param, t *value.Type) Expr {
	from, to := p.Typ.Collation, t.Collation
	if p.Typ.Kind() != value.KindText || !HasCollation(t) || to == value.CollationBinary || to.SameCharset(from) {
		return p
	}
	converted := value.StringType(p.Typ.Length, to, value.CoercibilityLiteral)
	return NewCall(OpConvert, converted, Singly(func(_ Invocation, v value.Value) (value.Value, error) {
		text, lost := to.Recode(v.Str(), from)
		if lost >= 0 {
			return value.Null, errLossyParameter.New(from.Name(), to.Name())
		}
		return value.Text(text), nil
	}), p)
}

// PlaceFor is the widest type of t's kind.
func PlaceFor(t *value.Type) *value.Type {
	switch {
	case t.IsInteger():
		return IntType(21, t.Unsigned)
	case t.Code == value.TypeDecimal:
		return widestDecimal()
	case classOf(t) == classDouble:
		return DoubleType()
	case t.Code == value.TypeDate:
		return value.TemporalType(value.TypeDate, 0)
	case t.Code == value.TypeTime:
		return value.TemporalType(value.TypeTime, temporal.MaxScale)
	case t.IsTemporal():
		return value.TemporalType(value.TypeDateTime, temporal.MaxScale)
	case HasCollation(t):
		return value.StringType(value.ShortString, t.Collation, value.CoercibilityLiteral)
	}
	return t.WithNotNull(false)
}

// notePlaces gives each marker that c has converted, and that has no place yet, the type that c reads.
func notePlaces(c *Call) {
	for _, arg := range c.Args {
		conversion, ok := arg.(*Call)
		if !ok || conversion.Name != OpConvert {
			continue
		}
		if p, ok := conversion.Args[0].(*Param); ok && p.Marker && p.Place == nil {
			p.Place = PlaceFor(conversion.Typ)
		}
	}
}

// retyper returns the retype of an untyped call, which was bound from args.
func (s Settings) retyper(c *Call, f Function, name string, args []Expr) func(*value.Type) (Expr, error) {
	return func(place *value.Type) (Expr, error) {
		// Binding a chain such as ? + ? + ? again at each link would take quadratic time.
		if own := PlaceFor(c.Typ); own.Code == place.Code && own.Collation == place.Collation && !own.IsInteger() {
			return c, nil
		}
		return s.applyAt(place, name, f, args)
	}
}

func widestDecimal() *value.Type { return value.DecimalType(decimal.MaxPrecision, decimal.MaxScale) }

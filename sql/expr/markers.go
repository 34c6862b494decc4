package expr

import (
	"slices"

	"github.com/percolite/percolite/sql/value"
)

// MySQL types a ? by its place when the statement is prepared, and converts the
// value that comes later if it can. So ? + ? is a DOUBLE even for two integers,
// and an amount that a driver sends as a string is added to a DECIMAL exactly.

// typeMarkers converts the markers among a call's arguments to the type that their place expects.
func typeMarkers(name string, args []Expr) {
	if !slices.ContainsFunc(args, isMarker) {
		return
	}
	switch name {
	case "abs", "floor", "ceil", "ceiling", OpNeg, "sum", "avg":
		args[0] = markerBeside(args[0], doubleType())
	case "round", "truncate":
		args[0] = markerBeside(args[0], widestDecimal())
	case OpAdd, OpSub, OpMul, OpDiv, OpMod:
		peer := numericType(typeOfPeers(args))
		args[0], args[1] = markerBeside(args[0], peer), markerBeside(args[1], peer)
	case "ifnull", "coalesce", "greatest", "least":
		peer := typeOfPeers(args)
		compares := name == "greatest" || name == "least"
		for i, arg := range args {
			if isMarker(arg) && arg.Type().IsString() && peer.IsInteger() && compares {
				args[i] = toDouble(arg)
			} else if peer.Code == value.TypeDecimal {
				args[i] = markerBeside(arg, peer)
			}
		}
	}
}

func isMarker(e Expr) bool {
	p, ok := e.(*Param)
	return ok && p.Marker
}

// typeOfPeers is the type of the first argument that is no marker, or else DOUBLE.
func typeOfPeers(args []Expr) *value.Type {
	if i := slices.IndexFunc(args, func(e Expr) bool { return !isMarker(e) }); i >= 0 {
		return args[i].Type()
	}
	return doubleType()
}

// markerBeside converts e, if it is a marker, for use with a number of type peer.
func markerBeside(e Expr, peer *value.Type) Expr {
	t := e.Type()
	switch {
	case !isMarker(e), t.Code == value.TypeDouble, t.Code == value.TypeFloat, t.IsTemporal():
		return e
	case peer.Code == value.TypeDouble:
		return toDouble(e)
	case peer.Code == value.TypeDecimal, t.Code == value.TypeDecimal:
		return Convert(e, widestDecimal())
	case t.IsString():
		return toDecimal(e)
	}
	return Convert(e, value.BigIntType(t.Unsigned))
}

func widestDecimal() *value.Type { return value.DecimalType(value.MaxPrecision, value.MaxScale) }

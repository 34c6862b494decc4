package value

import (
	"slices"

	"github.com/percolite/percolite/sql/value/geometry"
)

// CommonType is the type of a UNION column, CASE or COALESCE over these types. op names it in errors.
// It is NotNull if they all are.
func CommonType(op string, types ...*Type) (*Type, error) {
	notNull := !slices.ContainsFunc(types, func(t *Type) bool { return !t.NotNull })
	types = slices.DeleteFunc(slices.Clone(types), func(t *Type) bool { return t.Code == TypeNull })
	var common *Type
	switch {
	case len(types) == 0:
		return TypeOf(Null, CollationBinary), nil
	case allTypes(types, func(t *Type) bool { return t.Code == TypeJSON }):
		common = types[0]
	case allTypes(types, (*Type).IsGeometry):
		common = GeometryType(geometry.Any)
	case allTypes(types, (*Type).IsTemporal):
		common = commonTemporal(types)
	case allTypes(types, func(t *Type) bool { return t.IsNumber() || t.Code == TypeBit || t.Code == TypeYear }):
		common = commonNumber(types)
	default:
		var err error
		if common, err = commonString(op, types); err != nil {
			return nil, err
		}
	}
	return common.WithNotNull(notNull), nil
}

func allTypes(types []*Type, test func(*Type) bool) bool {
	return !slices.ContainsFunc(types, func(t *Type) bool { return !test(t) })
}

func anyCode(types []*Type, codes ...Code) bool {
	return slices.ContainsFunc(types, func(t *Type) bool { return slices.Contains(codes, t.Code) })
}

func largestOf(types []*Type, measure func(*Type) int) int {
	most := 0
	for _, t := range types {
		most = max(most, measure(t))
	}
	return most
}

func scaleOfType(t *Type) int { return t.Scale }

func commonTemporal(types []*Type) *Type {
	common := &Type{Code: types[0].Code, Scale: largestOf(types, scaleOfType)}
	if !allTypes(types, func(t *Type) bool { return t.Code == common.Code }) {
		common.Code = TypeDateTime
	}
	common.Length = common.CharLength()
	return common
}

func (t *Type) neverNegative() bool { return t.Unsigned || t.Code == TypeBit || t.Code == TypeYear }

func commonNumber(types []*Type) *Type {
	scale := largestOf(types, scaleOfType)
	whole := largestOf(types, func(t *Type) int { return t.Precision() - t.Scale })
	switch first := types[0]; {
	case !first.IsNumber() && allTypes(types, func(t *Type) bool { return t.Code == first.Code }):
		return &Type{
			Code: first.Code, Unsigned: first.Unsigned, Length: largestOf(types, func(t *Type) int { return t.Length }),
		}
	case anyCode(types, TypeFloat, TypeDouble):
		common := &Type{Code: TypeFloat, Length: floatWidth, Scale: min(scale, FreeScale)}
		// MySQL's table is lopsided: a BIGINT widens a FLOAT only if it comes first.
		if anyCode(types, TypeDouble, TypeDecimal, TypeInt, TypeBit) || first.Code == TypeBigInt {
			common.Code, common.Length = TypeDouble, doubleWidth
		}
		if common.Scale < FreeScale {
			common.Length = whole + scale
		}
		return common
	case anyCode(types, TypeDecimal):
		return DecimalType(whole+scale, scale)
	}
	return commonInteger(types, whole)
}

// commonInteger is the smallest integer type that holds them all, or DECIMAL if none does.
func commonInteger(types []*Type, digits int) *Type {
	common := &Type{Code: TypeTinyInt, Unsigned: allTypes(types, (*Type).neverNegative)}
	for _, t := range types {
		code := t.Code
		switch code {
		case TypeBit:
			code = TypeBigInt
		case TypeYear:
			code = TypeSmallInt
		}
		if t.neverNegative() && !common.Unsigned && t.Code != TypeYear {
			code++
		}
		common.Code = max(common.Code, code)
	}
	if common.Code > TypeBigInt {
		return DecimalType(digits, 0)
	}
	common.Length = digits + common.signWidth()
	return common
}

func commonString(op string, types []*Type) (*Type, error) {
	collation, coercibility, err := CommonCollation(op, types...)
	if err != nil {
		return nil, err
	}
	measure := (*Type).CharLength
	if collation == CollationBinary {
		measure = func(t *Type) int { return t.CharLength() * t.TextCollation().MaxCharBytes() }
	}
	common := StringType(largestOf(types, measure), collation, coercibility)
	switch {
	case common.Code != TypeVarchar:
	case anyCode(types, TypeTinyText, TypeText):
		common.Code = TypeText
	case anyCode(types, TypeChar) && !anyCode(types, TypeVarchar) && !slices.ContainsFunc(types, (*Type).IsTemporal):
		common.Code = TypeChar
	}
	return common, nil
}

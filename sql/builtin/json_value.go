package builtin

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/collate"
	"github.com/percolite/percolite/sql/value/jsonb"
)

var (
	errNoJSONValue    = sqlerr.Define(3966, "22035", "No value was found by 'json_value' on the specified path.")
	errManyJSONValues = sqlerr.Define(3967, "22034",
		"More than one value was found by 'json_value' on the specified path.")
)

// A JSONFallback is an ON EMPTY or ON ERROR clause. The zero value gives NULL.
type JSONFallback struct {
	Error bool
	// Default is a literal, or nil.
	Default expr.Expr
}

// A fallback is a JSONFallback whose default has been converted.
type fallback struct {
	fails bool
	value value.Value
}

// instead returns what the clause says to do about err.
func (f fallback) instead(err error) (value.Value, error) {
	if f.fails {
		return value.Null, err
	}
	return f.value, nil
}

// trial returns a context like ctx whose Escalated tells whether a conversion lost anything.
func trial(ctx *value.Context) *value.Context {
	return &value.Context{Diagnostics: sqlerr.Diagnostics{Strict: true}, Mode: ctx.Mode, Zone: ctx.Zone, Now: ctx.Now}
}

// JSONValue is a call of JSON_VALUE. returning is as for Cast, or nil.
func JSONValue(
	s expr.Settings, doc, path expr.Expr, returning *value.Type, onEmpty, onError JSONFallback,
) (expr.Expr, error) {
	return s.Apply("json_value", expr.Custom(2, 2, func(b *expr.Binding) (expr.Expr, error) {
		return jsonValue(b, returning, onEmpty, onError)
	}), doc, path)
}

// A jsonValueCall is the clauses of one JSON_VALUE.
type jsonValueCall struct {
	path             jsonb.Path
	target           *value.Type
	onEmpty, onError fallback
}

func jsonValue(b *expr.Binding, returning *value.Type, onEmpty, onError JSONFallback) (_ expr.Expr, err error) {
	path, ok := b.Constant(1)
	if !ok {
		return nil, sqlerr.WrongArguments.New(b.Name)
	}
	var v jsonValueCall
	if v.path, err = jsonb.ParsePath(path.String()); err != nil {
		return nil, err
	}
	if v.target, err = returnedType(b, returning); err != nil {
		return nil, err
	}
	if v.onEmpty, err = v.fallback(b, onEmpty); err != nil {
		return nil, err
	}
	if v.onError, err = v.fallback(b, onError); err != nil {
		return nil, err
	}
	doc := b.Args[0].Type()
	if !expr.HasCollation(doc) || doc.Kind() == value.KindBytes {
		b.Args[0] = jsonDocument(b, b.Args[0])
	}
	c := b.Finish(v.target, expr.Singly(v.evaluate))
	c.Detail = fmt.Sprint(v.target.SQL(), v.onEmpty.fails, v.onEmpty.value, v.onError.fails, v.onError.value)
	return c, nil
}

func returnedType(b *expr.Binding, returning *value.Type) (*value.Type, error) {
	const defaultLength = 512
	if returning == nil {
		returning = &value.Type{Code: value.TypeChar, Length: defaultLength}
	}
	if !returning.IsString() {
		return b.CastTarget(b.Args[0], *returning)
	}
	length, collation := returning.Length, returning.Collation
	if length < 0 {
		length = math.MaxUint32
	}
	if collation == 0 {
		collation, _ = collate.Lookup("utf8mb4_0900_bin")
	}
	return value.StringType(length, collation, value.CoercibilityColumn), nil
}

func (v *jsonValueCall) fallback(b *expr.Binding, clause JSONFallback) (fallback, error) {
	if clause.Default == nil {
		return fallback{fails: clause.Error}, nil
	}
	ctx := trial(&value.Context{Mode: b.Mode, Zone: time.UTC})
	literal, err := clause.Default.Eval(&expr.Env{Context: ctx})
	if err != nil {
		return fallback{}, err
	}
	converted, err := ctx.Cast(literal, clause.Default.Type(), v.target, b.Name)
	switch {
	case err != nil:
	case v.target.IsString() && !v.fits(converted):
		err = sqlerr.ValueOutOfRange.New("CHAR DEFAULT", b.Name)
	default:
		err = ctx.Escalated()
	}
	return fallback{value: converted}, err
}

func (v *jsonValueCall) fits(text value.Value) bool {
	return v.target.Collation.Offset(text.Str(), v.target.Length) == len(text.Str())
}

func (v *jsonValueCall) evaluate(x expr.Invocation, doc value.Value) (value.Value, error) {
	if doc.Kind() != value.KindJSON {
		j, err := jsonb.ParseArgument(doc.Str(), 1, x.Call.Name)
		if err != nil {
			if !v.onError.fails {
				x.Warn(sqlerr.From(err))
			}
			return v.onError.instead(err)
		}
		doc = value.JSON(j)
	}
	switch matches, err := selected(x.Env, v.path, doc.JSON()); {
	case err != nil:
		return value.Null, err
	case len(matches) == 0:
		return v.onEmpty.instead(errNoJSONValue.New())
	case len(matches) > 1:
		return v.onError.instead(errManyJSONValues.New())
	case matches[0].Value.Type() == jsonb.Null:
		return value.Null, nil
	default:
		if result, ok := v.convert(trial(x.Context), matches[0].Value); ok {
			return result, nil
		}
	}
	name, _, _ := strings.Cut(strings.ToUpper(expr.CastTargetName(v.target)), "(")
	if v.target.IsString() {
		name = "STRING"
	}
	return v.onError.instead(sqlerr.ValueOutOfRange.New(name, x.Call.Name))
}

// convert casts j, and reports whether it kept its meaning.
func (v *jsonValueCall) convert(ctx *value.Context, j jsonb.Doc) (value.Value, bool) {
	source, to := sourceFor(v.target, j), v.target
	switch {
	case source.IsNull(), to.IsTemporal() && j.IsNumber():
		return value.Null, false
	case to.Code == value.TypeYear && ctx.ToInt(source) > 0 && ctx.ToInt(source) < 100:
		return value.Null, false
	case to.Code == value.TypeTime && j.Type() == jsonb.String && !strings.Contains(source.Str(), ":"):
		return value.Null, false
	case to.IsInteger() && to.Unsigned && ctx.ToDouble(source) < 0:
		return value.Null, false
	case to.Code == value.TypeDateTime && ctx.ToDateTime(source).Kind() == value.KindDate && j.Type() == jsonb.String:
		return value.Null, false
	}
	result, err := ctx.Cast(source, value.TypeOf(source, value.CollationUTF8Bin), to, "")
	return result, err == nil && ctx.Escalated() == nil && (!to.IsString() || v.fits(result))
}

// sourceFor returns the SQL value to convert from when j is to become a value of type t, or NULL if there is none.
func sourceFor(t *value.Type, j jsonb.Doc) value.Value {
	switch {
	case t.Code == value.TypeJSON:
		return value.JSON(j)
	case expr.HasCollation(t):
		return value.Text(j.Unquoted())
	}
	return value.JSONScalar(j)
}

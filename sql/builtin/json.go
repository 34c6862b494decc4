package builtin

import (
	"math"
	"slices"
	"strings"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/jsonb"
)

var (
	errNotJSON = sqlerr.Define(3146, "22032",
		"Invalid data type for JSON data in argument %d to function %s; a JSON string or JSON type is required.")
	errNotJSONText  = sqlerr.Define(3064, "HY000", "Incorrect type for argument 1 in function %s.")
	errJSONWildcard = sqlerr.Define(3149, "42000",
		"In this situation, path expressions may not contain the * and ** tokens or an array range.")
	errNullJSONKey = sqlerr.Define(3158, "22032", "JSON documents may not contain NULL member names.")
)

// jsonFunctions are those of the manual's section on JSON.
var jsonFunctions = map[string]expr.Function{
	"json_array":  strict(takes(asJSONElement.optional().repeated()), givesJSON(), jsonArray),
	"json_object": withPairs(0, takes(), asJSONKey, jsonObject),
	"json_quote":  strict(takes(asJSONText), givesJSONText(quotedLength), jsonQuote),

	"json_extract": strict(takes(asJSON, asText.repeated()), givesJSON(), jsonExtract),
	"json_value": expr.Custom(2, 2, func(b *expr.Binding) (expr.Expr, error) {
		return jsonValue(b, nil, JSONFallback{}, JSONFallback{})
	}),
	"json_keys":          strict(takes(asJSON, asText.optional()), givesJSON(), jsonKeys),
	"json_contains":      strict(takes(asJSON, asJSON, asText.optional()), givesBool(), jsonContainsAt),
	"json_contains_path": strict(takes(asJSON, asText, asText.repeated()), givesBool(), jsonContainsPath),
	"json_overlaps":      strict2(asJSON, asJSON, givesBool(), jsonOverlaps),
	"json_memberof":      strict2(asJSONValue, asJSON, givesBool(), jsonMemberOf),
	"json_search": lenient(takes(asJSON, asText, asText, asText.optional(), asText.optional().repeated()),
		givesJSON(), jsonSearch),

	"json_set":            jsonEditor(setJSON),
	"json_insert":         jsonEditor(insertJSON),
	"json_replace":        jsonEditor(replaceJSON),
	"json_array_append":   jsonEditor(appendToJSONArray),
	"json_array_insert":   jsonEditor(insertInJSONArray),
	"json_remove":         strict(takes(asJSON, asText.repeated()), givesJSON(), jsonRemove),
	"json_merge":          strict(takes(asJSON, asJSON.repeated()), givesJSON(), deprecatedJSONMerge),
	"json_merge_preserve": strict(takes(asJSON, asJSON.repeated()), givesJSON(), jsonMergePreserve),
	"json_merge_patch":    lenient(takes(asJSON, asJSON.repeated()), givesJSON(), jsonMergePatch),
	"json_unquote":        expr.Custom(1, 1, bindJSONUnquote),

	"json_type":   strict1(asJSON, givesJSONText(fixedLength(17)), jsonb.Doc.TypeName),
	"json_depth":  strict1(asJSON, givesInt(21), jsonDepth),
	"json_length": strict(takes(asJSON, asText.optional()), givesInt(21), jsonLength),
	"json_valid":  strict(takes(asAny), givesBool(), jsonValid),

	"json_schema_valid":             strict(takes(asJSON, asJSON), givesBool(), jsonSchemaValid),
	"json_schema_validation_report": strict(takes(asJSON, asJSON), givesJSON(), jsonSchemaReport),

	"json_pretty":       strict(takes(asJSON), givesJSONText(fixedLength(math.MaxUint32)), jsonPretty),
	"json_storage_size": strict1(asJSON, givesInt(21), jsonStorageSize),
	// A change rewrites the whole document, so none has unused room.
	"json_storage_free": strict1(asJSON, givesInt(21), func(jsonb.Doc) int64 { return 0 }),
}

var (
	// asJSON takes a document, or its text.
	asJSON = param[jsonb.Doc]{parameter{convert: jsonDocument}, value.Value.JSON}
	// asJSONValue takes any value for the JSON scalar like it.
	asJSONValue = converted(expr.ToJSONValue, value.Value.JSON)
	// asJSONElement is as asJSONValue, but takes NULL for JSON's null.
	asJSONElement = converted(toJSONElement, value.Value.JSON)
	// asJSONKey takes the name of a member.
	asJSONKey = converted(toJSONKey, value.Value.Str)
	// asJSONText takes a character string, and nothing else.
	asJSONText = param[string]{parameter{convert: jsonText}, value.Value.Str}
)

func givesJSON() result[value.Value] { return givesValue(fixedType(expr.JSONType())) }

// givesJSONText is text taken from a document.
func givesJSONText(length func(*expr.Binding) int) result[string] {
	return result[string]{func(b *expr.Binding) *value.Type {
		return value.StringType(length(b), value.CollationUTF8Bin, value.CoercibilityLiteral)
	}, expr.StringValue}
}

// jsonConversion wraps e in an OpConvert that may fail. purpose tells it from others to the same type.
func jsonConversion(e expr.Expr, t *value.Type, purpose string, f func(v value.Value) (value.Value, error)) expr.Expr {
	c := expr.NewCall(expr.OpConvert, t,
		expr.Leniently(func(_ expr.Invocation, args []value.Value) (value.Value, error) { return f(args[0]) }), e)
	c.Detail = purpose
	return expr.Fold(c)
}

func jsonDocument(b *expr.Binding, arg expr.Expr) expr.Expr {
	t := arg.Type()
	if t.Code == value.TypeJSON {
		return arg
	}
	position, function := slices.Index(b.Args, arg)+1, b.Name
	if function == "json_memberof" {
		function = "member of"
	}
	return jsonConversion(arg, expr.JSONType().WithNotNull(t.NotNull), "document",
		func(v value.Value) (value.Value, error) {
			switch {
			case v.IsNull():
				return v, nil
			case v.Kind() == value.KindBytes:
				return value.Null, value.JSONFromBinary.New()
			case !t.IsString():
				return value.Null, errNotJSON.New(position, function)
			}
			j, err := jsonb.ParseArgument(v.Str(), position, function)
			return value.JSON(j), err
		})
}

func jsonText(b *expr.Binding, arg expr.Expr) expr.Expr {
	t, function := arg.Type(), b.Name
	if t.Kind() == value.KindText {
		return arg
	}
	return jsonConversion(arg, jsonKeyType(t), "text", func(v value.Value) (value.Value, error) {
		switch {
		case v.IsNull():
			return v, nil
		case v.Kind() == value.KindBytes:
			return value.Null, value.JSONFromBinary.New()
		case !expr.HasCollation(t):
			return value.Null, errNotJSONText.New(function)
		}
		return value.Text(v.Str()), nil
	})
}

func toJSONElement(e expr.Expr) expr.Expr {
	t := e.Type()
	return jsonConversion(e, expr.JSONType().WithNotNull(true), "element", func(v value.Value) (value.Value, error) {
		return value.JSON(expr.JSONOf(v, t)), nil
	})
}

func jsonKeyType(from *value.Type) *value.Type {
	return value.StringType(from.CharLength(), value.CollationUTF8Bin, value.CoercibilityLiteral)
}

func toJSONKey(e expr.Expr) expr.Expr {
	return jsonConversion(e, jsonKeyType(e.Type()), "key", func(v value.Value) (value.Value, error) {
		switch v.Kind() {
		case value.KindNull:
			return v, errNullJSONKey.New()
		case value.KindBytes, value.KindBit:
			return value.Null, value.JSONFromBinary.New()
		}
		return value.Text(v.String()), nil
	})
}

// withPairs is a function that gives JSON. After its leading arguments come at
// least minPairs pairs of a label and an element.
func withPairs(minPairs int, leading signature, label param[string], f expr.Body) expr.Function {
	return expr.Custom(len(leading)+2*minPairs, expr.Unlimited, func(b *expr.Binding) (expr.Expr, error) {
		sig := slices.Clone(leading)
		for len(sig) < len(b.Args) {
			sig = append(sig, takes(label, asJSONElement)...)
		}
		if len(sig) != len(b.Args) {
			return nil, sqlerr.WrongArgumentCount.New(b.Name)
		}
		if err := convertArguments(b, sig); err != nil {
			return nil, err
		}
		return b.Finish(expr.JSONType(), expr.Strictly(f)), nil
	})
}

// document makes the result of a function that has put j together.
func document(x expr.Invocation, j jsonb.Doc) (value.Value, error) {
	if x.TooLarge(int64(len(j))) {
		return value.Null, nil
	}
	return value.CheckedJSON(j)
}

// A parsedPath is the path that an argument spelled last.
type parsedPath struct {
	text string
	path jsonb.Path
}

// path parses the path in argument i, unless it is the same as for the row before.
func path(x expr.Invocation, args []value.Value, i int) (jsonb.Path, error) {
	// Each path may cost a pass over the document.
	if len(args[0].Str()) >= expr.LargeResult {
		if err := x.Interruption(); err != nil {
			return nil, err
		}
	}
	paths := expr.StateOf[[]parsedPath](x)
	if *paths == nil {
		*paths = make([]parsedPath, len(args))
	}
	last := &(*paths)[i]
	if text := args[i].Str(); text != last.text || text == "" {
		path, err := jsonb.ParsePath(text)
		if err != nil {
			return nil, err
		}
		*last = parsedPath{text, path}
	}
	return last.path, nil
}

// selected returns the parts of j that a path selects.
func selected(env *expr.Env, path jsonb.Path, j jsonb.Doc) ([]jsonb.JSONMatch, error) {
	pace := env.Pace()
	matches := path.Select(&pace, j)
	return matches, pace.Err
}

// singlePath is path where wildcards and ranges are not allowed.
func singlePath(x expr.Invocation, args []value.Value, i int) (jsonb.Path, error) {
	path, err := path(x, args, i)
	if path.SelectsMany() {
		return nil, errJSONWildcard.New()
	}
	return path, err
}

func jsonArray(x expr.Invocation, args []value.Value) (value.Value, error) {
	elements := make([]jsonb.Doc, len(args))
	for i, arg := range args {
		elements[i] = arg.JSON()
	}
	return document(x, jsonb.NewArray(elements...))
}

func jsonObject(x expr.Invocation, args []value.Value) (value.Value, error) {
	members := make([]jsonb.Member, len(args)/2)
	for i := range members {
		members[i] = jsonb.Member{Key: args[2*i].Str(), Value: args[2*i+1].JSON()}
	}
	return document(x, jsonb.NewObject(members...))
}

func quotedLength(b *expr.Binding) int {
	return min(len(`\u0000`)*expr.LengthOfArg(0)(b)+len(`""`), math.MaxUint32)
}

func jsonQuote(x expr.Invocation, args []value.Value) (value.Value, error) {
	return x.BoundedText(jsonb.NewString(args[0].Str()).String()), nil
}

func jsonPretty(x expr.Invocation, args []value.Value) (value.Value, error) {
	return x.BoundedText(args[0].JSON().Pretty(x.MaxPacket())), nil
}

func bindJSONUnquote(b *expr.Binding) (expr.Expr, error) {
	if b.Args[0].Type().Code != value.TypeJSON {
		b.Args[0] = jsonText(b, b.Args[0])
	}
	return b.Finish(givesJSONText(expr.LengthOfArg(0)).typeOf(b),
		expr.Singly(func(x expr.Invocation, v value.Value) (value.Value, error) {
			if v.Kind() == value.KindJSON {
				return value.Text(v.JSON().Unquoted()), nil
			}
			if text := v.Str(); len(text) < 2 || !strings.HasPrefix(text, `"`) || !strings.HasSuffix(text, `"`) {
				return v, nil
			}
			j, err := jsonb.ParseArgument(v.Str(), 1, x.Call.Name)
			if err != nil {
				return value.Null, err
			}
			return value.Text(j.Str()), nil
		})), nil
}

func jsonDepth(j jsonb.Doc) int64 {
	var deepest int64
	for i := range j.Len() {
		deepest = max(deepest, jsonDepth(j.At(i)))
	}
	return deepest + 1
}

func jsonLength(x expr.Invocation, args []value.Value) (v value.Value, err error) {
	v = args[0]
	if len(args) > 1 {
		v, err = jsonExtract(x, args)
	}
	switch {
	case v.IsNull():
		return v, err
	case v.JSON().IsContainer():
		return value.Int(int64(v.JSON().Len())), nil
	}
	return value.Int(1), nil
}

func jsonValid(_ expr.Invocation, args []value.Value) (value.Value, error) {
	switch v := args[0]; v.Kind() {
	case value.KindText, value.KindEnum, value.KindSet:
		_, err := value.ParseJSON(v.Str())
		if jsonb.TooDeep.Matches(err) {
			return value.Null, err
		}
		return value.Bool(err == nil), nil
	default:
		return value.Bool(v.Kind() == value.KindJSON), nil
	}
}

package builtin

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/interrupt"
	"github.com/percolite/percolite/sql/value/jsonb"
)

var errSchemaNotObject = sqlerr.Define(3853, "22032",
	"Invalid JSON type in argument 1 to function %s; an object is required.")

// maxSchemaSteps bounds how many schemas may be in progress at once, which references could make endless.
const maxSchemaSteps = 10 * jsonb.MaxDepth

// A located is a part of a schema or of a document, with the JSON pointer that leads to it.
type located struct {
	jsonb.Doc
	pointer string
}

// member returns a member of an object, or no document.
func (l located) member(key string) located {
	if j := l.Member(key); j != "" {
		return located{j, l.pointer + "/" + strings.ReplaceAll(strings.ReplaceAll(key, "~", "~0"), "/", "~1")}
	}
	return located{}
}

func (l located) element(i int) located { return located{l.At(i), l.pointer + "/" + strconv.Itoa(i)} }

func (l located) is(t jsonb.Type) bool { return l.Doc != "" && l.Type() == t }

// A violation is the first requirement that a document fails.
type violation struct{ keyword, schema, document string }

// A validator checks documents against a schema of JSON Schema's draft 4.
type validator struct {
	expr.Invocation
	root     located
	steps    int
	patterns map[string]*regexp.Regexp
	// err ends the validation, whatever it has found.
	err error
}

func validateJSON(x expr.Invocation, args []value.Value) (*violation, error) {
	v := expr.StateOf[validator](x)
	v.Invocation, v.root, v.err = x, located{args[0].JSON(), "#"}, nil
	if !v.root.is(jsonb.Object) {
		return nil, errSchemaNotObject.New(x.Call.Name)
	}
	found := v.check(v.root, located{args[1].JSON(), "#"})
	return found, v.err
}

func jsonSchemaValid(x expr.Invocation, args []value.Value) (value.Value, error) {
	found, err := validateJSON(x, args)
	return value.Bool(found == nil), err
}

func jsonSchemaReport(x expr.Invocation, args []value.Value) (value.Value, error) {
	found, err := validateJSON(x, args)
	report := []jsonb.Member{{Key: "valid", Value: jsonb.NewBool(found == nil)}}
	if found != nil {
		const reason = "The JSON document location '%s' failed requirement '%s' at JSON Schema location '%s'"
		for key, text := range map[string]string{
			"reason":          fmt.Sprintf(reason, found.document, found.keyword, found.schema),
			"schema-location": found.schema, "document-location": found.document, "schema-failed-keyword": found.keyword,
		} {
			report = append(report, jsonb.Member{Key: key, Value: jsonb.NewString(text)})
		}
	}
	return value.JSON(jsonb.NewObject(report...)), err
}

// check returns nil if doc satisfies schema. What is not an object requires nothing.
func (v *validator) check(schema, doc located) *violation {
	v.steps++
	defer func() { v.steps-- }()
	if v.steps > maxSchemaSteps {
		v.err = jsonb.TooDeep.New()
	} else if v.err == nil {
		v.err = v.Interruption()
	}
	if v.err != nil || !schema.is(jsonb.Object) {
		return nil
	}
	if ref := schema.member("$ref"); ref.is(jsonb.String) {
		return v.check(v.resolve(ref.Str()), doc)
	}
	keyword, inner := "type", (*violation)(nil)
	if allowsType(schema.member("type"), doc) {
		keyword, inner = v.checkByType(schema, doc)
	}
	if keyword == "" && inner == nil {
		keyword = v.checkAlternatives(schema, doc)
	}
	if keyword != "" {
		return &violation{keyword, schema.pointer, doc.pointer}
	}
	return inner
}

// resolve follows a reference within the schema.
func (v *validator) resolve(ref string) located {
	tokens := strings.Split(ref, "/")
	if tokens[0] != "#" {
		v.err = sqlerr.Unsupported("references in JSON Schema")
	}
	target := v.root
	for _, token := range tokens[1:] {
		if i, err := strconv.Atoi(token); err == nil && target.is(jsonb.Array) && i >= 0 && i < target.Len() {
			target = target.element(i)
		} else if target.Doc != "" {
			target = target.member(strings.ReplaceAll(strings.ReplaceAll(token, "~1", "/"), "~0", "~"))
		}
	}
	return target
}

func allowsType(types, doc located) bool {
	if !types.is(jsonb.String) && !types.is(jsonb.Array) {
		return true
	}
	names := []string{"string"}
	switch doc.Type() {
	case jsonb.Int, jsonb.Uint:
		names = []string{"integer", "number"}
	case jsonb.Double, jsonb.Decimal:
		names = []string{"number"}
	case jsonb.Null, jsonb.True, jsonb.False, jsonb.Array, jsonb.Object:
		names = []string{strings.ToLower(doc.TypeName())}
	}
	return slices.ContainsFunc(types.Elements(), func(t jsonb.Doc) bool { return slices.Contains(names, t.Unquoted()) })
}

// checkByType returns the keyword of schema that doc fails, or else what one of its parts fails.
func (v *validator) checkByType(schema, doc located) (keyword string, inner *violation) {
	switch {
	case doc.IsNumber():
		return checkNumber(schema, doc), nil
	case doc.is(jsonb.Array):
		return v.checkArray(schema, doc)
	case doc.is(jsonb.Object):
		return v.checkObject(schema, doc)
	case doc.is(jsonb.String):
		keyword = checkCount(schema, "Length", utf8.RuneCountInString(doc.Str()))
		if pattern := schema.member("pattern"); keyword == "" && pattern.is(jsonb.String) &&
			!v.matches(pattern.Str(), doc.Str()) {
			keyword = "pattern"
		}
	}
	return keyword, nil
}

// matches takes a pattern that is not valid to match everything, as MySQL does.
func (v *validator) matches(pattern, text string) bool {
	const maxKept = 64
	compiled, known := v.patterns[pattern]
	if !known {
		if v.patterns == nil || len(v.patterns) == maxKept {
			v.patterns = map[string]*regexp.Regexp{}
		}
		compiled, _ = regexp.Compile(pattern)
		v.patterns[pattern] = compiled
	}
	if compiled == nil {
		return true
	}
	subject := &pacedReader{strings.NewReader(text), v.Pace(), len(pattern)}
	found := compiled.MatchReader(subject)
	v.err = cmp.Or(v.err, subject.pace.Err)
	return found
}

// A pacedReader ends its text early if the statement ends. Matching a character costs up to the length of the pattern.
type pacedReader struct {
	text *strings.Reader
	pace interrupt.Pace
	cost int
}

func (r *pacedReader) ReadRune() (rune, int, error) {
	if !r.pace.Step(r.cost) {
		return 0, 0, r.pace.Err
	}
	return r.text.ReadRune()
}

// violatesBound compares a number with the schema's bound of that name.
// side is -1 for a lower bound and +1 for an upper.
func violatesBound(schema located, keyword string, side int, number jsonb.Doc, exclusive bool) bool {
	bound := schema.Member(keyword)
	if bound == "" || !bound.IsNumber() {
		return false
	}
	order := number.Compare(bound)
	return order == side || order == 0 && exclusive
}

func checkNumber(schema, doc located) (keyword string) {
	switch {
	case violatesBound(schema, "minimum", -1, doc.Doc, schema.member("exclusiveMinimum").is(jsonb.True)):
		return "minimum"
	case violatesBound(schema, "maximum", +1, doc.Doc, schema.member("exclusiveMaximum").is(jsonb.True)):
		return "maximum"
	}
	if step := schema.Member("multipleOf"); step != "" && step.IsNumber() {
		var ctx value.Context
		n, size := math.Abs(ctx.ToDouble(value.JSONScalar(doc.Doc))), ctx.ToDouble(value.JSONScalar(step))
		if size > 0 && n > math.Floor(n/size)*size {
			return "multipleOf"
		}
	}
	return ""
}

// checkCount applies a pair of keywords such as minItems and maxItems.
func checkCount(schema located, counted string, n int) (keyword string) {
	count := value.JSONOf(value.Int(int64(n)), nil)
	switch {
	case violatesBound(schema, "min"+counted, -1, count, false):
		return "min" + counted
	case violatesBound(schema, "max"+counted, +1, count, false):
		return "max" + counted
	}
	return ""
}

func (v *validator) checkArray(schema, doc located) (keyword string, inner *violation) {
	items, additional := schema.member("items"), schema.member("additionalItems")
	unique, seen := schema.member("uniqueItems").is(jsonb.True), map[string]bool{}
	for i := range doc.Len() {
		rule := items
		switch {
		case !items.is(jsonb.Array):
		case i < items.Len():
			rule = items.element(i)
		case additional.is(jsonb.False):
			return "additionalItems", nil
		default:
			rule = additional
		}
		inner = v.check(rule, doc.element(i))
		if inner != nil {
			return "", inner
		}
		if unique {
			key := string(doc.At(i).AppendKey(nil))
			if seen[key] {
				return "", &violation{"uniqueItems", schema.pointer, doc.element(i).pointer}
			}
			seen[key] = true
		}
	}
	return checkCount(schema, "Items", doc.Len()), nil
}

func (v *validator) checkObject(schema, doc located) (keyword string, inner *violation) {
	for i := range doc.Len() {
		keyword, inner = v.checkMember(schema, doc, doc.Key(i))
		if keyword != "" || inner != nil {
			return keyword, inner
		}
	}
	if lacksAny(doc, schema.member("required")) {
		return "required", nil
	}
	keyword = checkCount(schema, "Properties", doc.Len())
	if keyword != "" {
		return keyword, nil
	}
	if dependencies := schema.member("dependencies"); dependencies.is(jsonb.Object) {
		for i := range doc.Len() {
			if rule := dependencies.member(doc.Key(i)); lacksAny(doc, rule) || v.check(rule, doc) != nil {
				return "dependencies", nil
			}
		}
	}
	return "", nil
}

func lacksAny(object, keys located) bool {
	return keys.is(jsonb.Array) && slices.ContainsFunc(keys.Elements(), func(key jsonb.Doc) bool {
		return key.Type() == jsonb.String && object.Member(key.Str()) == ""
	})
}

func (v *validator) checkMember(schema, doc located, key string) (keyword string, inner *violation) {
	member, patterned := doc.member(key), false
	if patterns := schema.member("patternProperties"); patterns.is(jsonb.Object) {
		for i := range patterns.Len() {
			if pattern := patterns.Key(i); v.matches(pattern, key) {
				patterned = true
				if v.check(patterns.member(pattern), member) != nil {
					return "", &violation{"patternProperties", schema.pointer, member.pointer}
				}
			}
		}
	}
	if properties := schema.member("properties"); properties.is(jsonb.Object) && properties.Member(key) != "" {
		return "", v.check(properties.member(key), member)
	}
	switch additional := schema.member("additionalProperties"); {
	case patterned:
		return "", nil
	case additional.is(jsonb.False):
		return "", &violation{"additionalProperties", schema.pointer, member.pointer}
	default:
		return "", v.check(additional, member)
	}
}

// checkAlternatives applies the keywords that hold for every type.
func (v *validator) checkAlternatives(schema, doc located) (keyword string) {
	if allowed := schema.member("enum"); allowed.is(jsonb.Array) && allowed.Len() > 0 &&
		!jsonMemberOf(doc.Doc, allowed.Doc) {
		return "enum"
	}
	for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
		rules := schema.member(keyword)
		if !rules.is(jsonb.Array) || rules.Len() == 0 {
			continue
		}
		met := 0
		for i := range rules.Len() {
			if v.check(rules.element(i), doc) == nil {
				met++
			}
		}
		if met == 0 || keyword == "allOf" && met < rules.Len() || keyword == "oneOf" && met > 1 {
			return keyword
		}
	}
	if rule := schema.member("not"); rule.is(jsonb.Object) && v.check(rule, doc) == nil {
		return "not"
	}
	return ""
}

package builtin

import (
	"slices"
	"strings"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/interrupt"
	"github.com/percolite/percolite/sql/value/jsonb"
)

var errOneOrAll = sqlerr.Define(3154, "42000", "The oneOrAll argument to %s may take these values: 'one' or 'all'.")

// jsonExtract gives an array if its paths could select several parts, however many they do.
func jsonExtract(x expr.Invocation, args []value.Value) (value.Value, error) {
	var found []jsonb.Doc
	size := 0
	for i := 1; i < len(args); i++ {
		path, err := path(x, args, i)
		if err != nil {
			return value.Null, err
		}
		if len(args) == 2 && !path.SelectsMany() {
			return value.JSON(path.First(args[0].JSON())), nil
		}
		matches, err := selected(x.Env, path, args[0].JSON())
		if err != nil {
			return value.Null, err
		}
		for _, match := range matches {
			found, size = append(found, match.Value), size+len(match.Value)
		}
		if x.TooLarge(int64(size)) {
			return value.Null, nil
		}
	}
	if len(found) == 0 {
		return value.Null, nil
	}
	return document(x, jsonb.NewArray(found...))
}

// optionalPath is singlePath for an argument that may be left out, and then means the whole document.
func optionalPath(x expr.Invocation, args []value.Value, i int) (jsonb.Path, error) {
	if i >= len(args) {
		return nil, nil
	}
	return singlePath(x, args, i)
}

func jsonKeys(x expr.Invocation, args []value.Value) (value.Value, error) {
	path, err := optionalPath(x, args, 1)
	object := path.ArraysOnly().First(args[0].JSON())
	if err != nil || object == "" || object.Type() != jsonb.Object {
		return value.Null, err
	}
	keys := make([]jsonb.Doc, object.Len())
	for i := range keys {
		keys[i] = jsonb.NewString(object.Key(i))
	}
	return value.JSON(jsonb.NewArray(keys...)), nil
}

func jsonContainsAt(x expr.Invocation, args []value.Value) (value.Value, error) {
	path, err := optionalPath(x, args, 2)
	target := path.First(args[0].JSON())
	if err != nil || target == "" {
		return value.Null, err
	}
	pace := x.Pace()
	found := jsonContains(&pace, target, args[1].JSON())
	return value.Bool(found), pace.Err
}

func jsonContains(pace *interrupt.Pace, target, candidate jsonb.Doc) bool {
	switch {
	case !pace.Step(len(target)):
		return false
	case target.Type() == jsonb.Array:
		return jsonArrayContains(pace, sortedElements(target), candidate.Elements())
	case target.Type() != jsonb.Object || candidate.Type() != jsonb.Object:
		return target.Compare(candidate) == 0
	}
	for i := range candidate.Len() {
		if member := target.Member(candidate.Key(i)); member == "" || !jsonContains(pace, member, candidate.At(i)) {
			return false
		}
	}
	return true
}

// jsonArrayContains reports whether each candidate is one of the elements, or is contained in one.
func jsonArrayContains(pace *interrupt.Pace, sorted, candidates []jsonb.Doc) bool {
	containers := slices.DeleteFunc(slices.Clone(sorted), func(element jsonb.Doc) bool { return !element.IsContainer() })
	for _, candidate := range candidates {
		_, found := slices.BinarySearchFunc(sorted, candidate, jsonb.Doc.Compare)
		if !found && !slices.ContainsFunc(containers, func(element jsonb.Doc) bool {
			return jsonContains(pace, element, candidate)
		}) {
			return false
		}
	}
	return true
}

func sortedElements(j jsonb.Doc) []jsonb.Doc {
	elements := j.Elements()
	slices.SortFunc(elements, jsonb.Doc.Compare)
	return elements
}

func jsonOverlaps(a, b jsonb.Doc) bool {
	if a.Type() == jsonb.Object && b.Type() == jsonb.Object {
		return slices.ContainsFunc(a.Members(), func(m jsonb.Member) bool {
			other := b.Member(m.Key)
			return other != "" && other.Compare(m.Value) == 0
		})
	}
	sorted := sortedElements(a)
	return slices.ContainsFunc(b.Elements(), func(element jsonb.Doc) bool {
		_, found := slices.BinarySearchFunc(sorted, element, jsonb.Doc.Compare)
		return found
	})
}

func jsonMemberOf(candidate, array jsonb.Doc) bool {
	return slices.ContainsFunc(array.Elements(), func(element jsonb.Doc) bool { return element.Compare(candidate) == 0 })
}

// wantsAll reads the argument that is 'one' or 'all'.
func wantsAll(x expr.Invocation, oneOrAll value.Value) (bool, error) {
	every := strings.EqualFold(oneOrAll.Str(), "all")
	if !every && !strings.EqualFold(oneOrAll.Str(), "one") {
		return false, errOneOrAll.New(x.Call.Name)
	}
	return every, nil
}

func jsonContainsPath(x expr.Invocation, args []value.Value) (value.Value, error) {
	every, err := wantsAll(x, args[1])
	if err != nil {
		return value.Null, err
	}
	for i := 2; i < len(args); i++ {
		path, err := path(x, args, i)
		if err != nil {
			return value.Null, err
		}
		if matches, err := selected(x.Env, path, args[0].JSON()); err != nil || (len(matches) > 0) != every {
			return value.Bool(!every), err
		}
	}
	return value.Bool(every), nil
}

// A stringSearch gathers the paths of the strings that are LIKE a pattern.
type stringSearch struct {
	pattern   string
	collation value.Collation
	escape    rune
	every     bool
	// roots are the offsets of the parts to search in.
	roots map[int]bool
	steps []string
	found []jsonb.Doc
	// room is the bytes that the result may yet take.
	room int
	pace interrupt.Pace
}

// jsonSearch takes a document, 'one' or 'all', a pattern, an escape character, and paths to search under.
func jsonSearch(x expr.Invocation, args []value.Value) (_ value.Value, err error) {
	const escapeArg = 3
	s := stringSearch{pattern: args[2].Str(), escape: '\\', roots: map[int]bool{0: len(args) <= escapeArg+1}}
	if len(args) > escapeArg {
		if s.escape, err = expr.EscapeCharacter(args[escapeArg]); err != nil {
			return value.Null, err
		}
	}
	if args[0].IsNull() || args[1].IsNull() {
		return value.Null, nil
	}
	s.every, err = wantsAll(x, args[1])
	if err != nil || args[2].IsNull() {
		return value.Null, err
	}
	// Strings of a document yield to a pattern whose collation is firmer than a literal's.
	s.collation = value.CollationUTF8Bin
	if t := x.Call.Args[2].Type(); t.Kind() == value.KindText && t.Coercibility < value.CoercibilityLiteral {
		s.collation = t.Collation
	}
	s.room, s.pace = x.MaxPacket(), x.Pace()
	for i := escapeArg + 1; i < len(args); i++ {
		if args[i].IsNull() {
			return value.Null, nil
		}
		path, err := path(x, args, i)
		if err != nil {
			return value.Null, err
		}
		for _, match := range path.ArraysOnly().Select(&s.pace, args[0].JSON()) {
			s.roots[match.Offset] = true
		}
	}
	s.visit(jsonb.JSONMatch{Value: args[0].JSON()}, false)
	if s.pace.Err != nil {
		return value.Null, s.pace.Err
	}
	switch len(s.found) {
	case 0:
		return value.Null, nil
	case 1:
		return document(x, s.found[0])
	}
	return document(x, jsonb.NewArray(s.found...))
}

func (s *stringSearch) visit(part jsonb.JSONMatch, inRoot bool) {
	j := part.Value
	inRoot = inRoot || s.roots[part.Offset]
	if inRoot && j.Type() == jsonb.String && s.collation.LikePaced(&s.pace, j.Str(), s.pattern, s.escape) {
		path := jsonb.NewString("$" + strings.Join(s.steps, ""))
		s.found, s.room = append(s.found, path), s.room-len(path)
	}
	for i := 0; i < j.Len() && (s.every || len(s.found) == 0) && s.room >= 0 && s.pace.Step(1); i++ {
		s.steps = append(s.steps, j.PathStep(i))
		s.visit(part.Child(i), inRoot)
		s.steps = s.steps[:len(s.steps)-1]
	}
}

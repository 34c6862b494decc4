package builtin

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/percolite/percolite/sql/builtin/regex"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/collate"
)

var (
	errRegexpIndex    = sqlerr.Define(3686, "HY000", "Index out of bounds in regular expression search.")
	errRegexpCharsets = sqlerr.Define(3995, "HY000",
		"Character set '%s' cannot be used in conjunction with '%s' in call to %s.")
)

// Each takes the subject and the pattern first, and the match type last.
var regexpFunctions = map[string]expr.Function{
	"regexp_like": regexpFunction(takes(asString, asString, matchType), givesBool(), regexpLike).NeverNull(),
	"regexp_instr": regexpFunction(takes(asString, asString, oneByDefault, oneByDefault, zeroByDefault, matchType),
		givesInt(21), regexpInstr).NeverNull(),
	"regexp_substr": regexpFunction(takes(asString, asString, oneByDefault, oneByDefault, matchType),
		givesString(expr.LengthOfArg(0)), regexpSubstr),
	"regexp_replace": regexpFunction(takes(asString, asString, asLikeFirst, oneByDefault, zeroByDefault, matchType),
		givesString(fixedLength(unknownLength)), regexpReplace),
}

var (
	matchType     = asText.orElse(value.Text(""))
	oneByDefault  = asInt.orElse(value.Int(1))
	zeroByDefault = asInt.orElse(value.Int(0))
)

// A regexpSearch is what a call keeps between rows: the latest pattern, and room for the subject.
type regexpSearch struct {
	*regex.Regexp
	pattern, matchType string
	// charset turns binary strings into characters and back: MySQL reads them as latin1.
	charset value.Collation
	subject []rune
}

func regexpFunction[R any](
	sig signature, r result[R], f func(x expr.Invocation, s *regexpSearch, args []value.Value) (value.Value, error),
) expr.Function {
	function := strict(sig, r, func(x expr.Invocation, args []value.Value) (value.Value, error) {
		s := expr.StateOf[regexpSearch](x)
		if err := s.prepare(x, args[0].Str(), args[1].Str(), args[len(args)-1].Str()); err != nil {
			return value.Null, err
		}
		if len(s.subject) < longSubject {
			return f(x, s, args)
		}
		return s.watched(x, func() (value.Value, error) { return f(x, s, args) })
	})
	return expr.Custom(function.MinArgs, function.MaxArgs, func(b *expr.Binding) (expr.Expr, error) {
		types := expr.TypesOf(b.Args[:function.MinArgs])
		for _, t := range types {
			if types[0].IsString() && t.IsString() && t.Kind() != types[0].Kind() {
				return nil, errRegexpCharsets.New(types[0].Collation.Name(), t.Collation.Name(), b.Name)
			}
		}
		if _, err := value.ComparisonCollation(b.Name, types[:2]...); err != nil {
			return nil, err
		}
		return function.Bind(b)
	})
}

// longSubject is the length from which a search within the time limit can still take long.
const longSubject = 1 << 12

// watched runs a search that ends early if its statement does.
func (s *regexpSearch) watched(x expr.Invocation, search func() (value.Value, error)) (value.Value, error) {
	if err := x.Interruption(); err != nil {
		return value.Null, err
	}
	unwatch := context.AfterFunc(x.Lifetime(), s.Abandon)
	v, err := search()
	if !unwatch() {
		s.Regexp = nil
		return value.Null, x.Interruption()
	}
	return v, err
}

func (s *regexpSearch) prepare(x expr.Invocation, subject, pattern, matchType string) error {
	if s.Regexp == nil || pattern != s.pattern || matchType != s.matchType {
		options, ok := parseMatchType(matchType, collationOf(x, 0))
		if !ok {
			return sqlerr.WrongArguments.New(x.Call.Name)
		}
		if collationOf(x, 0) == value.CollationBinary {
			s.charset, _ = collate.LookupCharset("latin1")
		}
		compiled, err := regex.Compile(s.characters(pattern), options)
		if err != nil {
			return err
		}
		s.Regexp, s.pattern, s.matchType = compiled, pattern, matchType
	}
	subject = s.characters(subject)
	s.subject = slices.Grow(s.subject[:0], utf8.RuneCountInString(subject))
	for _, r := range subject {
		s.subject = append(s.subject, r)
	}
	return nil
}

func (s *regexpSearch) characters(text string) string {
	if s.charset != 0 {
		text, _ = s.charset.Decode(text)
	}
	return text
}

func (s *regexpSearch) result(x expr.Invocation, text string) value.Value {
	return x.BoundedText(s.charset.Encode(text))
}

func parseMatchType(letters string, c value.Collation) (regex.Options, bool) {
	options := regex.Options{IgnoreCase: c.IgnoresCase()}
	for _, letter := range letters {
		switch letter {
		case 'c', 'i':
			options.IgnoreCase = letter == 'i'
		case 'm':
			options.Multiline = true
		case 'n':
			options.DotAll = true
		case 'u':
			options.UnixLines = true
		default:
			return options, false
		}
	}
	return options, true
}

// find looks for the given occurrence, from a character counted from 1.
func (s *regexpSearch) find(position, occurrence int64) (found bool, err error) {
	if position < 1 || position > int64(len(s.subject))+1 {
		return false, errRegexpIndex.New()
	}
	s.Reset(s.subject, int(position-1))
	for found, err = s.Next(); found && occurrence > 1; occurrence-- {
		found, err = s.Next()
	}
	return found, err
}

func regexpLike(_ expr.Invocation, s *regexpSearch, _ []value.Value) (value.Value, error) {
	found, err := s.find(1, 1)
	return value.Bool(found), err
}

func regexpInstr(_ expr.Invocation, s *regexpSearch, args []value.Value) (value.Value, error) {
	position, wantsEnd := args[2].Int(), args[4].Int()
	switch {
	case wantsEnd != 0 && wantsEnd != 1:
		return value.Null, sqlerr.WrongArguments.New("regexp_instr: return_option must be 1 or 0.")
	case position < 1 || position > int64(max(len(s.subject), 1)):
		return value.Null, errRegexpIndex.New()
	}
	// Unlike the others, this function cuts off what precedes the position.
	s.subject = s.subject[position-1:]
	if found, err := s.find(1, args[3].Int()); !found {
		return value.Int(0), err
	}
	at, end := s.Span(0)
	if wantsEnd == 1 {
		at = end
	}
	return value.Int(position + int64(at)), nil
}

func regexpSubstr(x expr.Invocation, s *regexpSearch, args []value.Value) (value.Value, error) {
	position := args[2].Int()
	if position < 1 {
		return value.Null, sqlerr.FunctionParameters.New(x.Call.Name)
	}
	if found, err := s.find(position, args[3].Int()); !found {
		return value.Null, err
	}
	start, end := s.Span(0)
	return s.result(x, string(s.subject[start:end])), nil
}

func regexpReplace(x expr.Invocation, s *regexpSearch, args []value.Value) (value.Value, error) {
	template, position, occurrence := s.characters(args[2].Str()), args[3].Int(), args[4].Int()
	if position < 1 {
		return value.Null, sqlerr.FunctionParameters.New(x.Call.Name)
	}
	found, err := s.find(position, occurrence)
	if !found || len(s.subject) == 0 {
		return args[0], err
	}
	var out strings.Builder
	copied, pace := 0, x.Pace()
	for found {
		start, end := s.Span(0)
		out.WriteString(string(s.subject[copied:start]))
		copied = end
		for rest := template; rest != ""; {
			var piece string
			piece, rest, err = s.expandFirst(rest)
			if err != nil || x.TooLarge(int64(out.Len()+len(piece))) {
				return value.Null, err
			}
			out.WriteString(piece)
		}
		if occurrence != 0 || !pace.Step(len(template)) {
			break
		}
		found, err = s.Next()
	}
	out.WriteString(string(s.subject[copied:]))
	return s.result(x, out.String()), cmp.Or(err, pace.Err)
}

// expandFirst returns the text of the first piece of a replacement: $n, ${name}, or literal characters.
func (s *regexpSearch) expandFirst(template string) (piece, rest string, err error) {
	if template[0] != '$' {
		// A backslash makes the next character literal.
		template = strings.TrimPrefix(template, `\`)
		end := len(template)
		if at := strings.IndexAny(template[min(1, end):], `$\`); at >= 0 {
			end = at + 1
		}
		return template[:end], template[end:], nil
	}
	group, rest, err := s.cutGroup(template[1:])
	if err != nil {
		return "", "", err
	}
	start, end := s.Span(group)
	return string(s.subject[start:end]), rest, nil
}

// cutGroup reads a name in braces, or as many digits as still name a group.
func (s *regexpSearch) cutGroup(template string) (group int, rest string, err error) {
	if after, ok := strings.CutPrefix(template, "{"); ok {
		name, rest, closed := strings.Cut(after, "}")
		if group, known := s.GroupNamed(name); closed && known {
			return group, rest, nil
		}
	}
	for rest = template; rest != "" && rest[0] >= '0' && rest[0] <= '9'; rest = rest[1:] {
		longer := group*10 + int(rest[0]-'0')
		if longer > s.Groups() && rest == template {
			return 0, "", errRegexpIndex.New()
		} else if longer > s.Groups() {
			break
		}
		group = longer
	}
	if rest == template {
		return 0, "", regex.BadCaptureGroupName.New()
	}
	return group, rest, nil
}

package parse

import (
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/value"
)

// A program is what the reader knows of the body that it is in.
type program struct {
	kind   ProgramKind
	firing Firing
	body   *Body
	names  *names
	// labels are those in sight, outermost first. handled is the innermost block whose handlers apply.
	labels  []*Label
	handled *Block
	// columns are the variables that stand for the columns of NEW and OLD.
	columns map[[2]string]*Variable
	// depth counts the steps that are open.
	depth int
	// returns is set once there has been a RETURN.
	returns bool
}

// names are what one block declares, by lower-case name.
type names struct {
	outer      *names
	variables  map[string]*Variable
	conditions map[string]*Condition
	cursors    map[string]*Cursor
	// handled are the conditions that it has handlers for.
	handled map[Condition]bool
}

func newNames(outer *names) *names {
	return &names{outer, map[string]*Variable{}, map[string]*Condition{}, map[string]*Cursor{}, map[Condition]bool{}}
}

// lookUp finds a name in the innermost block that has it in one of its tables, or returns nil.
func lookUp[T any](p *program, name string, table func(*names) map[string]*T) *T {
	if p == nil {
		return nil
	}
	name = strings.ToLower(name)
	for at := p.names; at != nil; at = at.outer {
		if found := table(at)[name]; found != nil {
			return found
		}
	}
	return nil
}

// variable returns the parameter or local variable of a name, or nil. p may be nil.
func (p *program) variable(name string) *Variable {
	return lookUp(p, name, func(n *names) map[string]*Variable { return n.variables })
}

// add gives a variable its slot.
func (p *program) add(v *Variable) *Variable {
	v.Slot = len(p.body.Variables)
	p.body.Variables = append(p.body.Variables, v)
	return v
}

func (p *program) declare(v *Variable) *Variable {
	p.names.variables[strings.ToLower(v.Name)] = v
	return p.add(v)
}

func (r *reader) beginBody(kind ProgramKind, firing Firing) *program {
	r.program = &program{
		kind: kind, firing: firing, body: &Body{}, names: newNames(nil), columns: map[[2]string]*Variable{},
	}
	return r.program
}

// body reads the statement of the program that was begun, and ends that.
func (r *reader) body() *Body {
	p, from := r.program, r.at
	p.body.Root = r.step()
	p.body.Text, p.body.Tokens = r.plainText(r.offset(from), int(r.tokens[r.at-1].end)), r.at-from
	r.program = nil
	if p.kind == Function || p.kind == Trigger {
		if err := p.body.CheckFitsIn(p.kind); err != nil {
			r.fail(err)
		}
	}
	return p.body
}

// CheckFitsIn says why the body cannot run in a function or a trigger, which are parts of other statements.
func (b *Body) CheckFitsIn(kind ProgramKind) error {
	if b.ReturnsRows && !errNotInFunction.Matches(b.unfit) {
		return errRowsFromFunction.New(strings.ToLower(string(kind)))
	}
	return b.unfit
}

// ParseBody reads a stored program again, from the text of its parameters and of its body.
func (p *Parser) ParseBody(
	gate Gate, kind ProgramKind, firing Firing, parameters, text string, mode value.Mode,
) (body *Body, err error) {
	r := &p.reader
	r.parser, r.sql, r.mode, r.gate = p, "("+parameters+"\n)"+text, mode, gate
	defer p.recycle()
	if err := r.tokenize(); err != nil {
		return nil, err
	}
	err = r.attempt(func() {
		r.beginBody(kind, firing)
		r.parenthesized(r.parameters)
		body = r.body()
		r.require(r.isKind(tokenEnd))
	})
	return body, err
}

// attempt runs a rule, and returns the error that ends it.
func (r *reader) attempt(rule func()) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case failure:
			err = cause.err
		default:
			panic(cause)
		}
	}()
	rule()
	return nil
}

// part reads an expression by the given rule.
func (r *reader) part(rule func()) *Part {
	from := r.at
	return r.newPart(r.expressionTree(rule), &Empty{}, from)
}

// newPart numbers a node of a statement, which was read from a token on.
func (r *reader) newPart(node ast.Node, of ast.StmtNode, from int) *Part {
	part := &Part{Node: node}
	if r.program == nil {
		return part
	}
	body, text := r.program.body, r.plainText(r.offset(from), int(r.tokens[r.at-1].end))
	of.SetText(nil, text)
	part.Statement, part.Number = &Statement{Node: of, Text: text, Tokens: r.at - from, locks: r.locks}, len(body.Parts)
	body.Parts = append(body.Parts, part)
	body.HasEffects = body.HasEffects || strings.Contains(text, ":=")
	return part
}

// acceptLocal reads a variable, or a column of NEW or OLD, if one comes next in an expression.
func (r *reader) acceptLocal() bool {
	v := r.acceptColumnOfRow()
	switch {
	case v != nil:
		v.Read = true
	case r.isName() && !r.isAt(r.at+1, "(", "."):
		if v = r.program.variable(r.unquoted(r.at)); v == nil {
			return false
		}
		r.at++
	default:
		return false
	}
	arrow := r.next()
	if !r.skip("->") && !r.skip("->>") {
		r.placeLocal(v)
		return true
	}
	if arrow == "->>" {
		r.write("`json_unquote`(")
		defer r.write(")")
	}
	r.write("`json_extract`(")
	r.placeLocal(v)
	r.write(",")
	r.string()
	r.write(")")
	return true
}

func (r *reader) placeLocal(v *Variable) {
	if r.scope.view {
		r.fail(ErrViewHasVariable.New())
	}
	r.placeholders = append(r.placeholders, placeholder{offset: len(r.copy), node: &Local{Variable: v}})
	r.write("?")
}

// acceptColumnOfRow passes NEW.name or OLD.name in a trigger, and returns its variable. Otherwise it returns nil.
func (r *reader) acceptColumnOfRow() *Variable {
	p := r.program
	if p == nil || p.kind != Trigger || r.word(r.at+1) != "." || !r.isNameAt(r.at+2) || r.isAt(r.at+3, ".", "(") {
		return nil
	}
	row, name := strings.ToUpper(r.unquoted(r.at)), r.unquoted(r.at+2)
	switch {
	case !r.isName() || row != "NEW" && row != "OLD":
		return nil
	case row == "NEW" && p.firing.Change == "DELETE", row == "OLD" && p.firing.Change == "INSERT":
		r.fail(errNoSuchRow.New(row, p.firing.Change))
	}
	r.at += 3
	key := [2]string{row, strings.ToLower(name)}
	if p.columns[key] == nil {
		p.columns[key] = p.add(&Variable{Name: name, Row: row})
	}
	return p.columns[key]
}

// localVariable passes a name that only a variable can have. Outside a stored program it returns a stand-in.
func (r *reader) localVariable() *Variable {
	name := r.unquoted(r.at)
	r.require(r.isName() || r.isKind(tokenString))
	r.at++
	v := r.program.variable(name)
	switch {
	case v != nil:
		return v
	case r.program != nil:
		r.fail(errUndeclared.New(name))
	}
	r.failLater(errUndeclared.New(name))
	return &Variable{Declared: DeclaredType{Type: *value.BigIntType(true)}}
}

// countVariable reads a variable that stands for a number of rows.
func (r *reader) countVariable() {
	v := r.localVariable()
	if !v.Declared.IsInteger() && v.Declared.Code != value.TypeBit {
		r.fail(r.syntaxError(r.at - 1))
	}
	r.placeLocal(v)
}

// target reads the name of a variable that is given a value.
func (r *reader) target() Target {
	if !r.isUserVariable() {
		return Target{Local: r.localVariable()}
	}
	if r.program != nil {
		r.program.body.HasEffects = true
	}
	return Target{User: strings.ToLower(r.userVariable())}
}

// offset returns where token i starts.
func (s *source) offset(i int) int {
	if s.kind(i) == tokenEnd {
		return len(s.sql)
	}
	return int(s.tokens[i].start)
}

// plainText returns the text between two edges of tokens as MySQL keeps it: without the marks
// of /*! comments, of which it may hold only one, and without the comments for later servers.
func (s *source) plainText(from, to int) string {
	text := s.sql[from:to]
	if !strings.Contains(text, "/*!") && !strings.Contains(text, "*/") {
		return text
	}
	var plain strings.Builder
	first, _ := slices.BinarySearchFunc(s.tokens, from, func(t sourceToken, at int) int { return int(t.start) - at })
	for _, t := range s.tokens[first:] {
		if int(t.start) >= to {
			break
		}
		writeGap(&plain, s.sql[from:t.start])
		plain.WriteString(s.sql[t.start:t.end])
		from = int(t.end)
	}
	writeGap(&plain, s.sql[from:to])
	return plain.String()
}

// writeGap writes the spaces and plain comments between two tokens, which it keeps apart.
func writeGap(plain *strings.Builder, gap string) {
	before := plain.Len()
	for s := (scanner{sql: gap}); s.at < len(gap); {
		start := s.at
		switch rest := gap[start:]; {
		case strings.HasPrefix(rest, "*/"):
			s.at += len("*/")
			continue
		case strings.HasPrefix(rest, "/*"):
			if s.skipComment() != tokenEnd {
				return
			}
			if rest[2] == '!' {
				continue
			}
		case rest[0] == '#' || rest[0] == '-':
			line, _, _ := strings.Cut(rest, "\n")
			s.at += len(line)
		default:
			s.at++
		}
		plain.WriteString(gap[start:s.at])
	}
	if gap != "" && plain.Len() == before {
		plain.WriteByte(' ')
	}
}

// mayDefineProgram reports whether a statement starts like CREATE or ALTER of a stored program.
func mayDefineProgram(s scanner) bool {
	const longestHead = 7 // CREATE DEFINER = CURRENT_USER ( ) EVENT
	var buf wordBuffer
	for i := range longestHead {
		t := s.next()
		switch string(buf.upper(s.sql[t.start:t.end])) {
		case "CREATE", "ALTER":
		case "PROCEDURE", "FUNCTION", "TRIGGER", "EVENT":
			return i > 0
		default:
			if i == 0 {
				return false
			}
		}
	}
	return false
}

// definitionLength returns where the first statement of the text ends, if that may hold semicolons. It reads
// ever longer pieces, so the rest of a script costs nothing. A statement that cannot be read is all of it.
func definitionLength(s scanner) int {
	p, sql, mode := New(), s.sql, s.mode
	for tried := 0; ; {
		t := s.next()
		last := t.kind == tokenEnd || t.kind == tokenInvalid
		if !last && (sql[t.start] != ';' || int(t.start) < 2*tried || s.inVersionComment) {
			continue
		}
		tried = s.at
		r := &p.reader
		*r = reader{parser: p, source: source{sql: sql[:tried], mode: mode}}
		if r.tokenize() == nil && r.attempt(func() { r.statement() }) == nil && r.atEnd() {
			return r.offset(r.at)
		}
		if last {
			return len(sql)
		}
	}
}

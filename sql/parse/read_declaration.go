package parse

import (
	"strings"

	"github.com/percolite/percolite/sql/sqlerr"
)

// declaration reads what follows DECLARE. Variables and conditions come first, then cursors, then handlers.
func (r *reader) declaration(block *Block) {
	switch {
	case r.is("CONTINUE", "EXIT"):
		r.handler(block)
		return
	case r.word(r.at+1) == "CURSOR":
		r.cursor(block)
		return
	case r.word(r.at+1) == "CONDITION":
		r.condition()
	default:
		r.variables(block)
	}
	if len(block.Cursors)+len(block.Handlers) > 0 {
		r.fail(errLateVariable.New())
	}
}

// variables come into sight after their default value.
func (r *reader) variables(block *Block) {
	p := r.program
	names := listOf(r, r.name)
	declared := r.variableType()
	var declaration Declaration
	if r.accept("DEFAULT") {
		declaration.Default = r.part(r.expression)
	}
	for _, name := range names {
		if p.names.variables[strings.ToLower(name)] != nil {
			r.fail(errDuplicateVariable.New(name))
		}
		declaration.Variables = append(declaration.Variables, p.declare(&Variable{Name: name, Declared: declared}))
	}
	block.Declarations = append(block.Declarations, declaration)
}

func (r *reader) condition() {
	name, conditions := r.name(), r.program.names.conditions
	r.expect("CONDITION", "FOR")
	condition := r.codeOrState()
	if conditions[strings.ToLower(name)] != nil {
		r.fail(errDuplicateCondition.New(name))
	}
	conditions[strings.ToLower(name)] = &condition
}

func (r *reader) codeOrState() Condition {
	if r.is("SQLSTATE") {
		return Condition{State: r.sqlState()}
	}
	code := r.looseNumber(true)
	if code == 0 {
		r.fail(sqlerr.IncorrectConstant.New("CONDITION", "0"))
	}
	return Condition{Code: code}
}

// sqlState reads SQLSTATE and five digits or capitals, which may not stand for success.
func (r *reader) sqlState() string {
	r.expect("SQLSTATE")
	r.accept("VALUE")
	state := r.string()
	isOther := func(c rune) bool { return (c < '0' || c > '9') && (c < 'A' || c > 'Z') }
	if len(state) != len("45000") || strings.ContainsFunc(state, isOther) || strings.HasPrefix(state, "00") {
		r.fail(errBadState.New(state))
	}
	return state
}

func (r *reader) namedCondition() Condition {
	name := r.name()
	condition := lookUp(r.program, name, func(n *names) map[string]*Condition { return n.conditions })
	if condition == nil {
		r.fail(errNoSuchCondition.New(name))
	}
	return *condition
}

func (r *reader) cursor(block *Block) {
	p, name := r.program, r.name()
	r.expect("CURSOR", "FOR")
	from, start := r.at, r.mark()
	r.with()
	query := r.selectStatement(start)
	_, isInto := query.(*SelectInto)
	switch {
	case isInto:
		r.fail(errCursorInto.New())
	case p.names.cursors[strings.ToLower(name)] != nil:
		r.fail(errDuplicateCursor.New(name))
	case len(block.Handlers) > 0:
		r.fail(errLateCursor.New())
	}
	cursor := &Cursor{Slot: p.body.Cursors, Query: r.newPart(query, query, from)}
	p.body.Cursors++
	p.names.cursors[strings.ToLower(name)] = cursor
	block.Cursors = append(block.Cursors, cursor)
}

// handler reads a handler, whose statement sees neither the labels nor the handlers of its block.
func (r *reader) handler(block *Block) {
	p := r.program
	handler := &Handler{Exits: r.expectAny("CONTINUE", "EXIT") == "EXIT"}
	block.Handlers = append(block.Handlers, handler)
	r.expect("HANDLER", "FOR")
	r.list(func() {
		condition := r.handledCondition()
		if p.names.handled[condition] {
			r.fail(errDuplicateHandler.New())
		}
		p.names.handled[condition] = true
		handler.Conditions = append(handler.Conditions, condition)
	})
	labels := p.labels
	p.labels = nil
	handler.Step = r.step()
	p.labels = labels
}

func (r *reader) handledCondition() Condition {
	switch {
	case r.is("SQLWARNING", "SQLEXCEPTION"):
		return Condition{Class: r.expectAny(r.next())}
	case r.accept("NOT", "FOUND"):
		return Condition{Class: "NOT FOUND"}
	case r.isName():
		return r.namedCondition()
	}
	return r.codeOrState()
}

package parse

import (
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// maxStepDepth bounds the blocks, loops and branches within one another.
const maxStepDepth = 255

// step reads one statement of a stored program.
func (r *reader) step() Step {
	p := r.program
	p.depth++
	if p.depth > maxStepDepth {
		r.fail(sqlerr.NestedTooDeep.New(maxStepDepth))
	}
	defer func() { p.depth-- }()
	defer r.discard(r.mark())
	r.height = 0
	if r.isLabel() {
		return r.labelled()
	}
	switch r.next() {
	case "BEGIN", "LOOP", "WHILE", "REPEAT":
		return r.blockOrLoop("")
	case "IF":
		return r.ifStep()
	case "CASE":
		return r.caseStep()
	case "LEAVE", "ITERATE":
		return r.jump()
	case "RETURN":
		return r.returnStep()
	case "OPEN", "FETCH", "CLOSE":
		return r.cursorStep()
	case "SET":
		if r.setsVariables() {
			return r.setStep()
		}
	}
	return r.statementStep()
}

// steps reads statements, each with its semicolon, up to one of the given words.
func (r *reader) steps(ends ...string) []Step {
	var steps []Step
	for len(steps) == 0 || !r.is(ends...) || r.isLabel() {
		steps = append(steps, r.step())
		r.require(r.skip(";"))
	}
	return steps
}

func (r *reader) isLabel() bool { return r.isName() && r.word(r.at+1) == ":" }

// label returns the label of a name that is in sight, or nil.
func (p *program) label(name string) *Label {
	i := slices.IndexFunc(p.labels, func(l *Label) bool { return l.name != "" && strings.EqualFold(l.name, name) })
	if i < 0 {
		return nil
	}
	return p.labels[i]
}

func (r *reader) labelled() Step {
	name := r.name()
	if r.program.label(name) != nil {
		r.fail(errLabelTaken.New(name))
	}
	r.expect(":")
	step := r.blockOrLoop(name)
	if r.isName() {
		if end := r.name(); !strings.EqualFold(end, name) {
			r.fail(errEndLabel.New(end))
		}
	}
	return step
}

func (r *reader) blockOrLoop(label string) Step {
	p, verb := r.program, r.expectAny("BEGIN", "LOOP", "WHILE", "REPEAT")
	defer func(outer []*Label) { p.labels = outer }(p.labels)
	if verb == "BEGIN" {
		block := &Block{Label: Label{name: label}}
		p.labels = append(p.labels, &block.Label)
		r.block(block)
		return block
	}
	loop := &Loop{Label: Label{name: label, loops: true}}
	p.labels = append(p.labels, &loop.Label)
	if verb == "WHILE" {
		loop.While = r.part(r.expression)
		r.expect("DO")
	}
	loop.Steps = r.steps("END", "UNTIL")
	if verb == "REPEAT" {
		r.expect("UNTIL")
		loop.Until = r.part(r.expression)
	}
	r.expect("END", verb)
	return loop
}

func (r *reader) block(block *Block) {
	p := r.program
	block.Outer, p.names = p.handled, newNames(p.names)
	for r.accept("DECLARE") {
		r.declaration(block)
		r.require(r.skip(";"))
	}
	if len(block.Handlers) > 0 {
		p.handled = block
	}
	if !r.is("END") || r.isLabel() {
		block.Steps = r.steps("END")
	}
	r.expect("END")
	p.handled, p.names = block.Outer, p.names.outer
}

func (r *reader) ifStep() Step {
	choice := &Choice{}
	r.expect("IF")
	for more := true; more; more = r.accept("ELSEIF") {
		choice.Conditions = append(choice.Conditions, r.part(r.expression))
		r.expect("THEN")
		choice.Branches = append(choice.Branches, r.steps("ELSEIF", "ELSE", "END"))
	}
	return r.endChoice(choice, "IF")
}

// caseStep makes one expression of an operand and its values, so that the operand is computed once.
func (r *reader) caseStep() Step {
	choice, selector := &Choice{IsCase: true}, &ast.CaseExpr{}
	r.expect("CASE")
	var texts []string
	if from := r.at; !r.is("WHEN") {
		selector.Value = r.expressionTree(r.expression)
		choice.Selector = r.newPart(selector, &Empty{}, from)
		texts = append(texts, choice.Selector.Statement.Text)
	}
	r.require(r.is("WHEN"))
	for r.accept("WHEN") {
		when := r.part(r.expression)
		if choice.Selector == nil {
			choice.Conditions = append(choice.Conditions, when)
		} else {
			position := NewLiteral(value.Int(int64(len(choice.Branches))))
			clause := &ast.WhenClause{Expr: when.Node.(ast.ExprNode), Result: position}
			selector.WhenClauses = append(selector.WhenClauses, clause)
			texts = append(texts, when.Statement.Text)
		}
		r.expect("THEN")
		choice.Branches = append(choice.Branches, r.steps("WHEN", "ELSE", "END"))
	}
	if choice.Selector != nil {
		choice.Selector.Statement.Text = strings.Join(texts, " WHEN ")
	}
	return r.endChoice(choice, "CASE")
}

func (r *reader) endChoice(choice *Choice, verb string) Step {
	if r.accept("ELSE") {
		choice.Else = r.steps("END")
	}
	r.expect("END", verb)
	return choice
}

func (r *reader) jump() Step {
	verb := r.expectAny("LEAVE", "ITERATE")
	name := r.name()
	jump := &Jump{Label: r.program.label(name), Iterates: verb == "ITERATE"}
	if jump.Label == nil || jump.Iterates && !jump.Label.loops {
		r.fail(errNoSuchLabel.New(verb, name))
	}
	return jump
}

func (r *reader) returnStep() Step {
	r.expect("RETURN")
	step := &Return{Value: r.part(r.expression)}
	if r.program.kind != Function {
		r.fail(errMisplacedReturn.New())
	}
	r.program.returns = true
	return step
}

func (r *reader) cursorStep() Step {
	step := &CursorStep{Verb: r.expectAny("OPEN", "FETCH", "CLOSE")}
	if step.Verb == "FETCH" && !r.accept("NEXT", "FROM") {
		r.accept("FROM")
	}
	name := r.name()
	step.Cursor = lookUp(r.program, name, func(n *names) map[string]*Cursor { return n.cursors })
	if step.Cursor == nil {
		r.fail(errNoSuchCursor.New(name))
	}
	if step.Verb == "FETCH" {
		r.expect("INTO")
		step.Targets = listOf(r, func() Target { return Target{Local: r.localVariable()} })
	}
	return step
}

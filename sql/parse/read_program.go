package parse

import (
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/auth"
)

// programWords are the unreserved keywords of stored programs.
var programWords = wordSet(`
	CLOSE COMPLETION CONTAINS ENDS EVERY FOLLOWS FOUND LANGUAGE NEXT NUMBER PRECEDES PRESERVE RETURNS SCHEDULE STARTS
	UNTIL`)

func (s *source) isProgramKind(i int) bool {
	return s.isAt(i, "PROCEDURE", "FUNCTION", "TRIGGER", "EVENT")
}

// startsProgram reports whether a stored program, perhaps with its definer, comes after CREATE or ALTER.
func (r *reader) startsProgram() bool {
	i := r.at
	if r.is("DEFINER") {
		i += 3 // with "=" and the user
		if r.kind(i) == tokenVariable || r.word(i) == "(" {
			i = r.after(i)
		}
	}
	return r.isProgramKind(i)
}

// programHead reads up to the name.
func (r *reader) programHead(creates bool) ProgramHead {
	head := ProgramHead{Definer: &auth.UserIdentity{CurrentUser: true}}
	if r.accept("DEFINER", "=") {
		head.Definer = r.user()
		r.require(creates || r.is("EVENT"))
	}
	r.require(creates || !r.is("TRIGGER"))
	head.Kind = r.programKind()
	head.IfNotExists = creates && r.accept("IF", "NOT", "EXISTS")
	head.Name = r.tableName()
	return head
}

func (r *reader) createProgram() ast.StmtNode {
	head := r.programHead(true)
	switch {
	case head.Kind == Event:
		return r.event(&DefineEvent{ProgramHead: head})
	case r.program != nil:
		r.fail(errNestedDefinition.New(head.Kind))
	case head.Kind == Trigger:
		return r.createTrigger(head)
	case r.is("RETURNS") && head.Kind == Function:
		r.unsupported("loadable functions")
	}
	node := &CreateRoutine{ProgramHead: head}
	program := r.beginBody(head.Kind, Firing{})
	r.expect("(")
	from := r.at
	r.parameters()
	node.Parameters = r.plainText(int(r.tokens[from-1].end), r.offset(r.at))
	r.expect(")")
	if head.Kind == Function {
		r.expect("RETURNS")
		node.Returns = new(r.variableType())
	}
	node.Characteristics = r.characteristics(true)
	node.Body = r.body()
	if head.Kind == Function && !program.returns {
		r.fail(errNoReturn.New(head.Name.Name.O))
	}
	return node
}

func (r *reader) alterProgram() ast.StmtNode {
	head := r.programHead(false)
	if head.Kind == Event {
		return r.event(&DefineEvent{ProgramHead: head, Alters: true})
	}
	r.refuseInProgram(head.Kind)
	return &AlterRoutine{Kind: head.Kind, Name: head.Name, Characteristics: r.characteristics(false)}
}

func (r *reader) dropProgram() ast.StmtNode {
	kind := r.programKind()
	r.refuseInProgram(kind)
	return &DropStoredProgram{Kind: kind, IfExists: r.accept("IF", "EXISTS"), Name: r.tableName()}
}

func (r *reader) programKind() ProgramKind {
	r.require(r.isProgramKind(r.at))
	return ProgramKind(r.expectAny(r.next()))
}

// refuseInProgram keeps one stored program from changing or dropping a routine.
func (r *reader) refuseInProgram(kind ProgramKind) {
	if r.program != nil && (kind == Procedure || kind == Function) {
		r.fail(errNestedDrop.New(kind))
	}
}

func (r *reader) parameters() {
	if r.is(")") || r.isKind(tokenEnd) {
		return
	}
	p := r.program
	r.list(func() {
		mode := "IN"
		if p.kind == Procedure && r.is("IN", "OUT", "INOUT") {
			mode = r.expectAny(r.next())
		}
		name := r.name()
		if p.names.variables[strings.ToLower(name)] != nil {
			r.fail(errDuplicateParameter.New(name))
		}
		v := p.declare(&Variable{Name: name, Mode: mode, Declared: r.variableType()})
		p.body.Parameters = append(p.body.Parameters, v)
	})
}

func (r *reader) variableType() DeclaredType {
	t := r.dataType()
	if r.accept("COLLATE") {
		t.CollationName = r.collationName()
	}
	return t
}

func (r *reader) characteristics(creates bool) (c Characteristics) {
	for !r.isLabel() {
		from := r.at
		switch {
		case r.accept("COMMENT"):
			c.Comment = new(r.string())
		case r.accept("LANGUAGE"):
			if !r.accept("SQL") {
				r.unsupported("stored programs in " + r.name())
			}
		case creates && (r.accept("DETERMINISTIC") || r.accept("NOT", "DETERMINISTIC")):
			c.Deterministic = r.at == from+1
		case r.accept("SQL", "SECURITY"):
			c.Security = r.expectAny("DEFINER", "INVOKER")
		case r.accept("CONTAINS", "SQL"), r.accept("NO", "SQL"):
			c.DataAccess = r.word(from) + " SQL"
		case r.accept("READS", "SQL", "DATA"), r.accept("MODIFIES", "SQL", "DATA"):
			c.DataAccess = r.word(from) + " SQL DATA"
		default:
			return c
		}
	}
	return c
}

func (r *reader) createTrigger(head ProgramHead) ast.StmtNode {
	node := &CreateTrigger{ProgramHead: head}
	node.Firing = Firing{r.expectAny("BEFORE", "AFTER"), r.expectAny("INSERT", "UPDATE", "DELETE")}
	r.expect("ON")
	node.Table = r.tableName()
	r.expect("FOR", "EACH", "ROW")
	if r.is("FOLLOWS", "PRECEDES") && !r.isLabel() {
		node.Precedes = r.expectAny(r.next()) == "PRECEDES"
		node.Neighbor = new(r.nameOrString())
	}
	r.beginBody(Trigger, node.Firing)
	node.Body = r.body()
	return node
}

// event reads the clauses of CREATE or ALTER EVENT.
func (r *reader) event(node *DefineEvent) ast.StmtNode {
	from := r.at
	if r.accept("ON", "SCHEDULE") {
		node.Schedule = r.schedule()
	}
	r.require(node.Alters || node.Schedule != nil)
	if r.accept("ON", "COMPLETION") {
		node.Preserve = new(!r.accept("NOT"))
		r.expect("PRESERVE")
	}
	if node.Alters && r.accept("RENAME", "TO") {
		node.NewName = r.tableName()
	}
	switch {
	case r.accept("ENABLE"):
		node.Status = EventEnabled
	case r.accept("DISABLE", "ON", "REPLICA"), r.accept("DISABLE", "ON", "SLAVE"):
		node.Status = EventDisabledOnReplica
	case r.accept("DISABLE"):
		node.Status = EventDisabled
	}
	if r.accept("COMMENT") {
		node.Comment = new(r.string())
	}
	if r.accept("DO") {
		if r.program != nil {
			r.fail(errNestedEvent.New())
		}
		r.beginBody(Event, Firing{})
		node.Body = r.body()
	}
	r.require(node.Body != nil || node.Alters && r.at > from)
	return node
}

func (r *reader) schedule() *Schedule {
	if r.accept("AT") {
		return &Schedule{At: r.expressionTree(r.expression)}
	}
	r.expect("EVERY")
	s := &Schedule{Every: r.expressionTree(r.expression), Unit: strings.TrimPrefix(r.next(), odbcUnitPrefix)}
	r.timeUnit()
	if r.accept("STARTS") {
		s.Starts = r.expressionTree(r.expression)
	}
	if r.accept("ENDS") {
		s.Ends = r.expressionTree(r.expression)
	}
	return s
}

func (r *reader) call() ast.StmtNode {
	node := &Call{Name: r.tableName()}
	if r.is("(") {
		r.parenthesizedList(func() { node.Arguments = append(node.Arguments, r.part(r.expression)) }, true)
	}
	if p := r.program; p != nil {
		p.body.Calls = append(p.body.Calls, node)
	}
	return node
}

package parse

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/sysvar"
)

// This file reads the statements of a stored program that could also stand alone.

var (
	// verbsWithRows begin the statements, other than queries, that answer with a result set.
	verbsWithRows = wordSet(`
		SHOW EXPLAIN DESCRIBE DESC ANALYZE CHECK CHECKSUM OPTIMIZE REPAIR ADMIN BACKUP BATCH EXECUTE`)
	// verbsThatCommit begin those that end the transaction, with a few exceptions.
	verbsThatCommit = wordSet(`CREATE ALTER DROP RENAME TRUNCATE FLASHBACK GRANT REVOKE START COMMIT ROLLBACK XA`)
)

func (r *reader) statementStep() Step {
	from, verb, body := r.at, r.next(), r.program.body
	r.refuseVerb()
	node := r.statement()
	switch n := node.(type) {
	case *SelectInto:
		if n.File == nil {
			return &Into{Query: r.newPart(n.Query, n, from), Targets: n.Targets}
		}
	case *Call:
		body.HasEffects = true
		return n
	case Step:
		return n
	case *ast.SelectStmt, *ast.SetOprStmt:
		body.ReturnsRows = true
	}
	body.HasEffects = true
	body.ReturnsRows = body.ReturnsRows || verbsWithRows[verb]
	r.noteUnfit(whyUnfit(verb, node))
	return r.newPart(node, node, from)
}

// refuseVerb fails at a statement that no stored program may have.
func (r *reader) refuseVerb() {
	switch {
	case r.is("USE", "LOCK", "UNLOCK") && r.word(r.at+1) != "INSTANCE":
		r.fail(errNotInProgram.New(r.next()))
	case r.is("LOAD") && r.word(r.at+1) == "DATA":
		r.fail(errNotInProgram.New("LOAD DATA"))
	}
}

func (r *reader) noteUnfit(err error) { r.program.body.unfit = cmp.Or(r.program.body.unfit, err) }

// whyUnfit says why a function or a trigger may not run a statement, or returns nil.
func whyUnfit(verb string, node ast.StmtNode) error {
	commits := verbsThatCommit[verb]
	switch n := node.(type) {
	case *ast.PrepareStmt, *ast.ExecuteStmt, *ast.DeallocateStmt:
		return errNotInFunction.New("Dynamic SQL")
	case *CreateTable:
		commits = !n.Temporary
	case *ast.DropTableStmt:
		commits = n.TemporaryKeyword == ast.TemporaryNone
	case *ast.RollbackStmt:
		commits = n.SavepointName == ""
	case *SetPassword, *SetDefaultRole:
		commits = true
	}
	switch {
	case verb == "FLUSH" || verb == "RESET":
		return errNotInFunction.New(verb)
	case commits:
		return errCommitInFunction.New()
	}
	return nil
}

// setsVariables reports whether the SET that comes next is a list of assignments.
func (r *reader) setsVariables() bool {
	i := r.at + 1
	if r.isAt(i, "NAMES", "PASSWORD") && r.isAt(i+1, "=", ":=") && r.program.variable(r.text(i)) != nil {
		r.fail(errQuoteVariable.New(r.text(i)))
	}
	if _, scoped := scopeNames[r.word(i)]; scoped && !r.isAt(i+1, "=", ":=") {
		i++
	}
	return r.word(i) != "PASSWORD" &&
		(!r.isAt(i, "TRANSACTION", "ROLE", "DEFAULT", "RESOURCE") || r.isAt(i+1, "=", ":="))
}

// setStep reads SET. In a stored program each of its items is a statement, and sees those before it.
func (r *reader) setStep() Step {
	r.expect("SET")
	var scope Scope
	steps := listOf(r, func() Step {
		if target, ok := r.acceptAssigned(); ok {
			r.require(r.skip("=") || r.skip(":="))
			return &Assign{Target: target, Value: r.part(r.expression)}
		}
		return r.setSystemVariable(&scope)
	})
	if len(steps) == 1 {
		return steps[0]
	}
	return &Block{Outer: r.program.handled, Steps: steps}
}

// acceptAssigned reads the left side of an assignment, unless that is a system variable.
func (r *reader) acceptAssigned() (Target, bool) {
	if v := r.acceptColumnOfRow(); v != nil {
		switch {
		case v.Row == "OLD":
			r.fail(errRowIsFixed.New(v.Row, ""))
		case r.program.firing.Timing == "AFTER":
			r.fail(errRowIsFixed.New(v.Row, "after "))
		}
		v.Assigned = true
		return Target{Local: v}, true
	}
	if r.isUserVariable() || r.isName() && r.isAt(r.at+1, "=", ":=") && r.program.variable(r.unquoted(r.at)) != nil {
		return r.target(), true
	}
	return Target{}, false
}

// setSystemVariable reads one item of a SET. scope is the last that was written as a keyword.
func (r *reader) setSystemVariable(scope *Scope) Step {
	from := r.at
	stated, scoped := r.acceptScope()
	if scoped {
		*scope = stated
	}
	a := r.assignment(*scope, scoped)
	if a.IsSystem {
		if _, err := sysvar.Lookup(a.Name); err != nil {
			r.require(r.program.variable(a.Name) == nil)
			r.fail(err)
		}
		if strings.EqualFold(a.Name, "autocommit") {
			r.noteUnfit(errAutocommitInFunction.New())
		}
	}
	r.program.body.HasEffects = true
	node := &Set{Assignments: []Assignment{a}}
	return r.newPart(node, node, from)
}

func (r *reader) signal() ast.StmtNode {
	node := &Signal{Resignals: r.word(r.at-1) == "RESIGNAL"}
	if r.is("SQLSTATE") {
		node.State = r.sqlState()
	} else if r.isName() || !node.Resignals {
		if node.State = r.namedCondition().State; node.State == "" {
			r.fail(errSignalOfCode.New())
		}
	}
	if !r.accept("SET") {
		return node
	}
	node.Items = map[string]*Part{}
	r.list(func() {
		item := r.item(SignalItems)
		r.expect("=")
		if node.Items[item] != nil {
			r.fail(errDuplicateItem.New(item))
		}
		node.Items[item] = r.part(r.simpleValue)
	})
	return node
}

// item reads the name of one of the given items of the diagnostics area.
func (r *reader) item(known []string) string {
	item := strings.ToUpper(r.text(r.at))
	r.require(slices.Contains(known, item))
	r.at++
	return item
}

// simpleValue reads a literal or a variable.
func (r *reader) simpleValue() {
	switch {
	case r.isKind(tokenVariable):
		r.advance()
	case r.acceptLiteral(), r.acceptLocal():
	default:
		r.column()
	}
}

func (r *reader) getDiagnostics() ast.StmtNode {
	node := &GetDiagnostics{Stacked: !r.accept("CURRENT") && r.accept("STACKED")}
	r.expect("DIAGNOSTICS")
	known := []string{"NUMBER", "ROW_COUNT"}
	if r.accept("CONDITION") {
		node.Condition, known = r.part(r.simpleValue), conditionItems
	}
	r.list(func() {
		node.Targets = append(node.Targets, r.target())
		r.expect("=")
		node.Items = append(node.Items, r.item(known))
	})
	return node
}

package executor

import (
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/sysvar"
	"github.com/percolite/percolite/sql/value"
)

// A change is one assignment of a SET, checked but not yet made.
type change struct {
	// Either variable or user is set.
	variable *sysvar.Variable
	user     string
	scope    parse.Scope
	value    value.Value
	typ      *value.Type
	// labelled, unless zero, is the collation of SET NAMES, by which result columns are described.
	labelled value.Collation
}

// set computes and checks every assignment before it makes any, as MySQL does.
func (r *request) set(n *parse.Set) error {
	// All the values are one query, so that they see one snapshot.
	var exprs []ast.ExprNode
	for _, a := range n.Assignments {
		if isComputed(a) {
			exprs = append(exprs, a.Value)
		}
	}
	values, columns, err := r.evaluate(exprs...)
	if err != nil {
		return err
	}
	var changes []change
	for _, a := range n.Assignments {
		var computed change
		if isComputed(a) {
			computed = change{value: values[0], typ: columns[0].Type}
			values, columns = values[1:], columns[1:]
		}
		more, err := r.changesOf(a, computed)
		if err != nil {
			return err
		}
		changes = append(changes, more...)
	}
	return r.apply(changes)
}

func setsCharset(a parse.Assignment) bool { return a.Name == ast.SetNames || a.Name == ast.SetCharset }

// isComputed reports whether the value of an assignment is an expression.
func isComputed(a parse.Assignment) bool {
	d, isDefault := a.Value.(*ast.DefaultExpr)
	return !setsCharset(a) && (!a.IsSystem || !isDefault || d.Name != nil)
}

// changesOf checks an assignment. If it is computed, that has its value and type.
func (r *request) changesOf(a parse.Assignment, computed change) ([]change, error) {
	if setsCharset(a) {
		return r.charsetChanges(a)
	}
	if !a.IsSystem {
		computed.user = strings.ToLower(a.Name)
		return []change{computed}, nil
	}
	variable, err := sysvar.Lookup(a.Name)
	if err != nil {
		return nil, err
	}
	scope, v := sysvar.SessionScope, r.session.Server.Globals.Get(variable)
	if a.IsGlobal {
		scope, v = sysvar.GlobalScope, variable.Default()
	}
	if isComputed(a) {
		v = computed.value
	}
	v, err = variable.Validate(scope, v, &r.session.Context.Diagnostics)
	return []change{{variable: variable, scope: a.Scope, value: v}}, err
}

// charsetChanges expands SET NAMES and SET CHARACTER SET.
func (r *request) charsetChanges(a parse.Assignment) ([]change, error) {
	s := r.session
	collation := s.Server.Globals.Settings().Client
	if name, given := a.Value.(*parse.Literal); given {
		var known bool
		if collation, known = value.LookupCharset(parse.CharsetName(name.GetString())); !known {
			return nil, sqlerr.UnknownCharset.New(name.GetString())
		}
	}
	charset := collation.Charset()
	if a.ExtendValue != nil {
		name := a.ExtendValue.GetString()
		var known bool
		if collation, known = value.LookupCollation(name); !known {
			return nil, sqlerr.UnknownCollation.New(name)
		}
		if collation.Charset() != charset {
			return nil, sqlerr.CollationMismatch.New(name, charset)
		}
	}
	if a.Name == ast.SetCharset {
		collation = s.DatabaseCollation()
	}
	to := func(name, text string) change {
		variable, _ := sysvar.Lookup(name)
		return change{variable: variable, value: value.Text(text)}
	}
	results := to("character_set_results", charset)
	if a.Name == ast.SetNames {
		results.labelled = collation
	}
	return []change{to("character_set_client", charset), results, to("collation_connection", collation.Name())}, nil
}

func (r *request) apply(changes []change) error {
	for _, c := range changes {
		if err := r.applyOne(c); err != nil {
			return err
		}
	}
	return nil
}

func (r *request) applyOne(c change) error {
	s := r.session
	switch {
	case c.variable == nil:
		return s.SetUserVariable(c.user, c.value, c.typ)
	case c.labelled != 0:
		s.Vars.SetResults(c.labelled)
		return nil
	case c.scope >= parse.ScopeGlobal:
		if c.variable.Name == "read_only" && c.value.Int() != 0 && c.scope != parse.ScopePersistOnly {
			if err := s.PauseWrites(); err != nil {
				return err
			}
		}
		return r.engine.setGlobal(s.Cancel(), c.variable, c.value, c.scope)
	case c.scope == parse.ScopeUnstated && c.variable.Name == "transaction_isolation":
		return s.ChooseNext(session.Choices{Isolation: c.value.Str()})
	case c.scope == parse.ScopeUnstated && c.variable.Name == "transaction_read_only":
		return s.ChooseNext(session.Choices{ReadOnly: c.value.Int() != 0, ReadWrite: c.value.Int() == 0})
	}
	return s.SetVariable(c.variable, c.value)
}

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
	var changes []change
	size := 0
	for _, a := range n.Assignments {
		more, err := r.changesOf(a)
		if err != nil {
			return err
		}
		if size += len(more[0].value.Str()); size > maxRowBytes {
			return errRowTooLarge.New(maxRowBytes)
		}
		changes = append(changes, more...)
	}
	return r.apply(changes)
}

func (r *request) changesOf(a parse.Assignment) ([]change, error) {
	if a.Name == ast.SetNames || a.Name == ast.SetCharset {
		return r.charsetChanges(a)
	}
	if !a.IsSystem {
		values, columns, err := r.evaluate(a.Value)
		if err != nil {
			return nil, err
		}
		return []change{{user: strings.ToLower(a.Name), value: values[0], typ: columns[0].Type}}, nil
	}
	variable, err := sysvar.Lookup(a.Name)
	if err != nil {
		return nil, err
	}
	scope, v := sysvar.SessionScope, r.session.Server.Globals.Get(variable)
	if a.IsGlobal {
		scope, v = sysvar.GlobalScope, variable.Default()
	}
	if d, isDefault := a.Value.(*ast.DefaultExpr); !isDefault || d.Name != nil {
		values, _, err := r.evaluate(a.Value)
		if err != nil {
			return nil, err
		}
		v = values[0]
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
		return r.engine.setGlobal(s.Cancel(), c.variable, c.value, c.scope == parse.ScopePersistOnly)
	case c.scope == parse.ScopeUnstated && c.variable.Name == "transaction_isolation":
		return s.ChooseNext(session.Choices{Isolation: c.value.Str()})
	case c.scope == parse.ScopeUnstated && c.variable.Name == "transaction_read_only":
		return s.ChooseNext(session.Choices{ReadOnly: c.value.Int() != 0, ReadWrite: c.value.Int() == 0})
	}
	return s.SetVariable(c.variable, c.value)
}

package control

import (
	"context"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/execute"
	"github.com/percolite/percolite/executor/transaction"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/sysvar"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/collate"
)

// Variables runs the statements that set variables.
type Variables struct {
	// SetGlobal stores a validated value, and makes it current unless it is only for the next start.
	SetGlobal func(context.Context, *sysvar.Variable, value.Value, parse.Scope) error
}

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

// Set computes and checks every assignment before it makes any, as MySQL does.
func (v Variables) Set(r *execute.Request, n *parse.Set) error {
	// All the values are one query, so that they see one snapshot.
	var exprs []ast.ExprNode
	for _, a := range n.Assignments {
		if isComputed(a) {
			exprs = append(exprs, a.Value)
		}
	}
	values, columns, err := r.Evaluate(exprs...)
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
		more, err := changesOf(r, a, computed)
		if err != nil {
			return err
		}
		changes = append(changes, more...)
	}
	return v.apply(r, changes)
}

func setsCharset(a parse.Assignment) bool { return a.Name == ast.SetNames || a.Name == ast.SetCharset }

// isComputed reports whether the value of an assignment is an expression.
func isComputed(a parse.Assignment) bool {
	d, isDefault := a.Value.(*ast.DefaultExpr)
	return !setsCharset(a) && (!a.IsSystem || !isDefault || d.Name != nil)
}

// changesOf checks an assignment. If it is computed, that has its value and type.
func changesOf(r *execute.Request, a parse.Assignment, computed change) ([]change, error) {
	if setsCharset(a) {
		return charsetChanges(r, a)
	}
	if !a.IsSystem {
		computed.user = strings.ToLower(a.Name)
		return []change{computed}, nil
	}
	variable, err := sysvar.Lookup(a.Name)
	if err != nil {
		return nil, err
	}
	scope, v := sysvar.SessionScope, r.Stmt.Conn.Globals().Get(variable)
	if a.IsGlobal {
		scope, v = sysvar.GlobalScope, variable.Default()
	}
	if isComputed(a) {
		v = computed.value
	}
	v, err = variable.Validate(scope, v, &r.Stmt.Eval.Diagnostics)
	return []change{{variable: variable, scope: a.Scope, value: v}}, err
}

// charsetChanges expands SET NAMES and SET CHARACTER SET.
func charsetChanges(r *execute.Request, a parse.Assignment) ([]change, error) {
	s := r.Stmt
	collation := s.Conn.Globals().Settings().Client
	if name, given := a.Value.(*parse.Literal); given {
		var known bool
		collation, known = collate.LookupCharset(parse.CharsetName(name.GetString()))
		if !known {
			return nil, sqlerr.UnknownCharset.New(name.GetString())
		}
	}
	if err := sysvar.CheckClientCharset(collation); err != nil {
		return nil, err
	}
	charset := collation.Charset()
	if a.ExtendValue != nil {
		name := a.ExtendValue.GetString()
		var known bool
		collation, known = collate.Lookup(name)
		if !known {
			return nil, sqlerr.UnknownCollation.New(name)
		}
		if collation.Charset() != charset {
			return nil, sqlerr.CollationMismatch.New(name, charset)
		}
	}
	if a.Name == ast.SetCharset {
		collation = s.Tables.DatabaseCollation()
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

func (v Variables) apply(r *execute.Request, changes []change) error {
	for _, c := range changes {
		if err := v.applyOne(r, c); err != nil {
			return err
		}
	}
	return nil
}

func (v Variables) applyOne(r *execute.Request, c change) error {
	s := r.Stmt
	switch {
	case c.variable == nil:
		return s.Conn.SetUserVariable(c.user, c.value, c.typ)
	case c.labelled != 0:
		s.Vars.SetResults(c.labelled)
		return nil
	case c.scope >= parse.ScopeGlobal:
		fences := c.variable.Name == "read_only" || c.variable.Name == "super_read_only"
		if fences && c.value.Int() != 0 && c.scope != parse.ScopePersistOnly {
			if err := s.Locks.PauseWrites(); err != nil {
				return err
			}
		}
		return v.SetGlobal(s.Context(), c.variable, c.value, c.scope)
	case c.scope == parse.ScopeUnstated && c.variable.Name == "transaction_isolation":
		return s.Tx.ChooseNext(transaction.Choices{Isolation: c.value.Str()})
	case c.scope == parse.ScopeUnstated && c.variable.Name == "transaction_read_only":
		return s.Tx.ChooseNext(transaction.Choices{ReadOnly: c.value.Int() != 0, ReadWrite: c.value.Int() == 0})
	}
	return s.Conn.SetVariable(c.variable, c.value)
}

// SetTransaction is SET TRANSACTION.
func (v Variables) SetTransaction(r *execute.Request, n *parse.SetTransaction) error {
	if n.Scope == parse.ScopeUnstated {
		return r.Stmt.Tx.ChooseNext(transaction.Choices{
			Isolation: n.Isolation, ReadOnly: n.Access == parse.AccessReadOnly,
			ReadWrite: n.Access == parse.AccessReadWrite,
		})
	}
	var changes []change
	add := func(name string, to value.Value) {
		variable, _ := sysvar.Lookup(name)
		changes = append(changes, change{variable: variable, scope: n.Scope, value: to})
	}
	if n.Isolation != "" {
		add("transaction_isolation", value.Text(n.Isolation))
	}
	if n.Access != parse.AccessUnspecified {
		add("transaction_read_only", value.Bool(n.Access == parse.AccessReadOnly))
	}
	return v.apply(r, changes)
}

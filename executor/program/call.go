package program

import (
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/executor/execute"
	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/sql/bind"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/wire"
)

var (
	errNoResultsHere = sqlerr.Define(1312, "0A000", "PROCEDURE %s can't return a result set in the given context")
	errNotAVariable  = sqlerr.Define(1414, "42000",
		"OUT or INOUT argument %d for routine %s is not a variable or NEW pseudo-variable in BEFORE trigger")
	errRecursionLimit = sqlerr.Define(1456, "HY000",
		"Recursive limit %d (as set by the max_sp_recursion_depth variable) was exceeded for routine %s")
)

// Call is CALL outside a stored program.
func (r *Runner) Call(request *execute.Request, n *parse.Call) (err error) {
	request.Result, err = r.evaluatorFor(request).call(n, request.Out)
	return err
}

// DescribeCall checks a CALL that is being prepared. Its result sets are not known until it runs.
func DescribeCall(s *session.Statement, n *parse.Call) ([]value.ResultColumn, error) {
	_, err := findProcedure(s, n)
	return nil, err
}

// findProcedure locks it only for a function or a trigger. Otherwise its statements end
// transactions, and it runs to its end as it was defined, whatever becomes of the definition.
func findProcedure(s *session.Statement, n *parse.Call) (*catalog.Program, error) {
	database, err := s.Tables.DatabaseOr(n.Name.Schema.O)
	if err != nil {
		return nil, err
	}
	if err := s.Access.Rights().RequireOnRoutine(parse.Procedure, database, n.Name.Name.O, account.Execute); err != nil {
		return nil, err
	}
	find := s.Tables.FindRoutine
	if s.Programs.SealedIn() != nil {
		find = s.Tables.OpenRoutine
	}
	p, err := find(parse.Procedure, database, n.Name.Name.O)
	if err == nil && len(n.Arguments) != len(p.Parameters) {
		return nil, bind.ErrArgumentCount.New(p.Kind, p.FullName(), len(p.Parameters), len(n.Arguments))
	}
	return p, err
}

func (e *evaluator) call(n *parse.Call, out wire.Output) (none value.Result, err error) {
	r, s := e.runner, e.frame.Stmt
	p, err := findProcedure(s, n)
	if err != nil {
		return none, err
	}
	code, err := r.cache.load(s, p, nil)
	if err != nil {
		return none, err
	}
	if err := e.checkCallable(code, out); err != nil {
		return none, err
	}
	a, err := r.push(code)
	defer r.pop()
	if err != nil {
		return none, err
	}
	a.out = out
	if err := e.passIn(a, n.Arguments); err != nil {
		return none, err
	}
	s.Programs.ClearRowCount()
	if err := a.enter(e.frame, nil); err != nil {
		return none, err
	}
	return value.Result{AffectedRows: uint64(max(s.Conn.RowCount(), 0))}, e.passOut(a, n.Arguments)
}

func (e *evaluator) checkCallable(code *code, out wire.Output) error {
	s, p := e.frame.Stmt, code.program
	if depth := uint64(e.runner.depthOf(p)); depth > 0 {
		if limit := s.Vars.Named("max_sp_recursion_depth").Uint(); depth > limit {
			return errRecursionLimit.New(limit, p.Name)
		}
	}
	if outer := s.Programs.SealedIn(); outer != nil {
		return code.body.CheckFitsIn(outer.Kind)
	}
	if !out.BeginResults() && code.body.ReturnsRows {
		return errNoResultsHere.New(p.FullName())
	}
	return nil
}

// passIn sets the parameters of a call from its arguments.
func (e *evaluator) passIn(callee *activation, arguments []*parse.Part) error {
	for i, parameter := range callee.code.body.Parameters {
		if parameter.Mode != "IN" {
			if err := e.checkAssignable(arguments[i], i, callee.code.program); err != nil {
				return err
			}
		}
		if parameter.Mode == "OUT" {
			continue
		}
		v, from, err := e.computeStrictly(arguments[i], nil)
		if err == nil {
			err = callee.assign(e.frame.Stmt, parameter, v, from)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// checkAssignable refuses an argument that cannot take the value of an OUT parameter.
func (e *evaluator) checkAssignable(argument *parse.Part, position int, callee *catalog.Program) error {
	switch n := parse.Bare(argument.Node.(ast.ExprNode)).(type) {
	case *parse.Param:
		return nil
	case *ast.VariableExpr:
		if !n.IsSystem && n.Value == nil {
			return nil
		}
	case *parse.Local:
		code := e.owner.code
		if n.Variable.Row == "" {
			return nil
		}
		if n.Variable.Row == "NEW" && code.program.Firing.Timing == parse.BeforeInsert.Timing {
			t := code.table
			return e.frame.Stmt.Access.Rights().RequireOnColumn(t.Database, t.Name, n.Variable.Name, account.Update)
		}
	}
	return errNotAVariable.New(position+1, callee.FullName())
}

// passOut gives the values of the OUT parameters to the variables that were their arguments, or for a ? to the client.
func (e *evaluator) passOut(callee *activation, arguments []*parse.Part) (err error) {
	var positions []int
	var columns []value.ResultColumn
	var row []value.Value
	for i, parameter := range callee.code.body.Parameters {
		if parameter.Mode == "IN" {
			continue
		}
		v := callee.values[parameter.Slot]
		switch n := parse.Bare(arguments[i].Node.(ast.ExprNode)).(type) {
		case *parse.Param:
			p := callee.code.program
			origin := value.Origin{Database: p.Database, Table: p.Name, TableAlias: p.Name, Column: parameter.Name}
			columns = append(columns, value.ResultColumn{Name: parameter.Name, Type: parameter.Type, Origin: origin})
			positions, row = append(positions, n.Index), append(row, v)
		case *ast.VariableExpr:
			err = e.store(e.frame.Stmt, parse.Target{User: strings.ToLower(n.Name)}, v, parameter.Type)
		case *parse.Local:
			err = e.store(e.frame.Stmt, parse.Target{Local: n.Variable}, v, parameter.Type)
		}
		if err != nil {
			return err
		}
	}
	if row == nil {
		return nil
	}
	return callee.out.OutParameters(positions, columns, row)
}

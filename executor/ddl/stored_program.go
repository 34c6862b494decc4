package ddl

import (
	"cmp"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/executor/ddl/draft"
	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/sql/builtin"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/format"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/txn"
)

// maxRoutineComment is MySQL's limit, in characters.
const maxRoutineComment = 65535

var (
	errRoutineExists = sqlerr.Define(1304, "42000", "%s %s already exists")
	errProgramName   = sqlerr.Define(1458, "42000", "Incorrect routine name '%s'")
	errNativeName    = sqlerr.Define(1585, "HY000", "This function '%s' has the same name as a native function")
	errLongComment   = sqlerr.Define(3507, "HY000", "Comment is too long (max = %d)")
)

// databaseOfProgram checks the name of a stored program, and returns its database.
func (r *Runner) databaseOfProgram(name *ast.TableName) (string, error) {
	if err := draft.CheckName(name.Name.O, errProgramName); err != nil {
		return "", err
	}
	return r.stmt.Tables.DatabaseOr(name.Schema.O)
}

// lockProgram waits for the transactions that have used a routine or an event. It returns the
// program's database, which cannot be dropped meanwhile, and its definition, or nil if it has none.
func (r *Runner) lockProgram(kind parse.ProgramKind, name *ast.TableName) (string, *catalog.Program, error) {
	locks := &r.stmt.Locks
	database, err := r.databaseOfProgram(name)
	if err = cmp.Or(err, locks.CheckNoTableLocks()); err != nil {
		return "", nil, err
	}
	if err := locks.LockDatabase(database, txn.NameUse); err != nil {
		return "", nil, err
	}
	if err := r.stmt.Tables.CheckWritable(database); err != nil {
		return "", nil, err
	}
	err = locks.LockTable(database, session.LockNameOf(kind, name.Name.O), txn.NameExclusive)
	return database, r.stmt.Tables.Schema().Program(kind, database, name.Name.O), err
}

// newProgram begins a definition in a database that is locked.
func (r *Runner) newProgram(head *parse.ProgramHead, database string) (*catalog.Program, error) {
	if err := r.editor.CheckDatabaseName(database); err != nil {
		return nil, err
	}
	in := r.stmt.Tables.Schema().Database(database)
	if in == nil {
		return nil, sqlerr.UnknownDatabase.New(database)
	}
	now := r.stmt.Eval.Now.UTC().Truncate(time.Second)
	p := &catalog.Program{
		Kind: head.Kind, Database: database, Name: head.Name.Name.O, DatabaseCollation: in.Collation,
		Created: now, Altered: now,
	}
	r.setDefiner(p, head)
	return p, nil
}

func (r *Runner) setDefiner(p *catalog.Program, head *parse.ProgramHead) {
	actor := r.stmt.Access.Actor()
	definer := actor.NameOf(head.Definer)
	p.DefinerUser, p.DefinerHost = definer.User, definer.Host
	if err := actor.Accounts.RequireAccount(definer); err != nil {
		r.stmt.Note(sqlerr.From(err))
	}
}

// setBody checks the types that a body declares, and gives it to p with the settings under which it was read.
func (r *Runner) setBody(p *catalog.Program, body *parse.Body, t *catalog.Table) error {
	for _, v := range body.Variables {
		if v.Row == "" {
			typ, err := r.builder.VariableType(v.Declared, p.DatabaseCollation)
			if err != nil {
				return err
			}
			if v.Mode != "" {
				p.Parameters = append(p.Parameters, catalog.Parameter{Mode: v.Mode, Name: v.Name, Type: typ})
			}
		} else if t.FindColumn(v.Name) < 0 {
			return sqlerr.UnknownColumn.New(v.Name, v.Row)
		}
	}
	vars := r.stmt.Vars
	p.Body, p.HasEffects = []byte(body.Text), body.HasEffects
	p.Mode, p.Client, p.Collation = vars.Mode.String(), vars.Client, vars.Connection
	return nil
}

func (r *Runner) putProgram(p *catalog.Program) error {
	return r.editor.Apply(func(change *catalog.Change) error {
		change.PutProgram(p)
		return nil
	})
}

// CreateRoutine is CREATE PROCEDURE or CREATE FUNCTION.
func (r *Runner) CreateRoutine(stmt *parse.CreateRoutine) error {
	database, old, err := r.lockProgram(stmt.Kind, stmt.Name)
	if err != nil {
		return err
	}
	if stmt.Kind == parse.Function && builtin.IsFunction(stmt.Name.Name.L) {
		r.stmt.Note(errNativeName.New(stmt.Name.Name.O))
	}
	p, err := r.newProgram(&stmt.ProgramHead, database)
	if err != nil {
		return err
	}
	p.ParameterText, p.Deterministic, p.DataAccess = stmt.Parameters, stmt.Deterministic, format.ContainsSQL
	if stmt.Returns != nil {
		p.Returns, err = r.builder.VariableType(*stmt.Returns, p.DatabaseCollation)
	}
	if err := cmp.Or(err, r.setBody(p, stmt.Body, nil), characterize(p, &stmt.Characteristics)); err != nil {
		return err
	}
	if old != nil {
		return r.failUnless(stmt.IfNotExists, errRoutineExists.New(p.Kind, p.Name))
	}
	if err := r.putProgram(p); err != nil {
		return err
	}
	level := account.LevelOfRoutine(p.Kind, p.Database, p.Name)
	if (account.Execute|account.AlterRoutine)&^r.stmt.Access.Rights().OnRoutine(level) == 0 {
		return nil
	}
	return r.adjustGrants(func(e account.Editor) { e.GrantToCreator(level) })
}

func characterize(p *catalog.Program, c *parse.Characteristics) error {
	p.DataAccess = cmp.Or(c.DataAccess, p.DataAccess)
	if c.Security != "" {
		p.InvokerSecurity = c.Security == "INVOKER"
	}
	return setComment(p, c.Comment, maxRoutineComment)
}

func setComment(p *catalog.Program, comment *string, limit int) error {
	switch {
	case comment == nil:
	case utf8.RuneCountInString(*comment) > limit:
		return errLongComment.New(limit)
	default:
		p.Comment = *comment
	}
	return nil
}

// adjustGrants does what automatic_sp_privileges asks for, if that is on.
func (r *Runner) adjustGrants(adjust func(account.Editor)) error {
	if r.stmt.Conn.Globals().Named("automatic_sp_privileges").Int() == 0 {
		return nil
	}
	actor := r.stmt.Access.Actor()
	return actor.Accounts.Edit(r.stmt.Context(), actor, func(e account.Editor) error {
		adjust(e)
		return nil
	})
}

// revokeOnDropped takes back the grants on the routines among programs that are gone.
func (r *Runner) revokeOnDropped(programs ...*catalog.Program) error {
	levels := make([]account.Level, len(programs))
	for i, p := range programs {
		levels[i] = account.LevelOfRoutine(p.Kind, p.Database, p.Name)
	}
	isGranted := func(a *account.Account) bool {
		return slices.ContainsFunc(a.Grants, func(g account.Grant) bool { return slices.Contains(levels, g.Level) })
	}
	if len(levels) == 0 || !slices.ContainsFunc(r.stmt.Access.Actor().Accounts.All(), isGranted) {
		return nil
	}
	return r.adjustGrants(func(e account.Editor) { e.RevokeOnRoutines(levels) })
}

// AlterRoutine is ALTER PROCEDURE or ALTER FUNCTION.
func (r *Runner) AlterRoutine(stmt *parse.AlterRoutine) error {
	database, old, err := r.lockProgram(stmt.Kind, stmt.Name)
	if err != nil {
		return err
	}
	if old == nil {
		return sqlerr.DoesNotExist.New(stmt.Kind, database+"."+stmt.Name.Name.O)
	}
	p := *old
	p.Altered = r.stmt.Eval.Now.UTC().Truncate(time.Second)
	if err := characterize(&p, &stmt.Characteristics); err != nil {
		return err
	}
	return r.putProgram(&p)
}

// DropStoredProgram is DROP of a procedure, function, trigger or event.
func (r *Runner) DropStoredProgram(stmt *parse.DropStoredProgram) error {
	if stmt.Kind == parse.Trigger {
		return r.dropTrigger(stmt)
	}
	database, old, err := r.lockProgram(stmt.Kind, stmt.Name)
	switch name := stmt.Name.Name.O; {
	case err != nil:
		return err
	case old != nil:
	case stmt.Kind != parse.Event:
		return r.failUnless(stmt.IfExists, sqlerr.DoesNotExist.New(stmt.Kind, database+"."+name))
	case stmt.IfExists:
		return r.failUnless(true, sqlerr.DoesNotExist.New("Event", name))
	default:
		return catalog.ErrNoSuchEvent.New(name)
	}
	err = r.editor.Apply(func(change *catalog.Change) error {
		change.DropProgram(old)
		return nil
	})
	if err != nil {
		return err
	}
	return r.revokeOnDropped(old)
}

// lockPrograms waits for the transactions that have used the routines of a database.
func (r *Runner) lockPrograms(programs []*catalog.Program) error {
	for _, p := range programs {
		if err := r.stmt.Locks.LockTable(p.Database, session.LockNameOf(p.Kind, p.Name), txn.NameExclusive); err != nil {
			return err
		}
	}
	return nil
}

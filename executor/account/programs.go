package account

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/auth"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
)

// RoutineLevel are the privileges that can be granted on one routine.
const RoutineLevel = Execute | AlterRoutine | GrantOption

var (
	errRoutineDenied      = sqlerr.Define(1370, "42000", "%s command denied to user %s for routine '%s.%s'")
	errNoSuchRoutineGrant = sqlerr.Define(1403, "42000",
		"There is no such grant defined for user '%s' on host '%s' on routine '%s'")
)

// routineKinds are the objects of GRANT that are not tables.
var routineKinds = map[ast.ObjectTypeType]parse.ProgramKind{
	ast.ObjectTypeProcedure: parse.Procedure, ast.ObjectTypeFunction: parse.Function,
}

// LevelOfRoutine returns the level of the grants on a routine, whose name has no letter case.
func LevelOfRoutine(kind parse.ProgramKind, database, name string) Level {
	return Level{Database: database, Table: strings.ToLower(name), Routine: kind}
}

// DefinerName returns the account that a stored program belongs to.
func DefinerName(p *catalog.Program) Name { return Name{p.DefinerUser, p.DefinerHost} }

// OnRoutine returns the privileges that apply to a routine.
func (a *Account) OnRoutine(routine Level) Privileges {
	held := a.On(routine.Database, "") | a.at(routine)
	if a.then != nil {
		held &= a.then.OnRoutine(routine)
	}
	return held
}

// RequireOnRoutine fails unless the account has all of the privileges on a routine.
func (a *Account) RequireOnRoutine(kind parse.ProgramKind, database, name string, all Privileges) error {
	if all&^a.On(database, "") == 0 {
		return nil
	}
	if missing := all &^ a.OnRoutine(LevelOfRoutine(kind, database, name)); missing != 0 {
		command := strings.ToLower(strings.TrimSuffix(missing.Names()[0], " OPTION"))
		return errRoutineDenied.New(command, a.Name, database, name)
	}
	return nil
}

// SeesRoutine reports whether the account may know that a routine exists.
func (a *Account) SeesRoutine(p *catalog.Program) bool {
	return a.ReadsRoutine(p) ||
		a.OnRoutine(LevelOfRoutine(p.Kind, p.Database, p.Name))&(Execute|AlterRoutine|CreateRoutine) != 0
}

// ReadsRoutine reports whether the account may read a routine's body.
func (a *Account) ReadsRoutine(p *catalog.Program) bool {
	return a.Name == DefinerName(p) || a.Has(Select|ShowRoutine)
}

// RequireAccount fails if the account that something is to run as does not exist.
func (r *Registry) RequireAccount(name Name) error {
	if r.Find(name) == nil {
		return errNoDefiner.New(name)
	}
	return nil
}

// CheckFunction authorizes a call of a function: for the definer of the view that it is reached through, or else
// for a. A definer is limited by past, as a already is.
func (r *Registry) CheckFunction(a *Account, past *Past, f *catalog.Program, via *catalog.Table) error {
	if via == nil {
		return a.RequireOnRoutine(f.Kind, f.Database, f.Name, Execute)
	}
	definer, err := r.DefinerOf(via.View)
	if err != nil {
		return err
	}
	if past.Limit(definer).RequireOnRoutine(f.Kind, f.Database, f.Name, Execute) != nil {
		return errInvalidView.New(via.Database, via.Name)
	}
	return nil
}

// GrantToCreator gives whoever has made a routine the privileges to run and to drop it.
func (e Editor) GrantToCreator(routine Level) {
	if e.all[e.Name] != nil {
		a := e.change(e.Name)
		a.setGrant(Grant{Level: routine, Privileges: a.at(routine) | Execute | AlterRoutine, Grantor: e.Name})
	}
}

// RevokeOnRoutines takes back all the grants on routines that were dropped.
func (e Editor) RevokeOnRoutines(routines []Level) {
	isDropped := func(g Grant) bool { return slices.Contains(routines, g.Level) }
	for name, a := range e.all {
		if slices.ContainsFunc(a.Grants, isDropped) {
			changed := e.change(name)
			changed.Grants = slices.DeleteFunc(changed.Grants, isDropped)
		}
	}
}

// definer checks the naming of the account that a view or a stored program runs as.
func (c *Checker) definer(id *auth.UserIdentity) {
	if c.NameOf(id) == c.Name {
		return
	}
	c.global(Super | SetAnyDefiner)
	c.target(id)
	if c.Accounts.Find(c.NameOf(id)) == nil {
		c.global(Super | AllowNonexistentDefiner)
	}
}

// owner keeps an account without SYSTEM_USER from changing or dropping a program that runs as one with it.
func (c *Checker) owner(kind parse.ProgramKind, name *ast.TableName) {
	if p := c.Schema.Program(kind, cmp.Or(name.Schema.O, c.Database), name.Name.O); p != nil {
		c.target(&auth.UserIdentity{Username: p.DefinerUser, Hostname: p.DefinerHost})
	}
}

func (c *Checker) routine(kind parse.ProgramKind, name *ast.TableName, all Privileges) {
	if database := cmp.Or(name.Schema.O, c.Database); database == "" {
		c.note(sqlerr.NoDatabaseSelected.New())
	} else {
		c.note(c.account.RequireOnRoutine(kind, database, name.Name.O, all))
	}
}

// ForCreateRoutine checks CREATE PROCEDURE and CREATE FUNCTION.
func ForCreateRoutine(c *Checker, n *parse.CreateRoutine) {
	c.database(n.Name.Schema.O, CreateRoutine)
	c.definer(n.Definer)
}

// ForAlterRoutine checks ALTER PROCEDURE and ALTER FUNCTION.
func ForAlterRoutine(c *Checker, n *parse.AlterRoutine) {
	c.routine(n.Kind, n.Name, AlterRoutine)
	c.owner(n.Kind, n.Name)
}

// ForCreateTrigger checks CREATE TRIGGER.
func ForCreateTrigger(c *Checker, n *parse.CreateTrigger) {
	c.stored(n.Table, Trigger)
	c.definer(n.Definer)
}

// ForDefineEvent checks CREATE EVENT and ALTER EVENT.
func ForDefineEvent(c *Checker, n *parse.DefineEvent) {
	c.database(n.Name.Schema.O, Event)
	if n.NewName != nil {
		c.database(n.NewName.Schema.O, Event)
	}
	c.definer(n.Definer)
	if n.Alters {
		c.owner(n.Kind, n.Name)
	}
}

// ForDropStoredProgram checks DROP of a stored program. That of a trigger is left to whoever has locked its table.
func ForDropStoredProgram(c *Checker, n *parse.DropStoredProgram) {
	switch n.Kind {
	case parse.Event:
		c.database(n.Name.Schema.O, Event)
	case parse.Procedure, parse.Function:
		c.routine(n.Kind, n.Name, AlterRoutine)
	}
	c.owner(n.Kind, n.Name)
}

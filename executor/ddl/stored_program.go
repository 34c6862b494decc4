package ddl

import (
	"github.com/percolite/percolite/executor/execute"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
)

var (
	errNoSuchTrigger = sqlerr.Define(1360, "HY000", "Trigger does not exist")
	errNoSuchEvent   = sqlerr.Define(1539, "HY000", "Unknown event '%s'")
)

// DropStoredProgram finds nothing to drop, since none can be made.
func DropStoredProgram(r *execute.Request, n *parse.DropStoredProgram) error {
	s := r.Stmt
	database, err := s.Tables.DatabaseOr(n.Name.Schema.O)
	if err != nil {
		return err
	}
	missing := sqlerr.DoesNotExist.New(n.Kind, database+"."+n.Name.Name.O)
	switch {
	case n.Kind == "TRIGGER":
		missing = errNoSuchTrigger.New()
	case n.Kind == "EVENT" && !n.IfExists:
		missing = errNoSuchEvent.New(n.Name.Name.O)
	}
	if !n.IfExists {
		return missing
	}
	s.Note(missing)
	return nil
}

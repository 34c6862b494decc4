package account

import (
	"github.com/pingcap/tidb/pkg/parser/auth"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
)

const referencedAsDefiner = "%s is referenced as a definer account in %s."

var (
	errIsDefiner    = sqlerr.Define(4005, "HY000", "User "+referencedAsDefiner)
	errKeepsDefiner = sqlerr.Define(4006, "HY000", "Operation %s failed for %s as it is referenced as a definer "+
		"account in %s.")
)

// definerOf checks an operation that would leave views or programs without their definer, or give them a new one.
// Otherwise whoever may create accounts could choose the privileges that those run with.
func (c *Checker) definerOf(operation string, id *auth.UserIdentity) {
	name := c.NameOf(id)
	switch object := firstDefinedBy(c.Schema, name); {
	case object == "":
	case c.account.Has(Super | AllowNonexistentDefiner):
		c.Diagnostics.Warn(errIsDefiner.New(name, object))
	default:
		c.note(errKeepsDefiner.New(operation, name, object))
	}
}

// firstDefinedBy names the kind of something that has the given definer. It is empty if nothing has.
func firstDefinedBy(schema *catalog.Schema, definer Name) string {
	for _, database := range schema.Databases() {
		for _, p := range schema.Programs(database.Name) {
			if DefinerName(p) == definer && p.Kind == parse.Event {
				return "an event"
			} else if DefinerName(p) == definer {
				return "a stored routine"
			}
		}
		for _, t := range schema.Tables(database.Name) {
			if v := t.View; v != nil && (Name{v.DefinerUser, v.DefinerHost}) == definer {
				return "a view"
			}
			for _, trigger := range t.Triggers {
				if DefinerName(trigger) == definer {
					return "a trigger"
				}
			}
		}
	}
	return ""
}

package transaction

import (
	"slices"
	"strings"

	"github.com/percolite/percolite/executor/usage"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/txn"
)

type savepoint struct {
	name string
	mark txn.Mark
}

// Savepoint names the present state of the transaction, replacing any savepoint of that name.
func (c *Control) Savepoint(name string) error {
	c.Meter.Add(usage.Savepoints, 1)
	if !c.open && c.vars.Autocommit && len(c.levels) == 0 {
		return nil
	}
	t, err := c.Txn()
	if err != nil {
		return err
	}
	if i, err := c.findSavepoint(name); err == nil {
		c.savepoints = slices.Delete(c.savepoints, i, i+1)
	}
	c.savepoints = append(c.savepoints, savepoint{name, t.Mark()})
	return nil
}

// RollbackTo undoes the writes since a savepoint, and forgets later savepoints. Locks are kept.
func (c *Control) RollbackTo(name string) error {
	c.Meter.Add(usage.SavepointRollbacks, 1)
	i, err := c.findSavepoint(name)
	if err == nil {
		c.current.RollbackTo(c.savepoints[i].mark)
		c.savepoints = c.savepoints[:i+1]
	}
	return err
}

// ReleaseSavepoint forgets a savepoint and all later ones.
func (c *Control) ReleaseSavepoint(name string) error {
	i, err := c.findSavepoint(name)
	if err == nil {
		c.savepoints = c.savepoints[:i]
	}
	return err
}

func (c *Control) findSavepoint(name string) (int, error) {
	for i, sp := range slices.Backward(c.savepoints) {
		if i >= c.hiddenSavepoints() && strings.EqualFold(sp.name, name) {
			return i, nil
		}
	}
	return 0, sqlerr.DoesNotExist.New("SAVEPOINT", name)
}

// hiddenSavepoints counts those that were set outside the running statement, if that is an inner one.
func (c *Control) hiddenSavepoints() int {
	if len(c.levels) == 0 {
		return 0
	}
	return min(c.levels[len(c.levels)-1], len(c.savepoints))
}

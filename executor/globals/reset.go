package globals

import (
	"context"
	"strings"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/sysvar"
)

// ErrNotPersisted is the error of Reset for a variable that has no stored value.
var ErrNotPersisted = sqlerr.Define(3615, "HY000", "Variable %s does not exist in persisted config file")

// Reset has a variable, or all if name is empty, take its default at the next start. Running servers keep their values.
func (k *Keeper) Reset(ctx context.Context, name string) error {
	return k.store.Change(ctx, globalsSubject, func() error {
		k.mu.Lock()
		defer k.mu.Unlock()
		records := map[string]string{}
		for storedName, stored := range k.stored {
			if stored != atNextStart && (name == "" || isNameOf(name, storedName)) {
				records[storedName] = atNextStart
			}
		}
		if name != "" && len(records) == 0 {
			return ErrNotPersisted.New(name)
		}
		return k.storeGlobals(ctx, records)
	})
}

// isNameOf reports whether a stored value is that of a variable, or of its character set or collation.
func isNameOf(name, storedName string) bool {
	if v, err := sysvar.Lookup(name); err == nil && len(v.Aliases()) > 0 && v.Aliases()[0] == storedName {
		return true
	}
	return strings.EqualFold(name, storedName)
}

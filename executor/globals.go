package executor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sysvar"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

// A global variable that was set is stored under its name, as one of these bytes and then its text.
const (
	storedText = '='
	storedNull = '0'
)

// atNextStart goes before what SET PERSIST_ONLY stores, which running servers ignore. Alone, it is the default.
const atNextStart = ">"

func globalKey(name string) []byte { return append([]byte{catalog.KeyspaceGlobals}, name...) }

// The stored values are a subject, so SET GLOBAL returns once every server has the new one.
const globalsSubject = "globals"

// loadGlobals applies the stored values, and then the overrides.
func (e *Engine) loadGlobals(ctx context.Context, overrides map[string]string) error {
	// A statement's real peak can be twice what it is charged, so the default must shrink on a small machine.
	if memory := txn.MachineMemory(); memory > 0 {
		quota, _ := sysvar.Lookup("tidb_mem_quota_query")
		e.server.Globals.Set(quota, value.Uint(min(quota.Default().Uint(), uint64(memory/4))))
	}
	if err := e.server.Store.Follow(ctx, globalsSubject, e.applyStoredGlobals); err != nil {
		return fmt.Errorf("loading global variables: %w", err)
	}
	return overrideGlobals(e.server.Globals, overrides)
}

// overrideGlobals goes by name, so that a character set, which resets its collation, comes before that.
func overrideGlobals(globals *sysvar.Globals, overrides map[string]string) error {
	byName := map[string]string{}
	for name, text := range overrides {
		byName[strings.ToLower(name)] = text
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		v, err := sysvar.Lookup(name)
		if err != nil {
			return err
		}
		before := map[string]value.Value{}
		for _, alias := range v.Aliases() {
			if _, given := byName[alias]; given && alias < name {
				before[alias] = globals.Named(alias)
			}
		}
		if err := globals.Configure(name, byName[name]); err != nil {
			return err
		}
		for alias, charset := range before {
			if !value.Identical(globals.Named(alias), charset) {
				return fmt.Errorf("%s %s is not valid for %s %s", name, byName[name], alias, byName[alias])
			}
		}
	}
	return nil
}

func (e *Engine) readGlobals(ctx context.Context) (map[string]string, error) {
	values := map[string]string{}
	return values, txn.Transact(ctx, e.server.Store, func(t txn.Txn) error {
		stored, err := t.Scan(txn.Span{Start: globalKey(""), End: []byte{catalog.KeyspaceGlobals + 1}}, false, txn.Read{})
		if err != nil {
			return err
		}
		defer stored.Close()
		for stored.Next() {
			values[string(stored.Key()[1:])] = string(stored.Value())
		}
		return stored.Err()
	})
}

// applyStoredGlobals applies only what has changed since the last time, and so keeps other overrides.
func (e *Engine) applyStoredGlobals(ctx context.Context) error {
	e.settingGlobal.Lock()
	defer e.settingGlobal.Unlock()
	values, err := e.readGlobals(ctx)
	if err != nil {
		return err
	}
	globals := e.server.Globals
	for name := range e.storedGlobals {
		if v, err := sysvar.Lookup(name); err == nil && values[name] == "" {
			globals.Set(v, v.Default())
		}
	}
	for name, stored := range values {
		if e.storedGlobals == nil {
			stored = strings.TrimPrefix(stored, atNextStart)
		}
		if stored == e.storedGlobals[name] || strings.HasPrefix(stored, atNextStart) {
			continue
		}
		// Another version may have stored it, and only a running server could unset it.
		if err := restoreGlobal(globals, name, stored); err != nil {
			e.server.Log.Warn("ignoring a stored global variable", "variable", name, "error", err)
		}
	}
	e.storedGlobals = values
	if e.server.Collector != nil {
		e.server.Collector.Wake()
	}
	return nil
}

func restoreGlobal(globals *sysvar.Globals, name, stored string) error {
	if stored[0] == storedText {
		return globals.Configure(name, stored[1:])
	}
	v, err := sysvar.Lookup(name)
	if err == nil {
		globals.Set(v, value.Null)
	}
	return err
}

// setGlobal stores a validated value, and makes it current unless it is only for the next start.
func (e *Engine) setGlobal(ctx context.Context, v *sysvar.Variable, val value.Value, scope parse.Scope) error {
	return e.server.Store.Change(ctx, globalsSubject, func() error { return e.setGlobalHere(ctx, v, val, scope) })
}

func (e *Engine) setGlobalHere(ctx context.Context, v *sysvar.Variable, val value.Value, scope parse.Scope) error {
	e.settingGlobal.Lock()
	defer e.settingGlobal.Unlock()
	err := e.storeGlobals(ctx, recordsOfGlobal(v, val, scope))
	if errors.Is(err, txn.ErrDiskFull) && scope == parse.ScopeGlobal {
		// The settings of garbage collection are how an operator gets room back.
		e.server.Log.Warn("the disk is nearly full, so a variable is set for this run only", "variable", v.Name)
	} else if err != nil || scope == parse.ScopePersistOnly {
		return err
	}
	before := e.gcSettings()
	e.server.Globals.Set(v, val)
	if e.gcSettings() != before {
		e.server.Collector.Wake()
	}
	return nil
}

// recordsOfGlobal returns, by name, what setting v stores. An empty record is one to delete.
func recordsOfGlobal(v *sysvar.Variable, val value.Value, scope parse.Scope) map[string]string {
	var prefix string
	if scope == parse.ScopePersistOnly {
		prefix = atNextStart
	}
	records := map[string]string{v.Name: prefix}
	// Setting a character set or its collation sets the other, whose stored value would undo that.
	for _, name := range v.Aliases() {
		records[name] = prefix
	}
	switch {
	case val.IsNull():
		records[v.Name] += string(storedNull)
	case !value.Identical(val, v.Default()):
		records[v.Name] += string(val.AppendText([]byte{storedText}))
	}
	return records
}

func (e *Engine) storeGlobals(ctx context.Context, records map[string]string) error {
	err := txn.Transact(ctx, e.server.Store, func(t txn.Txn) error {
		for name, stored := range records {
			if err := storeGlobal(t, globalKey(name), stored); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		maps.Copy(e.storedGlobals, records)
		maps.DeleteFunc(e.storedGlobals, func(_, stored string) bool { return stored == "" })
	}
	return err
}

func storeGlobal(t txn.Txn, key []byte, stored string) error {
	if _, err := t.GetLocked(key, txn.Read{Intent: txn.ForUpdate}); err != nil {
		return err
	}
	if stored == "" {
		return t.Delete(key)
	}
	return t.Put(key, []byte(stored))
}

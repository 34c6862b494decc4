package executor

import (
	"context"
	"fmt"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/sysvar"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

// A global variable that was set is stored under its name, as one of these bytes and then its text.
const (
	storedText = '='
	storedNull = '0'
)

func globalKey(name string) []byte { return append([]byte{catalog.KeyspaceGlobals}, name...) }

// loadGlobals applies the stored values, and then the overrides.
func (e *Engine) loadGlobals(ctx context.Context, overrides map[string]string) error {
	globals := e.server.Globals
	err := e.server.Transact(ctx, func(t txn.Txn) error {
		stored, err := t.Scan(txn.Span{Start: globalKey(""), End: []byte{catalog.KeyspaceGlobals + 1}}, false, txn.Read{})
		if err != nil {
			return err
		}
		defer stored.Close()
		for stored.Next() {
			if err := restoreGlobal(globals, string(stored.Key()[1:]), stored.Value()); err != nil {
				return err
			}
		}
		return stored.Err()
	})
	if err != nil {
		return fmt.Errorf("loading global variables: %w", err)
	}
	for name, text := range overrides {
		if err := globals.Configure(name, text); err != nil {
			return err
		}
	}
	return nil
}

func restoreGlobal(globals *sysvar.Globals, name string, stored []byte) error {
	if stored[0] == storedText {
		return globals.Configure(name, string(stored[1:]))
	}
	v, err := sysvar.Lookup(name)
	if err == nil {
		globals.Set(v, value.Null)
	}
	return err
}

// setGlobal stores a validated value, and makes it current unless it is only for the next start.
func (e *Engine) setGlobal(ctx context.Context, v *sysvar.Variable, val value.Value, nextStartOnly bool) error {
	e.settingGlobal.Lock()
	defer e.settingGlobal.Unlock()
	err := e.server.Transact(ctx, func(t txn.Txn) error {
		// Setting a character set or its collation sets the other, whose stored value would undo that.
		for _, name := range v.Aliases() {
			if err := storeGlobal(t, name, nil); err != nil {
				return err
			}
		}
		switch {
		case val.IsNull():
			return storeGlobal(t, v.Name, []byte{storedNull})
		case value.Identical(val, v.Default()):
			return storeGlobal(t, v.Name, nil)
		}
		return storeGlobal(t, v.Name, val.AppendText([]byte{storedText}))
	})
	if err != nil || nextStartOnly {
		return err
	}
	before := e.gcSettings()
	e.server.Globals.Set(v, val)
	if e.gcSettings() != before {
		e.server.Collector.Wake()
	}
	return nil
}

func storeGlobal(t txn.Txn, name string, stored []byte) error {
	key := globalKey(name)
	if _, err := t.GetLocked(key, txn.Read{Intent: txn.ForUpdate}); err != nil {
		return err
	}
	if stored == nil {
		return t.Delete(key)
	}
	return t.Put(key, stored)
}

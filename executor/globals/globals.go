// Package globals stores what SET GLOBAL and SET PERSIST assign, and applies it on every server of the store.
//
// The package is internal to Percolite and makes no promise to other programs.
package globals

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/percolite/percolite/gc"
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

// A Keeper keeps the stored and the live global variables in step. It is safe for concurrent use.
type Keeper struct {
	store txn.Store
	live  *sysvar.Globals
	log   *slog.Logger

	mu sync.Mutex
	// stored are the stored values when they were last read or written. It is nil until they are loaded.
	stored map[string]string
	// collector, unless nil, is woken when its settings may have changed.
	collector *gc.Collector
}

// NewKeeper returns a keeper of live that has loaded nothing yet.
func NewKeeper(store txn.Store, live *sysvar.Globals, log *slog.Logger) *Keeper {
	return &Keeper{store: store, live: live, log: log}
}

// StartCollector starts garbage collection, under settings that follow the variables.
func (k *Keeper) StartCollector() *gc.Collector {
	k.mu.Lock() // another server may be changing them
	defer k.mu.Unlock()
	k.collector = gc.Start(k.store, k.gcSettings, k.log)
	return k.collector
}

func (k *Keeper) gcSettings() gc.Settings {
	s := k.live.Settings()
	return gc.Settings{RunInterval: s.GCRunInterval, LifeTime: s.GCLifeTime, MaxWaitTime: s.GCMaxWaitTime}
}

// Load applies the stored values, and then the overrides.
func (k *Keeper) Load(ctx context.Context, overrides map[string]string) error {
	// A statement's real peak can be twice what it is charged, so the default must shrink on a small machine.
	if memory := txn.MachineMemory(); memory > 0 {
		quota, _ := sysvar.Lookup("tidb_mem_quota_query")
		k.live.Set(quota, value.Uint(min(quota.Default().Uint(), uint64(memory/4))))
	}
	if err := k.store.Follow(ctx, globalsSubject, k.applyStored); err != nil {
		return fmt.Errorf("loading global variables: %w", err)
	}
	return overrideGlobals(k.live, overrides)
}

// overrideGlobals goes by name, so that a character set, which resets its collation, comes before that.
func overrideGlobals(live *sysvar.Globals, overrides map[string]string) error {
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
				before[alias] = live.Named(alias)
			}
		}
		if err := live.Configure(name, byName[name]); err != nil {
			return err
		}
		for alias, charset := range before {
			if !value.Identical(live.Named(alias), charset) {
				return fmt.Errorf("%s %s is not valid for %s %s", name, byName[name], alias, byName[alias])
			}
		}
	}
	return nil
}

func (k *Keeper) readGlobals(ctx context.Context) (map[string]string, error) {
	values := map[string]string{}
	return values, txn.Transact(ctx, k.store, func(t txn.Txn) error {
		stored, err := t.Scan(txn.Span{Start: globalKey(""), End: []byte{catalog.KeyspaceGlobals + 1}}, false,
			txn.Read{})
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

// applyStored applies only what has changed since the last time, and so keeps other overrides.
func (k *Keeper) applyStored(ctx context.Context) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	values, err := k.readGlobals(ctx)
	if err != nil {
		return err
	}
	live := k.live
	for name := range k.stored {
		if v, err := sysvar.Lookup(name); err == nil && values[name] == "" {
			live.Set(v, v.Default())
		}
	}
	for name, stored := range values {
		if k.stored == nil {
			stored = strings.TrimPrefix(stored, atNextStart)
		}
		if stored == k.stored[name] || strings.HasPrefix(stored, atNextStart) {
			continue
		}
		// Another version may have stored it, and only a running server could unset it.
		if err := restoreGlobal(live, name, stored); err != nil {
			k.log.Warn("ignoring a stored global variable", "variable", name, "error", err)
		}
	}
	k.stored = values
	if k.collector != nil {
		k.collector.Wake()
	}
	return nil
}

func restoreGlobal(live *sysvar.Globals, name, stored string) error {
	if stored[0] == storedText {
		return live.Configure(name, stored[1:])
	}
	v, err := sysvar.Lookup(name)
	if err == nil {
		live.Set(v, value.Null)
	}
	return err
}

// IsStored reports whether the store has a value for v other than its default.
func (k *Keeper) IsStored(v *sysvar.Variable) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.stored[v.Name] != ""
}

// Set stores a validated value, and makes it current unless it is only for the next start.
func (k *Keeper) Set(ctx context.Context, v *sysvar.Variable, val value.Value, scope parse.Scope) error {
	return k.store.Change(ctx, globalsSubject, func() error { return k.setHere(ctx, v, val, scope) })
}

func (k *Keeper) setHere(ctx context.Context, v *sysvar.Variable, val value.Value, scope parse.Scope) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	err := k.storeGlobals(ctx, recordsOfGlobal(v, val, scope))
	if errors.Is(err, txn.ErrDiskFull) && scope == parse.ScopeGlobal {
		// The settings of garbage collection are how an operator gets room back.
		k.log.Warn("the disk is nearly full, so a variable is set for this run only", "variable", v.Name)
	} else if err != nil || scope == parse.ScopePersistOnly {
		return err
	}
	before := k.gcSettings()
	k.live.Set(v, val)
	if k.gcSettings() != before {
		k.collector.Wake()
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

func (k *Keeper) storeGlobals(ctx context.Context, records map[string]string) error {
	err := txn.Transact(ctx, k.store, func(t txn.Txn) error {
		for name, stored := range records {
			if err := storeGlobal(t, globalKey(name), stored); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		maps.Copy(k.stored, records)
		maps.DeleteFunc(k.stored, func(_, stored string) bool { return stored == "" })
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

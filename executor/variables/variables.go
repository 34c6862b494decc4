// Package variables holds the @variables of one connection, within a limit on their
// size, and can undo what a statement has done to them. Names are in lower case.
//
// The package is internal to Percolite and makes no promise to other programs.
package variables

import (
	"sync"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn/budget"
)

// maxBytes bounds all the variables of a connection.
const maxBytes = 256 << 20

var errTooLarge = sqlerr.Define(3170, "HY000", "Memory capacity of %d bytes for user variables exceeded.")

// User is a connection's variables.
type User struct {
	// mu is held to change values, and by other connections to read them.
	mu     *sync.Mutex
	values map[string]variable
	// bytes is the size of values.
	bytes  int
	memory budget.Account
}

// NewUser returns an empty set of variables that draws on b. Clear must end its use.
func NewUser(b *budget.Budget) User {
	return User{mu: new(sync.Mutex), memory: b.Open(budget.UserVariables)}
}

// Clear forgets all the variables.
func (u *User) Clear() {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.values, u.bytes = nil, 0
	u.memory.Shrink(0)
}

type variable struct {
	value value.Value
	// typ is nil if the variable was never set.
	typ *value.Type
}

var unsetType = value.TypeOf(value.Null, value.CollationBinary)

// Get returns a variable. One that was never set has the type of NULL.
func (u *User) Get(name string) (value.Value, *value.Type) {
	if v := u.values[name]; v.typ != nil {
		return v.value, v.typ
	}
	return value.Null, unsetType
}

// All returns the variables that have been set. Any goroutine may call it.
func (u *User) All() map[string]value.Value {
	u.mu.Lock()
	defer u.mu.Unlock()
	all := map[string]value.Value{}
	for name, v := range u.values {
		if v.typ != nil {
			all[name] = v.value
		}
	}
	return all
}

// Set widens v to a type that variables have, and assigns it. It notes the old value in undo.
func (u *User) Set(name string, v value.Value, t *value.Type, env *expr.Env, undo *Undo) error {
	old := u.values[name]
	switch size := u.bytes + v.MemorySize() - old.value.MemorySize(); {
	case size > maxBytes:
		return errTooLarge.New(maxBytes)
	case !u.memory.Covers(int64(size)):
		return sqlerr.ServerMemory.New()
	}
	undo.note(name, old)
	if t.Code == value.TypeNull && old.typ != nil {
		u.put(name, variable{typ: old.typ})
		return nil
	}
	held := expr.AsVariable(&expr.Const{Value: v, Typ: t})
	v, _ = held.Eval(env) // widening cannot fail
	u.put(name, variable{v, held.Type()})
	return nil
}

func (u *User) put(name string, v variable) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.values == nil {
		u.values = map[string]variable{}
	}
	if old, known := u.values[name]; known {
		u.bytes -= len(name) + old.value.MemorySize()
	}
	u.values[name] = v
	u.bytes += len(name) + v.value.MemorySize()
	u.memory.Shrink(int64(u.bytes))
}

// Restore gives the variables the values that undo has noted.
func (u *User) Restore(undo *Undo) {
	for name, v := range undo.before {
		u.put(name, v)
	}
	u.memory.Needs(int64(u.bytes)) // the old values are in memory whatever the answer
}

// An Undo holds what variables were before one statement set them. The zero value is empty.
type Undo struct{ before map[string]variable }

func (u *Undo) note(name string, old variable) {
	if u.before == nil {
		u.before = map[string]variable{}
	}
	if _, noted := u.before[name]; !noted {
		u.before[name] = old
	}
}

// Include adds the changes of a statement that ran inside this one.
func (u *Undo) Include(inner *Undo) {
	for name, old := range inner.before {
		u.note(name, old)
	}
}

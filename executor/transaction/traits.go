package transaction

import (
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/sysvar"
	"github.com/percolite/percolite/txn"
)

// ErrReadOnly refuses a write in a read-only transaction.
var ErrReadOnly = sqlerr.Define(1792, "25006", "Cannot execute statement in a READ ONLY transaction.")

var errWriteInPast = sqlerr.Define(1105, "HY000",
	"can not execute write statement when reading the past with 'tidb_snapshot' or AS OF TIMESTAMP")

// traits are the characteristics of a transaction.
type traits struct {
	optimistic, readOnly bool
	isolation            txn.Isolation
	asOf                 uint64
}

// Choices override the session's variables for one transaction. A zero field does not.
type Choices struct {
	// Isolation is a value of transaction_isolation.
	Isolation               string
	ReadOnly, ReadWrite     bool
	Optimistic, Pessimistic bool
	ConsistentSnapshot      bool
	AsOf                    uint64
}

var isolationLevels = map[string]txn.Isolation{
	sysvar.ReadUncommitted: txn.ReadCommitted,
	sysvar.ReadCommitted:   txn.ReadCommitted,
	sysvar.RepeatableRead:  txn.RepeatableRead,
	sysvar.Serializable:    txn.Serializable,
}

func (t *traits) choose(c *Choices) {
	if c.Isolation != "" {
		t.isolation = isolationLevels[c.Isolation]
	}
	if c.AsOf != 0 {
		t.asOf = c.AsOf
	}
	t.readOnly = (t.readOnly || c.ReadOnly) && !c.ReadWrite || t.asOf != 0
	t.optimistic = (t.optimistic || c.Optimistic) && !c.Pessimistic
}

// effectiveTraits returns those of the current transaction, or of the one that would begin now.
func (c *Control) effectiveTraits() traits {
	if c.decided {
		return c.traits
	}
	t := traits{optimistic: c.vars.Optimistic, readOnly: c.vars.ReadOnly, asOf: c.snapshot}
	if c.vars.Isolation != sysvar.RepeatableRead {
		t.isolation = isolationLevels[c.vars.Isolation]
	}
	t.choose(&c.next)
	return t
}

// decide fixes the traits. Without autocommit it opens a transaction.
func (c *Control) decide() {
	if !c.decided {
		c.asked = c.next
		c.traits, c.decided, c.next = c.effectiveTraits(), true, Choices{}
		c.open = c.open || !c.vars.Autocommit
	}
}

// ChooseNext is SET TRANSACTION without a scope.
func (c *Control) ChooseNext(choices Choices) error {
	if err := c.CheckNotOpen(); err != nil {
		return err
	}
	next := &c.next
	if choices.Isolation != "" {
		next.Isolation = choices.Isolation
	}
	if choices.ReadOnly || choices.ReadWrite {
		next.ReadOnly, next.ReadWrite = choices.ReadOnly, choices.ReadWrite
	}
	return nil
}

// ForgetNextIsolation takes back the level that ChooseNext set.
func (c *Control) ForgetNextIsolation() { c.next.Isolation = "" }

// ForgetNextAccess takes back the READ ONLY or READ WRITE that ChooseNext set.
func (c *Control) ForgetNextAccess() { c.next.ReadOnly, c.next.ReadWrite = false, false }

// CheckNotOpen refuses a change of characteristics inside a transaction.
func (c *Control) CheckNotOpen() error {
	if c.open {
		return errInTransaction.New()
	}
	return nil
}

// SetSnapshot makes later transactions read at ts, or in the present if it is zero.
func (c *Control) SetSnapshot(ts uint64) { c.snapshot = ts }

// ReadOnceAt makes the running statement a transaction of its own that reads at ts, even without autocommit.
func (c *Control) ReadOnceAt(ts uint64) { c.traits, c.decided = traits{readOnly: true, asOf: ts}, true }

// AsOf returns the timestamp at which the running statement reads, or zero for the present.
func (c *Control) AsOf() uint64 {
	if c.decided {
		return c.traits.asOf
	}
	return c.snapshot
}

// IsReadOnly reports whether an open transaction may not write.
func (c *Control) IsReadOnly() bool { return c.open && c.traits.readOnly }

// CheckWritable refuses a write in the past, or in a read-only transaction.
func (c *Control) CheckWritable() error {
	if c.AsOf() != 0 && !c.open {
		return errWriteInPast.New()
	}
	if c.effectiveTraits().readOnly {
		return ErrReadOnly.New()
	}
	return nil
}

// MarkWritten notes that a statement has been allowed to write.
func (c *Control) MarkWritten() { c.wrote = true }

// Locking says which rows a statement locks under the present characteristics.
func (c *Control) Locking() plan.Locking {
	switch traits := c.effectiveTraits(); {
	case traits.optimistic:
		return plan.LockAtCommit
	case traits.isolation == txn.ReadCommitted:
		return plan.LockTargets
	case traits.isolation == txn.Serializable && (c.open || !c.vars.Autocommit):
		return plan.LockReads
	}
	return plan.LockSources
}

package plan

import (
	"slices"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/txn"
)

var lockingReads = map[ast.SelectLockType]txn.Read{
	ast.SelectLockForUpdate:           {Intent: txn.ForUpdate},
	ast.SelectLockForUpdateNoWait:     {Intent: txn.ForUpdate, Wait: txn.NoWait},
	ast.SelectLockForUpdateSkipLocked: {Intent: txn.ForUpdate, Wait: txn.SkipLocked},
	ast.SelectLockForShare:            {Intent: txn.ForShare},
	ast.SelectLockForShareNoWait:      {Intent: txn.ForShare, Wait: txn.NoWait},
	ast.SelectLockForShareSkipLocked:  {Intent: txn.ForShare, Wait: txn.SkipLocked},
}

// Locking says what a transaction locks where no locking clause asks.
type Locking uint8

// Each pessimistic kind locks all that the one before does.
const (
	// LockAtCommit is optimistic mode, where a change reads the snapshot and notes the rows that it chooses.
	LockAtCommit Locking = iota
	// LockTargets locks the tables that an UPDATE or DELETE changes, as READ COMMITTED does.
	LockTargets
	// LockSources also locks, for share, the other tables of a statement that changes data.
	LockSources
	// LockReads is SERIALIZABLE, where the transaction locks plain reads too.
	LockReads
)

// lockSources applies [LockSources] to the tables bound from now on.
func (b *binder) lockSources() {
	if b.Locking >= LockSources {
		b.sourceRead = txn.Read{Intent: txn.ForShare}
	}
}

func (blk *block) lockingClauses() []*ast.SelectLockInfo {
	if blk.node == nil {
		return nil
	}
	return blk.naming.statement.LockingClauses(blk.node)
}

// readOf returns how the block's locking clauses, or that over its view, have src read.
func (blk *block) readOf(src *source) txn.Read {
	read, locked := blk.read, false
	for _, clause := range blk.lockingClauses() {
		if len(clause.Tables) > 0 && !slices.ContainsFunc(clause.Tables, src.isNamedBy) {
			continue
		}
		if locked {
			refuse(sqlerr.LockedTwice.New(src.alias))
		}
		read, locked = lockingReads[clause.LockType], true
	}
	return read
}

func (src *source) isNamedBy(name *ast.TableName) bool {
	return src.answersTo(name.Schema.O, name.Name.O)
}

// checkLockedNames checks the lists after OF.
func (blk *block) checkLockedNames() {
	var names []*ast.TableName
	for _, clause := range blk.lockingClauses() {
		names = append(names, clause.Tables...)
	}
	for i, name := range names {
		found := slices.IndexFunc(blk.from.sources, func(src *source) bool { return src.isNamedBy(name) })
		if found < 0 {
			refuse(errUnknownLockedTable.New(parse.QuoteName(name.Name.O)))
		}
		if slices.ContainsFunc(names[:i], blk.from.sources[found].isNamedBy) {
			refuse(sqlerr.LockedTwice.New(parse.QuoteName(name.Name.O)))
		}
	}
}

func lockAction(read txn.Read) Actions {
	return [...]Actions{txn.ForShare: LocksForShare, txn.ForUpdate: LocksForUpdate}[read.Intent]
}

// lockTargets locks the rows of input that an UPDATE or DELETE changes.
func (b *binder) lockTargets(input Node, targets []*Scan) Node {
	forUpdate := txn.Read{Intent: txn.ForUpdate}
	if b.Locking != LockAtCommit {
		for _, scan := range targets {
			scan.Read = forUpdate
		}
		return input
	}
	lock := &Lock{Input: input}
	for _, scan := range targets {
		lock.Tables = append(lock.Tables, LockedTable{TableRef: scan.TableRef, Read: forUpdate})
	}
	return lock
}

// withLock locks the rows of those scans that skip locked ones. The others lock as they read.
func withLock(input Node, scans []*Scan) Node {
	var tables []LockedTable
	for _, scan := range scans {
		if scan.Read.Wait == txn.SkipLocked {
			tables = append(tables, LockedTable{TableRef: scan.TableRef, Read: scan.Read})
		}
	}
	if tables == nil {
		return input
	}
	return &Lock{Input: input, Tables: tables}
}

package bind

import (
	"slices"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/plan"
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

// lockSources applies [plan.LockSources] to the tables bound from now on.
func (b *binder) lockSources() {
	if b.Locking >= plan.LockSources {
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
			throw(sqlerr.LockedTwice.New(src.alias))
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
			throw(errUnknownLockedTable.New(parse.QuoteName(name.Name.O)))
		}
		if slices.ContainsFunc(names[:i], blk.from.sources[found].isNamedBy) {
			throw(sqlerr.LockedTwice.New(parse.QuoteName(name.Name.O)))
		}
	}
}

func lockAction(read txn.Read) plan.Actions {
	return [...]plan.Actions{txn.ForShare: plan.LocksForShare, txn.ForUpdate: plan.LocksForUpdate}[read.Intent]
}

// lockTargets locks the rows of input that an UPDATE or DELETE changes.
func (b *binder) lockTargets(input plan.Node, targets []*plan.Scan) plan.Node {
	forUpdate := txn.Read{Intent: txn.ForUpdate}
	if b.Locking != plan.LockAtCommit {
		for _, scan := range targets {
			scan.Read = forUpdate
		}
		return input
	}
	lock := &plan.Lock{Input: input}
	for _, scan := range targets {
		lock.Tables = append(lock.Tables, plan.LockedTable{TableRef: scan.TableRef, Read: forUpdate})
	}
	return lock
}

// withLock locks the rows of those scans that skip locked ones. The others lock as they read.
func withLock(input plan.Node, scans []*plan.Scan) plan.Node {
	var tables []plan.LockedTable
	for _, scan := range scans {
		if scan.Read.Wait == txn.SkipLocked {
			tables = append(tables, plan.LockedTable{TableRef: scan.TableRef, Read: scan.Read})
		}
	}
	if tables == nil {
		return input
	}
	return &plan.Lock{Input: input, Tables: tables}
}

package executor

import (
	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/sysvar"
	"github.com/percolite/percolite/sql/value"
)

func (r *request) begin(n *parse.Begin) error {
	choices := session.Choices{
		ReadOnly: n.Access == parse.AccessReadOnly, ReadWrite: n.Access == parse.AccessReadWrite,
		Optimistic: n.Mode == ast.Optimistic, Pessimistic: n.Mode == ast.Pessimistic,
		ConsistentSnapshot: n.ConsistentSnapshot,
	}
	if n.AsOf != nil {
		when, _, err := r.evaluate(n.AsOf)
		if err != nil {
			return err
		}
		if choices.AsOf, err = r.session.TimestampOf(when[0]); err != nil {
			return err
		}
	}
	return r.session.Begin(choices)
}

// end is COMMIT or ROLLBACK.
func (r *request) end(commit bool, completion ast.CompletionType) error {
	s := r.session
	chain, release := completion == ast.CompletionTypeChain, completion == ast.CompletionTypeRelease
	if completion == ast.CompletionTypeDefault {
		chain, release = s.Vars.ChainTransactions, s.Vars.ReleaseAfterTransaction
	}
	err := s.End(commit, chain)
	if err == nil && release {
		s.CloseAfterReply()
	}
	return err
}

func (r *request) setTransaction(n *parse.SetTransaction) error {
	if n.Scope == parse.ScopeUnstated {
		return r.session.ChooseNext(session.Choices{
			Isolation: n.Isolation, ReadOnly: n.Access == parse.AccessReadOnly, ReadWrite: n.Access == parse.AccessReadWrite,
		})
	}
	var changes []change
	add := func(name string, v value.Value) {
		variable, _ := sysvar.Lookup(name)
		changes = append(changes, change{variable: variable, scope: n.Scope, value: v})
	}
	if n.Isolation != "" {
		add("transaction_isolation", value.Text(n.Isolation))
	}
	if n.Access != parse.AccessUnspecified {
		add("transaction_read_only", value.Bool(n.Access == parse.AccessReadOnly))
	}
	return r.apply(changes)
}

func (r *request) lockTables(n *parse.LockTables) error {
	s := r.session
	if err := s.Commit(); err != nil {
		return err
	}
	s.ReleaseTableLocks()
	var tables []session.LockedTable
	aliases := map[[2]string]bool{}
	for _, lock := range n.Locks {
		// A view is locked with all that it reads.
		p, err := s.DescribeTable(lock.Table.Schema.O, lock.Table.Name.O)
		if err != nil {
			return err
		}
		for _, use := range p.Uses {
			locked := session.LockedTable{Database: use.Table.Database, Name: use.Table.Name, Alias: use.Alias, Write: lock.Write}
			if use.Table.Name == lock.Table.Name.O {
				locked.Alias = lock.Alias
				if aliases[[2]string{locked.Database, locked.Alias}] {
					return sqlerr.NotUniqueTable.New(locked.Alias)
				}
				aliases[[2]string{locked.Database, locked.Alias}] = true
			}
			tables = append(tables, locked)
		}
	}
	return s.LockTables(tables)
}

func (r *request) unlockTables() error {
	s := r.session
	defer s.UnlockTables()
	if s.HasTableLocks() {
		return s.Commit()
	}
	return nil
}

func readLocksOn(tables []*ast.TableName) *parse.LockTables {
	var n parse.LockTables
	for _, t := range tables {
		n.Locks = append(n.Locks, parse.TableLock{Table: t, Alias: t.Name.O})
	}
	return &n
}

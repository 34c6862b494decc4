package txn

import (
	"context"
	"time"
)

// Terms say how TransactOn begins, waits and commits.
type Terms struct {
	Options   Options
	LockWait  time.Duration
	Protocols Protocols
}

// Transact runs the server's own work in a pessimistic transaction, on a client of its own.
func Transact(ctx context.Context, store Store, work func(Txn) error) error {
	client := store.Connect(0)
	defer client.Close()
	return TransactOn(ctx, client, Terms{LockWait: time.Minute, Protocols: Protocols{OnePhase: true}}, work)
}

// TransactOn runs work as the one statement of a transaction, which it commits unless work fails.
// The end of ctx does not interrupt the commit, whose outcome would then be unknown.
func TransactOn(ctx context.Context, client Client, terms Terms, work func(Txn) error) error {
	t, err := client.Begin(ctx, terms.Options)
	if err != nil {
		return err
	}
	committing := false
	defer func() {
		if !committing {
			t.Rollback()
		}
	}()
	t.BeginStatement(ctx, terms.LockWait)
	if err := work(t); err != nil {
		return err
	}
	committing = true
	return t.Commit(context.WithoutCancel(ctx), terms.Protocols)
}

// Package offline holds the tools for a data directory that no server is using.
// They leave it as they found it: recovery happens in memory.
package offline

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/percolite/percolite/executor/check"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/txn"
)

// withSnapshot recovers the directory as a server would, and lends out its newest state.
func withSnapshot(
	ctx context.Context, dir string, use func(*txn.Embedded, txn.Txn, *catalog.Schema) error,
) (err error) {
	store, err := txn.Open(txn.Config{Dir: dir, Offline: true})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(txn.NameDamage(err), store.Close()) }()
	client := store.Connect(0)
	defer client.Close()
	snapshot, err := client.Begin(ctx, txn.Options{})
	if err != nil {
		return err
	}
	schema, err := catalog.Load(snapshot)
	if err != nil {
		return fmt.Errorf("loading the schema: %w", err)
	}
	return use(store, snapshot, schema)
}

// Check prints a verdict on the storage and on each table, and fails if any is bad.
func Check(ctx context.Context, dir string, out io.Writer) error {
	return withSnapshot(ctx, dir, func(store *txn.Embedded, snapshot txn.Txn, schema *catalog.Schema) error {
		checker, v := check.Checker{Context: ctx, Store: store, Txn: snapshot, Schema: schema}, verdicts{out: out}
		result, err := checker.Storage(txn.Span{End: []byte{0xFF}})
		v.print("checksums and versions", "ok", result, err)
		for _, database := range schema.Databases() {
			for _, t := range schema.Tables(database.Name) {
				if t.View == nil {
					result, err := checker.Contents(t)
					v.print(t.Database+"."+t.Name, fmt.Sprintf("ok, %d rows", result.Rows), result, err)
				}
			}
		}
		if v.bad {
			return fmt.Errorf("data directory %s is damaged", dir)
		}
		return nil
	})
}

type verdicts struct {
	out io.Writer
	bad bool
}

func (v *verdicts) print(subject, success string, result check.Result, err error) {
	lines := result.Faults
	if err != nil {
		lines = append(lines, txn.NameDamage(err).Error())
	}
	if len(lines) == 0 {
		lines = []string{success}
	} else {
		v.bad = true
	}
	for _, line := range lines {
		_, _ = fmt.Fprintf(v.out, "%s: %s\n", subject, line) // the exit status has the verdict too
	}
}

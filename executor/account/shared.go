package account

import (
	"context"

	"github.com/percolite/percolite/txn"
)

const subject = "accounts"

// OpenShared is Open for one of the servers of a cluster. A change then returns once all of them have it.
func OpenShared(ctx context.Context, cluster txn.Cluster, transact Transactor, rootPassword string) (*Registry, error) {
	r := &Registry{transact: transact, cluster: cluster}
	err := cluster.Follow(ctx, subject, func(ctx context.Context) error {
		loaded := accounts{}
		err := transact(ctx, loaded.load)
		if err == nil {
			r.current.Store(&loaded)
		}
		return err
	})
	if err != nil || len(*r.current.Load()) > 0 {
		return r, err
	}
	return r, cluster.Change(ctx, subject, func() error {
		opened, err := Open(ctx, transact, rootPassword)
		if err == nil {
			r.current.Store(opened.current.Load())
		}
		return err
	})
}

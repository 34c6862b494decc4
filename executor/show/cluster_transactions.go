package show

import (
	"context"
	"encoding/json"
	"net"
	"os"

	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/txn"
)

// A server that wants CLUSTER_TIDB_TRX declares a change of this subject. Each
// server then "loads" it by storing its own transactions, under its slot.
const transactionsSubject = "transactions"

// These keep a server's record within the size of one entry.
const (
	maxSharedTransactions = 5000
	maxSharedText         = 512
)

type serverTransactions struct {
	Member   uint64
	Instance string
	Rows     []transactionRow
}

func transactionsKey(member txn.Member) []byte {
	return []byte{catalog.KeyspaceMessages, 't', byte(member.Slot)}
}

func ownTransactions(srv *session.Server) serverTransactions {
	host := srv.Globals.Named("bind_address").String()
	if net.ParseIP(host).IsUnspecified() {
		host, _ = os.Hostname() // the port alone must do otherwise
	}
	return serverTransactions{Instance: net.JoinHostPort(host, srv.Globals.Named("port").String()), Rows: transactionRows(srv)}
}

// ShareTransactions makes a server answer the other servers' reads of CLUSTER_TIDB_TRX.
func ShareTransactions(ctx context.Context, cluster txn.Cluster, srv *session.Server) error {
	return cluster.Follow(ctx, transactionsSubject, func(context.Context) error { return storeTransactions(cluster, srv) })
}

func storeTransactions(cluster txn.Cluster, srv *session.Server) error {
	own := ownTransactions(srv)
	own.Member, own.Rows = cluster.Self().ID, own.Rows[:min(len(own.Rows), maxSharedTransactions)]
	for i, row := range own.Rows {
		own.Rows[i].Shape = row.Shape[:min(len(row.Shape), maxSharedText)]
	}
	encoded, err := json.Marshal(own)
	if err != nil {
		return err
	}
	key := transactionsKey(cluster.Self())
	loader, err := cluster.NewLoader(txn.Span{Start: key, End: append(key, 0)}) // the limits on transactions are for users
	if err != nil {
		return err
	}
	if err := loader.Add(key, encoded); err != nil {
		loader.Abort()
		return err
	}
	return loader.Finish()
}

func gatherTransactions(ctx context.Context, srv *session.Server) (all []serverTransactions, err error) {
	cluster, shared := srv.Store.(txn.Cluster)
	if !shared {
		return []serverTransactions{ownTransactions(srv)}, nil
	}
	if err := cluster.Change(ctx, transactionsSubject, func() error { return storeTransactions(cluster, srv) }); err != nil {
		return nil, err
	}
	members, err := cluster.Members()
	if err != nil {
		return nil, err
	}
	err = srv.Transact(ctx, func(t txn.Txn) error {
		for _, member := range members {
			var one serverTransactions
			stored, err := t.Get(transactionsKey(member), txn.Read{})
			if stored != nil {
				err = json.Unmarshal(stored, &one)
			}
			if err != nil {
				return err
			}
			if one.Member == member.ID { // otherwise it is only just starting
				all = append(all, one)
			}
		}
		return nil
	})
	return all, err
}

func fillClusterTransactions(l *listing) error {
	all, err := gatherTransactions(l.session.Cancel(), l.session.Server)
	for _, server := range all {
		l.addTransactions(server.Rows, server.Instance)
	}
	return err
}

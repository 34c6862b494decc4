package infoschema

import (
	"context"
	"encoding/json"
	"net"
	"os"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/txn"
)

// A server that wants CLUSTER_TIDB_TRX declares a change of this subject. Each
// other server then "loads" it by storing its own transactions, under its slot.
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

func ownTransactions(srv *Sources) serverTransactions {
	host := srv.Globals.Named("bind_address").String()
	if net.ParseIP(host).IsUnspecified() {
		host, _ = os.Hostname() // the port alone must do otherwise
	}
	return serverTransactions{
		Instance: net.JoinHostPort(host, srv.Globals.Named("port").String()), Rows: transactionRows(srv),
	}
}

// ShareTransactions makes a server answer the other servers' reads of CLUSTER_TIDB_TRX.
func ShareTransactions(ctx context.Context, srv *Sources) error {
	asked := false // the first load answers nobody
	return srv.Store.Follow(ctx, transactionsSubject, func(context.Context) error {
		if !asked {
			asked = true
			return nil
		}
		return storeTransactions(srv)
	})
}

func storeTransactions(srv *Sources) error {
	own := ownTransactions(srv)
	own.Member, own.Rows = srv.Store.Self().ID, own.Rows[:min(len(own.Rows), maxSharedTransactions)]
	for i, row := range own.Rows {
		own.Rows[i].Shape = row.Shape[:min(len(row.Shape), maxSharedText)]
	}
	encoded, err := json.Marshal(own)
	if err != nil {
		return err
	}
	key := transactionsKey(srv.Store.Self())
	// A loader is spared the limits on transactions, which are for users.
	loader, err := srv.Store.NewLoader(txn.Span{Start: key, End: append(key, 0)})
	if err != nil {
		return err
	}
	if err := loader.Add(key, encoded); err != nil {
		loader.Abort()
		return err
	}
	return loader.Finish()
}

func gatherTransactions(ctx context.Context, srv *Sources) (all []serverTransactions, err error) {
	if err := srv.Store.Change(ctx, transactionsSubject, func() error { return nil }); err != nil {
		return nil, err
	}
	members, err := srv.Store.Members()
	if err != nil {
		return nil, err
	}
	own := ownTransactions(srv)
	err = txn.Transact(ctx, srv.Store, func(t txn.Txn) error {
		for _, member := range members {
			if member == srv.Store.Self() {
				all = append(all, own)
				continue
			}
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

func fillClusterTransactions(l *Lister) error {
	all, err := gatherTransactions(l.Stmt.Context(), l.System.Sources)
	for _, server := range all {
		l.addTransactions(server.Rows, server.Instance)
	}
	return err
}

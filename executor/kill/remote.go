package kill

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"slices"

	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/txn"
)

// Drivers cancel a query by sending KILL on a new connection, which a load balancer may
// give to any server. So that server stores a request for the right one, and declares
// a change of this subject; the other answers in the same record as it loads the change.
const killSubject = "kill"

type killRequest struct {
	Victim    uint64
	QueryOnly bool
	Killer    account.Name
	// Roles are the killer's active ones.
	Roles []account.Name

	Answered bool
	Refusal  *sqlerr.Error
}

// killsFor covers the requests to a member, each under its killer's connection id.
func killsFor(member uint64) txn.Span {
	prefix := []byte{catalog.KeyspaceMessages, 'k'}
	return txn.Span{
		Start: binary.BigEndian.AppendUint64(prefix, member), End: binary.BigEndian.AppendUint64(prefix, member+1),
	}
}

// killElsewhere is KILL of a connection that this server does not have.
func (router *Router) killElsewhere(s *session.Statement, id uint64, queryOnly bool) error {
	store, ctx := router.server.Store, s.Context()
	members, err := store.Members()
	slot := id / router.idsPerServer()
	i := slices.IndexFunc(members, func(m txn.Member) bool { return uint64(m.Slot) == slot && m != store.Self() })
	if i < 0 {
		return cmp.Or[error](err, sqlerr.UnknownThread.New(id))
	}
	key := binary.BigEndian.AppendUint64(killsFor(members[i].ID).Start, s.Conn.ConnectionID())
	request := killRequest{
		Victim: id, QueryOnly: queryOnly, Killer: s.Access.Name(), Roles: s.Access.Rights().ActiveRoles(),
	}
	err = store.Change(ctx, killSubject, func() error {
		return txn.Transact(ctx, router.server.Store, func(t txn.Txn) error { return request.save(t, key) })
	})
	if err != nil {
		return err
	}
	err = txn.Transact(context.WithoutCancel(ctx), router.server.Store, func(t txn.Txn) error {
		stored, err := t.GetLocked(key, txn.Read{Intent: txn.ForUpdate})
		return cmp.Or(err, json.Unmarshal(stored, &request), t.Delete(key))
	})
	switch {
	case err != nil:
		return err
	case !request.Answered:
		return cmp.Or[error](context.Cause(ctx), sqlerr.UnknownThread.New(id))
	case request.Refusal != nil:
		return request.Refusal
	}
	return nil
}

func (k *killRequest) save(t txn.Txn, key []byte) error {
	encoded, err := json.Marshal(k)
	if err != nil {
		return err
	}
	return t.Put(key, encoded)
}

func (router *Router) answerKills(ctx context.Context) error {
	return txn.Transact(ctx, router.server.Store, func(t txn.Txn) error {
		requests, err := t.Scan(killsFor(router.server.Store.Self().ID), false, txn.Read{})
		if err != nil {
			return err
		}
		defer requests.Close()
		for err == nil && requests.Next() {
			err = router.answerKill(t, requests.Key())
		}
		return cmp.Or(err, requests.Err())
	})
}

func (router *Router) answerKill(t txn.Txn, key []byte) error {
	stored, err := t.GetLocked(key, txn.Read{Intent: txn.ForUpdate})
	if stored == nil {
		return err
	}
	var k killRequest
	if err := json.Unmarshal(stored, &k); err != nil || k.Answered {
		return err
	}
	k.Answered, k.Refusal = true, sqlerr.UnknownThread.New(k.Victim)
	if victim := router.server.Session(k.Victim); victim != nil {
		var cursor account.Cursor
		cursor.SetRoles(k.Roles)
		killer := cursor.Current(router.server.Accounts, k.Killer)
		k.Refusal, _ = errors.AsType[*sqlerr.Error](router.killAs(killer, victim, k.QueryOnly))
	}
	return k.save(t, key)
}

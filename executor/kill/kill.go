// Package kill runs KILL. A connection's id says which server has it, so any server can pass the request on.
//
// The package is internal to Percolite and makes no promise to other programs.
package kill

import (
	"context"
	"math"
	"sync"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/executor/execute"
	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/sql/sqlerr"
)

// A Router gives out the connection ids of one server, and finds the connection that KILL names.
type Router struct{ server *session.Server }

// NewRouter returns the router of a server.
func NewRouter(server *session.Server) *Router { return &Router{server} }

// Serve answers the requests of the store's other servers, until ctx ends.
func (router *Router) Serve(ctx context.Context) error {
	return router.server.Store.Follow(ctx, killSubject, router.answerKills)
}

// Kill is KILL.
func (router *Router) Kill(r *execute.Request, n *ast.KillStmt) error {
	s := r.Stmt
	ids, _, err := r.Evaluate(n.Expr)
	if err != nil {
		return err
	}
	var id uint64
	if !ids[0].IsNull() {
		id = uint64(s.Eval.ToInt(ids[0]))
	}
	switch victim := router.server.Session(id); {
	case victim == nil:
		return router.killElsewhere(s, id, n.Query)
	case id == s.Conn.ConnectionID():
		if !n.Query {
			s.CloseAfterReply()
		}
		return sqlerr.Interrupted.New()
	default:
		return router.killAs(s.Access.Rights(), victim, n.Query)
	}
}

func (router *Router) killAs(killer *account.Account, victim *session.Session, queryOnly bool) error {
	if err := killer.CheckKill(victim.ConnectionID(), router.server.Accounts.WithAllRoles(victim.Login)); err != nil {
		return err
	}
	if queryOnly {
		victim.Interrupt()
	} else {
		victim.Kill()
	}
	return nil
}

// A connection id has its server's slot above a count. Some drivers take it for signed.
func (router *Router) idsPerServer() uint64 {
	return (math.MaxInt32 + 1) / uint64(router.server.Store.Slots())
}

// ConnectionIDs returns a source of ids that no other server gives.
func (router *Router) ConnectionIDs() func() uint32 {
	count := router.idsPerServer()
	first := uint64(router.server.Store.Self().Slot) * count
	var mu sync.Mutex
	var last uint64
	return func() uint32 {
		mu.Lock()
		defer mu.Unlock()
		for {
			last = last%(count-1) + 1
			if router.server.Session(first+last) == nil {
				return uint32(first + last)
			}
		}
	}
}

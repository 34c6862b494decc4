package parse

import (
	"math"

	"github.com/pingcap/tidb/pkg/parser/ast"
)

// maxXIDPart is the most bytes in each of the two strings of an XID.
const maxXIDPart = 64

// An XID names a branch of a global transaction.
type XID struct {
	Global, Branch string
	Format         int64
}

// XA is any XA statement but XA RECOVER.
type XA struct {
	statement
	// Verb is "START", "END", "PREPARE", "COMMIT" or "ROLLBACK".
	Verb string
	XID  XID
	// Option is "", "JOIN", "RESUME", "SUSPEND" or "ONE PHASE".
	Option string
}

// XARecover is XA RECOVER.
type XARecover struct {
	statement
	// InHex is CONVERT XID.
	InHex bool
}

func (r *reader) xa() ast.StmtNode {
	if r.accept("RECOVER") {
		return &XARecover{InHex: r.accept("CONVERT", "XID")}
	}
	node := &XA{Verb: r.expectAny("START", "BEGIN", "END", "PREPARE", "COMMIT", "ROLLBACK")}
	if node.Verb == "BEGIN" {
		node.Verb = "START"
	}
	node.XID = r.xid()
	switch {
	case node.Verb == "START" && r.is("JOIN", "RESUME"):
		node.Option = r.expectAny("JOIN", "RESUME")
	case node.Verb == "END" && r.accept("SUSPEND"):
		node.Option = "SUSPEND"
		r.accept("FOR", "MIGRATE")
	case node.Verb == "COMMIT" && r.accept("ONE", "PHASE"):
		node.Option = "ONE PHASE"
	}
	return node
}

func (r *reader) xid() XID {
	xid := XID{Global: r.bytes(), Format: 1}
	if r.accept(",") {
		xid.Branch = r.bytes()
		if r.accept(",") {
			xid.Format = int64(r.boundedNumber(0, math.MaxInt64, true))
		}
	}
	r.require(max(len(xid.Global), len(xid.Branch)) <= maxXIDPart)
	return xid
}

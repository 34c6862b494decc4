package parse

import (
	"math"
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/sysvar"
)

// acceptPlain passes a word that need be no keyword, if it comes next.
func (r *reader) acceptPlain(word string) bool {
	if !r.isKind(tokenWord) || !strings.EqualFold(r.text(r.at), word) {
		return false
	}
	r.at++
	return true
}

// plainWord reads any word, and returns it in capitals.
func (r *reader) plainWord() string {
	r.require(r.isKind(tokenWord))
	r.at++
	return strings.ToUpper(r.text(r.at - 1))
}

// channel reads FOR CHANNEL, if it comes next.
func (r *reader) channel() {
	if r.accept("FOR") {
		r.require(r.acceptPlain("CHANNEL"))
		if r.string() != "" {
			r.unsupported("named replication channels")
		}
	}
}

func (r *reader) binlog() ast.StmtNode { return &Binlog{Base64: r.string()} }

func (r *reader) purgeLogs() ast.StmtNode {
	r.expect("BINARY", "LOGS")
	if r.accept("TO") {
		return &PurgeLogs{To: r.string()}
	}
	r.expect("BEFORE")
	return &PurgeLogs{Before: r.expressionTree(r.expression)}
}

// resetReplication reads what follows RESET.
func (r *reader) resetReplication() ast.StmtNode {
	if r.accept("REPLICA") {
		node := &ResetReplica{All: r.accept("ALL")}
		r.channel()
		return node
	}
	r.expect("BINARY", "LOGS", "AND")
	r.require(r.acceptPlain("GTIDS"))
	if r.accept("TO") {
		return &ResetLogs{To: r.number(64)}
	}
	return &ResetLogs{To: 1}
}

// showReplication returns nil if what follows SHOW is about something else.
func (r *reader) showReplication() ast.StmtNode {
	node := &ShowReplication{Count: math.MaxUint64}
	switch {
	case r.accept("BINARY", "LOGS"):
		node.Listing = ShowLogs
	case r.accept("BINARY", "LOG", "STATUS"), r.accept("MASTER", "STATUS"):
		node.Listing = ShowLogStatus
	case r.accept("BINLOG", "EVENTS"):
		node.Listing = ShowLogEvents
		r.eventRange(node)
	case r.accept("REPLICAS"):
		node.Listing = ShowReplicas
	case r.accept("REPLICA", "STATUS"):
		node.Listing = ShowReplicaStatus
		r.channel()
	case r.accept("SLAVE", "STATUS"):
		node.Listing = ShowSlaveStatus
		r.channel()
	default:
		return nil
	}
	return node
}

func (r *reader) eventRange(node *ShowReplication) {
	if r.accept("IN") {
		node.File = r.string()
	}
	if r.accept("FROM") {
		node.From = r.number(63)
	}
	if !r.accept("LIMIT") {
		return
	}
	node.Count = r.number(64)
	if r.accept(",") {
		node.Skip, node.Count = node.Count, r.number(64)
	} else if r.accept("OFFSET") {
		node.Skip = r.number(64)
	}
}

func (r *reader) changeReplication() ast.StmtNode {
	r.expect("REPLICATION")
	defer r.channel()
	if r.acceptPlain("FILTER") {
		node := &ChangeFilter{Rules: map[string][]string{}}
		r.list(func() { r.filterRule(node) })
		return node
	}
	r.require(r.acceptPlain("SOURCE"))
	r.expect("TO")
	return &ChangeSource{Options: listOf(r, r.replicationOption)}
}

// replicationOption leaves it to the statement's handler to know the names.
func (r *reader) replicationOption() Option {
	option := Option{Name: r.plainWord()}
	r.expect("=")
	switch {
	case r.isKind(tokenString):
		option.Value = r.string()
	case r.isKind(tokenInteger), r.isKind(tokenDecimal):
		option.Value, option.IsNumber = r.text(r.at), true
		r.advance()
	case r.isKind(tokenWord), r.is("("):
		r.unsupported(option.Name)
	default:
		r.reject()
	}
	return option
}

func (r *reader) filterRule(node *ChangeFilter) {
	kind, isRule := strings.CutPrefix(strings.ToLower(r.text(r.at)), "replicate_")
	r.require(isRule && slices.Contains(sysvar.FilterRules, kind))
	r.at++
	r.expect("=")
	node.Rules[kind] = []string{}
	r.parenthesizedList(func() { node.Rules[kind] = append(node.Rules[kind], r.filterItem(kind)) }, true)
}

func (r *reader) filterItem(kind string) (item string) {
	switch {
	case kind == "rewrite_db":
		r.parenthesized(func() {
			item = r.name() + "->"
			r.expect(",")
			item += r.name()
		})
	case strings.HasPrefix(kind, "wild_"):
		item = r.string()
	case strings.HasSuffix(kind, "_table"):
		item = r.name() + "."
		r.expect(".")
		item += r.name()
	default:
		item = r.name()
	}
	return item
}

func (r *reader) stopReplica() ast.StmtNode { return r.controlReplica(false) }

// controlReplica reads what follows START or STOP.
func (r *reader) controlReplica(start bool) ast.StmtNode {
	node := &ControlReplica{Start: start}
	r.expect("REPLICA")
	for more := true; more; more = r.accept(",") {
		switch {
		case r.acceptPlain("IO_THREAD"), r.acceptPlain("RELAY_THREAD"):
			node.Receiver = true
		case r.acceptPlain("SQL_THREAD"):
			node.Applier = true
		default:
			r.require(!node.Receiver && !node.Applier && !r.is(","))
			node.Receiver, node.Applier = true, true
		}
	}
	if start && r.acceptPlain("UNTIL") {
		node.Until = listOf(r, r.replicationOption)
	}
	if start && r.is("USER", "PASSWORD") {
		r.unsupported("credentials in START REPLICA")
	}
	r.channel()
	return node
}

package parse

import "github.com/pingcap/tidb/pkg/parser/ast"

// Binlog is BINLOG, by which mysqlbinlog hands events to a server.
type Binlog struct {
	statement
	Base64 string
}

// PurgeLogs is PURGE BINARY LOGS, either TO a file or BEFORE a time.
type PurgeLogs struct {
	statement
	To     string
	Before ast.ExprNode
}

// ResetLogs is RESET BINARY LOGS AND GTIDS.
type ResetLogs struct {
	statement
	// To is the number of the new file.
	To uint64
}

// A ReplicationListing is what a SHOW of replication lists.
type ReplicationListing uint8

// The listings.
const (
	ShowLogs ReplicationListing = iota
	ShowLogStatus
	ShowLogEvents
	ShowReplicas
	ShowReplicaStatus
	ShowSlaveStatus // with the old names of its columns
)

// ShowReplication is a SHOW of the binary log, or of replication.
type ShowReplication struct {
	statement
	Listing ReplicationListing
	// These belong to SHOW BINLOG EVENTS.
	File              string
	From, Skip, Count uint64
}

// An Option is a name in capitals, and the text of a number or a string.
type Option struct {
	Name, Value string
	IsNumber    bool
}

// ChangeSource is CHANGE REPLICATION SOURCE TO.
type ChangeSource struct {
	statement
	Options []Option
}

// ChangeFilter is CHANGE REPLICATION FILTER.
type ChangeFilter struct {
	statement
	// Rules has lists by kind, such as "do_table", spelled as the options of mysqld are.
	Rules map[string][]string
}

// ControlReplica is START REPLICA or STOP REPLICA.
type ControlReplica struct {
	statement
	Start, Receiver, Applier bool
	Until                    []Option
}

// ResetReplica is RESET REPLICA.
type ResetReplica struct {
	statement
	All bool
}

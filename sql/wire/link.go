package wire

import (
	"net"
	"sync/atomic"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/percolite/percolite/sql/value"
)

// A Link is what the protocol goes on learning about a client after its login.
type Link struct {
	// Received and Sent count the bytes of packets, as they are after compression. Any goroutine may read them.
	Received, Sent atomic.Uint64
	// Commands counts those other than COM_QUERY, by their number. Any goroutine may read them.
	Commands [mysql.COM_RESET_CONNECTION + 1]atomic.Uint64
	// QueryAttributes came with the running command. They belong to the connection's goroutine.
	QueryAttributes []Attribute
	// Leaving is set, in that goroutine, if the running command asks to end the session.
	Leaving bool
}

// CountedCommands names the Com_ status variable of each command that has one, by its number.
var CountedCommands = map[byte]string{
	mysql.COM_STMT_PREPARE: "stmt_prepare", mysql.COM_STMT_EXECUTE: "stmt_execute", mysql.COM_STMT_FETCH: "stmt_fetch",
	mysql.COM_STMT_RESET: "stmt_reset", mysql.COM_STMT_CLOSE: "stmt_close",
	mysql.COM_STMT_SEND_LONG_DATA: "stmt_send_long_data", mysql.COM_INIT_DB: "change_db",
	mysql.COM_FIELD_LIST: "show_fields", mysql.COM_SET_OPTION: "set_option", mysql.COM_STATISTICS: "show_status",
	mysql.COM_PING: "admin_commands", mysql.COM_CHANGE_USER: "admin_commands",
	mysql.COM_RESET_CONNECTION: "admin_commands",
}

// An Attribute is a name and a value that a client sends beside its login or a statement.
type Attribute struct {
	Name  string
	Value value.Value
}

func (l *Link) count(command byte) {
	l.Leaving = command == mysql.COM_QUIT || command == mysql.COM_CHANGE_USER
	if command != mysql.COM_QUERY && int(command) < len(l.Commands) {
		l.Commands[command].Add(1)
	}
}

// A meter counts the bytes of a transport.
type meter struct {
	net.Conn
	link *Link
}

func (m meter) Read(p []byte) (int, error) {
	n, err := m.Conn.Read(p)
	m.link.Received.Add(uint64(n))
	return n, err
}

// Write counts first, so that a client finds all that it has received in the count.
func (m meter) Write(p []byte) (int, error) {
	m.link.Sent.Add(uint64(len(p)))
	return m.Conn.Write(p)
}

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
}

// An Attribute is a name and a value that a client sends beside its login or a statement.
type Attribute struct {
	Name  string
	Value value.Value
}

func (l *Link) count(command byte) {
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

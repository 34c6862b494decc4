// Package wire speaks the MySQL client/server protocol. It decodes commands,
// calls a [Handler], and encodes the results, with one write for a small response.
//
// The package is internal to Percolite and makes no promise to other programs.
package wire

import (
	"crypto/x509"
	"io"
	"time"

	"github.com/percolite/percolite/sql/value"
)

// A Handler is the engine behind a server. It is safe for concurrent use.
type Handler interface {
	// Credential finds the account that user would be when connecting from host.
	// If there is none, it may still name the plugin that the user is to be asked for.
	Credential(user, host string) (Credential, bool)
	// LoginTime is how long a client may take to log in.
	LoginTime() time.Duration
	// LoginFailed notes a connection that ended without a session.
	LoginFailed(Client, error)
	// Open starts a session for a client that has proved its identity.
	Open(Client) (Session, error)
}

// A Credential is how an account proves its identity.
type Credential struct {
	// Plugin is caching_sha2_password or mysql_native_password.
	Plugin string
	// Hash is in MySQL's format for the plugin, and empty for no password.
	Hash string
	// OldHash, unless empty, is that of a second password.
	OldHash string
	// Verdict, unless nil, is told whether the client knew a password, and may refuse the login either way.
	Verdict func(passed bool) error
}

// A Client describes the other end of a connection.
type Client struct {
	// ID is the connection id sent in the greeting.
	ID   uint32
	User string
	// Host is the IP address, or "localhost" on a Unix socket.
	Host string
	Port int
	// Local is set for loopback and sockets, and Secure for TLS and sockets.
	Local, Secure bool
	TLSCipher     string
	TLSVersion    uint16
	// Certificate is the client's, if it has shown one that an authority of the server's has signed.
	Certificate *x509.Certificate
	Database    string
	Collation   value.Collation

	FoundRows, IgnoreSpace, Interactive, LocalFiles bool
	// HandlesExpiry is set if the client can log in with an expired password, in order to change it.
	HandlesExpiry bool
	// Compression is "zlib", "zstd" or empty.
	Compression       string
	ConnectAttributes []Attribute
	// Link is nil for a session that has no connection.
	Link *Link

	// Disconnect closes the connection. It may be called from any goroutine.
	Disconnect func()
}

// A Session is the state of one connection. Only Abort may be called while
// another method runs. SQL text is passed as the client sent it, in its character set.
type Session interface {
	// Query runs the first statement of sql. If multi allows more, it returns the rest.
	Query(sql string, multi bool, out Output) (result value.Result, rest string, err error)
	Prepare(sql string) (Statement, error)
	UseDatabase(name string) error
	// Fields lists a table's columns, for COM_FIELD_LIST.
	Fields(table string) ([]value.ResultColumn, error)
	// Statistics is the line that answers COM_STATISTICS.
	Statistics() string
	// Reset returns the session to its state at login, but for its character sets, and closes its statements.
	Reset() error
	// State is what the protocol must know of the session now.
	State() State
	// TakeChanges returns what session tracking must report since the last call.
	TakeChanges() []Change
	// Abort interrupts the running statement, because the client has gone.
	Abort()
	// Close rolls back and frees all that the session holds.
	Close()
}

// A Statement is a prepared statement.
type Statement interface {
	// Params are the types that the parameters' places expect. Some drivers choose by them how to send a value.
	Params() []*value.Type
	// Columns is empty if the statement returns no rows.
	Columns() []value.ResultColumn
	// Execute takes text parameters as KindText in the client's character set,
	// and blobs as KindBytes. It does not keep params.
	Execute(params []value.Value, out Output) (value.Result, error)
	Close()
}

// Output receives a statement's rows, and lets it ask the client for a file.
type Output interface {
	// Columns starts a result set. A statement that reuses a plan passes the
	// same slice again, and never changes it.
	Columns([]value.ResultColumn) error
	// Row sends a row, whose values have the kinds of their columns' types. It
	// blocks while the client is not reading, and does not keep the slice.
	Row([]value.Value) error
	// LocalFile asks for the contents of a file, for LOAD DATA LOCAL.
	LocalFile(name string) (io.ReadCloser, error)
	Results
}

// State is the part of a session that shapes packets.
type State struct {
	InTransaction, ReadOnlyTransaction, Autocommit, NoBackslashEscapes bool
	Warnings                                                           int
	// Closing ends the connection after the reply.
	Closing bool
	// Results is the collation of character_set_results; zero or binary converts nothing.
	Results          value.Collation
	MaxAllowedPacket int
	// IdleTimeout is wait_timeout; the others are net_read_timeout and net_write_timeout.
	IdleTimeout, ReadTimeout, WriteTimeout time.Duration
}

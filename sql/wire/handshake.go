package wire

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"net"
	"os"
	"reflect"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/server"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// What a client may take before it has logged in.
const (
	loginTime  = 10 * time.Second
	loginBytes = 128 << 10
	// maxLogins bounds the handshakes under way, as each can make go-mysql
	// reserve a whole frame. A client needs a slot only once it has answered the greeting.
	maxLogins = 32
)

// capabilities is what the greeting offers, besides TLS.
const capabilities = mysql.CLIENT_LONG_PASSWORD | mysql.CLIENT_FOUND_ROWS | mysql.CLIENT_LONG_FLAG |
	mysql.CLIENT_CONNECT_WITH_DB | mysql.CLIENT_LOCAL_FILES | mysql.CLIENT_IGNORE_SPACE | mysql.CLIENT_PROTOCOL_41 |
	mysql.CLIENT_INTERACTIVE | mysql.CLIENT_TRANSACTIONS | mysql.CLIENT_SECURE_CONNECTION |
	mysql.CLIENT_MULTI_STATEMENTS | mysql.CLIENT_MULTI_RESULTS | mysql.CLIENT_PS_MULTI_RESULTS |
	mysql.CLIENT_PLUGIN_AUTH | mysql.CLIENT_CONNECT_ATTRS | mysql.CLIENT_PLUGIN_AUTH_LENENC_CLIENT_DATA

// newHandshaker sets up go-mysql, which greets, upgrades to TLS and agrees on a plugin.
//
// It always gets a TLS configuration: without one it would buffer its reads, and
// demand an RSA key at once. It always greets with caching_sha2_password, since
// MariaDB's connector has a race when it is made to switch to that.
func newHandshaker(config Config) *server.Server {
	deferred := &tls.Config{
		Certificates:       make([]tls.Certificate, 1),
		GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) { return config.TLS, nil },
	}
	return server.NewServerWithAuth(config.Version, uint8(value.CollationDefault), PluginSHA2, nil, deferred, loginProvider{})
}

// A login is one connection's handshake. To go-mysql it is the socket, whose
// reads it bounds and whose greeting it corrects, and also the source of accounts.
type login struct {
	net.Conn
	server.EmptyHandler
	conn       *conn
	credential Credential
	deadline   time.Time

	greeted, holdsSlot, finished bool
	received                     int
}

// login authenticates the client and opens its session.
func (c *conn) login() error {
	l := &login{Conn: c.socket, conn: c, deadline: time.Now().Add(loginTime)}
	defer l.finish()
	if err := c.setDeadline(l.deadline); err != nil {
		return err
	}
	library, err := c.server.handshaker.NewCustomizedConn(l, l, l)
	if err != nil {
		return err
	}
	if secured, ok := library.Conn.Conn.(*tls.Conn); ok {
		c.transport = secured
	}
	c.in = bufio.NewReaderSize(c.transport, inputBufferSize)
	return c.setDeadline(time.Time{})
}

// setDeadline fails if it may have undone Shutdown's interruptRead.
func (c *conn) setDeadline(deadline time.Time) error {
	err := c.socket.SetDeadline(deadline)
	if c.server.closing.Load() {
		return net.ErrClosed
	}
	return err
}

func (l *login) finish() {
	if l.finished = true; l.holdsSlot {
		<-l.conn.server.logins
	}
}

func (l *login) Read(p []byte) (int, error) {
	n, err := l.Conn.Read(p)
	if l.finished || err != nil {
		return n, err
	}
	first := l.received == 0
	if l.received += n; l.received > loginBytes || first && n >= headerSize && frameLength(p) > loginBytes {
		return 0, errBadHandshake.New()
	}
	if !l.holdsSlot {
		select {
		case l.conn.server.logins <- struct{}{}:
			l.holdsSlot = true
		case <-time.After(time.Until(l.deadline)):
			return 0, os.ErrDeadlineExceeded
		}
	}
	return n, nil
}

func (l *login) Write(p []byte) (int, error) {
	if !l.greeted {
		l.greeted = true
		l.correctGreeting(p)
	}
	return l.Conn.Write(p)
}

// correctGreeting sets the fields that go-mysql has no option for. After the
// version come the id (4 bytes), salt (9), low flags (2), collation (1), status (2) and high flags (2).
func (l *login) correctGreeting(frame []byte) {
	offer := uint32(capabilities)
	if l.conn.server.config.TLS != nil {
		offer |= mysql.CLIENT_SSL
	}
	_, fields, _ := bytes.Cut(frame[headerSize:], []byte{0})
	binary.LittleEndian.PutUint32(fields, l.conn.client.ID)
	binary.LittleEndian.PutUint16(fields[13:], uint16(offer))
	binary.LittleEndian.PutUint16(fields[16:], mysql.SERVER_STATUS_AUTOCOMMIT)
	binary.LittleEndian.PutUint16(fields[18:], uint16(offer>>16))
}

// UseDB only notes the name, because it is called before the client has proved who it is.
func (l *login) UseDB(name string) error {
	l.conn.client.Database = name
	return nil
}

// GetCredential tells go-mysql the account's plugin. The password is checked by loginProvider.
func (l *login) GetCredential(user string) (server.Credential, bool, error) {
	l.conn.client.User = user
	l.credential = l.conn.credential()
	return server.Credential{Passwords: []string{"unused"}, AuthPluginName: l.credential.Plugin}, true, nil
}

func (l *login) OnAuthSuccess(library *server.Conn) error {
	c, flags := l.conn, library.Capability() // the client's wish, which may exceed the offer
	c.multiStatements = flags&mysql.CLIENT_MULTI_STATEMENTS != 0
	c.client.FoundRows = flags&mysql.CLIENT_FOUND_ROWS != 0
	c.client.IgnoreSpace = flags&mysql.CLIENT_IGNORE_SPACE != 0
	c.client.Interactive = flags&mysql.CLIENT_INTERACTIVE != 0
	c.client.LocalFiles = flags&mysql.CLIENT_LOCAL_FILES != 0
	c.client.Collation = value.Collation(library.Charset())
	if err := c.openSession(); err != nil {
		return libraryError(err)
	}
	library.SetStatus(c.status())
	return nil
}

func (l *login) OnAuthFailure(_ *server.Conn, err error) {
	l.conn.server.config.Logger.Debug("login failed", "user", l.conn.client.User, "host", l.conn.client.Host, "error", err)
}

func libraryError(err error) error {
	e := sqlerr.From(err)
	return &mysql.MyError{Code: e.Code, State: e.State, Message: e.Message}
}

// A loginProvider replaces go-mysql's check of a password, which needs it in the clear.
type loginProvider struct{}

func (loginProvider) Validate(plugin string) bool {
	return plugin == PluginSHA2 || plugin == PluginNative
}

func (loginProvider) Authenticate(library *server.Conn, _ string, response []byte) error {
	socket := library.Conn.Conn
	secured, isTLS := socket.(*tls.Conn)
	if isTLS {
		socket = secured.NetConn()
	}
	l, ok := socket.(*login)
	if !ok {
		return errors.New("wire: a handshake on a foreign socket")
	}
	if isTLS {
		l.conn.client.Secure, l.conn.client.TLSCipher = true, tls.CipherSuiteName(secured.ConnectionState().CipherSuite)
	}
	err := l.conn.server.verifier.verify(&challenge{
		client: &l.conn.client, credential: l.credential, response: response,
		// go-mysql does not export the salt, and draws a new one when it switches plugin.
		salt: reflect.ValueOf(library).Elem().FieldByName("salt").Bytes(),
		send: func(payload []byte) error {
			return library.WritePacket(append(make([]byte, headerSize), payload...))
		},
		receive: library.ReadPacket,
	})
	if err != nil {
		return libraryError(err)
	}
	return nil
}

package wire

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"reflect"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/server"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn/budget"
)

const (
	// loginBytes is all that a client may send before it has logged in.
	loginBytes = 128 << 10
	// maxLogins bounds the handshakes under way.
	maxLogins = 4096
	// A response to the greeting that ends after its fixed fields asks for TLS.
	fixedResponseSize = 32
)

// capabilities is what the greeting offers, besides TLS.
const capabilities = mysql.CLIENT_LONG_PASSWORD | mysql.CLIENT_FOUND_ROWS | mysql.CLIENT_LONG_FLAG |
	mysql.CLIENT_CONNECT_WITH_DB | mysql.CLIENT_LOCAL_FILES | mysql.CLIENT_IGNORE_SPACE | mysql.CLIENT_PROTOCOL_41 |
	mysql.CLIENT_INTERACTIVE | mysql.CLIENT_TRANSACTIONS | mysql.CLIENT_SECURE_CONNECTION |
	mysql.CLIENT_MULTI_STATEMENTS | mysql.CLIENT_MULTI_RESULTS | mysql.CLIENT_PS_MULTI_RESULTS |
	mysql.CLIENT_PLUGIN_AUTH | mysql.CLIENT_CONNECT_ATTRS | mysql.CLIENT_PLUGIN_AUTH_LENENC_CLIENT_DATA |
	mysql.CLIENT_DEPRECATE_EOF | mysql.CLIENT_SESSION_TRACK | mysql.CLIENT_QUERY_ATTRIBUTES |
	mysql.CLIENT_COMPRESS | mysql.CLIENT_ZSTD_COMPRESSION_ALGORITHM | mysql.CLIENT_CAN_HANDLE_EXPIRED_PASSWORDS

// newHandshaker sets up go-mysql, which greets, reads the response and agrees on a plugin.
//
// It gets a TLS configuration that it never uses, since without one it would demand
// an RSA key at once. It always greets with caching_sha2_password, since
// MariaDB's connector has a race when it is made to switch to that.
func newHandshaker(version string) *server.Server {
	unused := &tls.Config{Certificates: make([]tls.Certificate, 1)}
	return server.NewServerWithAuth(version, uint8(value.CollationDefault), PluginSHA2, nil, unused, loginProvider{})
}

// A login is one connection's handshake. To go-mysql it is the source of accounts,
// and also the socket: the library reserves whatever length a header claims, so it
// is handed only whole packets that the connection has already read and decrypted.
type login struct {
	net.Conn
	server.EmptyHandler
	conn       *conn
	credential Credential
	// unread is the rest of the frame that go-mysql is reading, and sequence the number that it expects next.
	unread   []byte
	sequence byte

	greeted, answered bool
	received          int
}

// login authenticates the client and opens its session.
func (c *conn) login() error {
	handler := c.server.config.Handler
	c.in = bufio.NewReaderSize(c.transport, inputBufferSize)
	underWay := c.server.logins.Add(1)
	defer c.server.logins.Add(-1)
	if err := c.setDeadline(time.Now().Add(handler.LoginTime())); err != nil {
		return err
	}
	if underWay > maxLogins {
		c.sayGoodbye(sqlerr.TooManyConnections.New())
		return sqlerr.TooManyConnections.New()
	}
	l := &login{Conn: c.socket, conn: c}
	if _, err := c.server.handshaker.NewCustomizedConn(l, l, l); err != nil {
		handler.LoginFailed(c.client, err)
		c.sayGoodbye(c.err)
		return err
	}
	if chosen := c.codec(); chosen != nil {
		c.compress(chosen, c.server.config.Budget.Open(budget.Packets))
	}
	return c.setDeadline(time.Time{})
}

// codec returns the compression that begins after the login, or nil.
func (c *conn) codec() *codec {
	switch {
	case c.has(mysql.CLIENT_COMPRESS):
		return zlibCodec
	case c.has(mysql.CLIENT_ZSTD_COMPRESSION_ALGORITHM):
		return zstdCodec
	}
	return nil
}

// setDeadline fails if it may have undone Shutdown's interruptRead.
func (c *conn) setDeadline(deadline time.Time) error {
	err := c.socket.SetDeadline(deadline)
	if c.server.closing.Load() {
		return net.ErrClosed
	}
	return err
}

// receive reads a packet, unless it claims more than is left of loginBytes.
func (l *login) receive() ([]byte, error) {
	c := l.conn
	if header, err := c.in.Peek(headerSize); err == nil {
		l.received += headerSize + frameLength(header)
		if l.received > loginBytes {
			c.sequence, c.err = header[3]+1, errBadHandshake.New()
		}
	}
	return c.read(phaseLogin, loginBytes)
}

// receiveResponse reads the answer to the greeting, over TLS if the client asks for that.
func (l *login) receiveResponse() ([]byte, error) {
	c := l.conn
	response, err := l.receive()
	if len(response) == fixedResponseSize && binary.LittleEndian.Uint32(response)&mysql.CLIENT_SSL != 0 &&
		c.server.config.TLS != nil {
		c.err = c.startTLS()
		if c.err != nil {
			return nil, c.err
		}
		response, err = l.receive()
	}
	if err != nil {
		return nil, err
	}
	whole, lacksPlugin := c.readResponse(response)
	if !whole {
		c.err = errBadHandshake.New()
		return nil, c.err
	}
	if lacksPlugin { // MySQL bears with clients that promise a plugin's name and give none
		response = append(response, PluginNative+"\x00"...)
	}
	// go-mysql panics on truncated attributes.
	binary.LittleEndian.PutUint32(response, binary.LittleEndian.Uint32(response)&^mysql.CLIENT_CONNECT_ATTRS)
	return response, nil
}

// readResponse notes the client's capabilities and attributes. It reports whether the
// response is as long as its proof of the password claims, which go-mysql does not check.
func (c *conn) readResponse(response []byte) (whole, lacksPlugin bool) {
	d := decoder{rest: response}
	flags := uint32(d.fixed(4))
	d.bytes(fixedResponseSize - 4)
	d.terminated() // the user
	if flags&mysql.CLIENT_PLUGIN_AUTH_LENENC_CLIENT_DATA != 0 {
		d.counted()
	} else {
		d.bytes(d.fixed(1))
	}
	whole = !d.short
	ended := bytes.IndexByte(d.rest, 0) >= 0
	if flags&mysql.CLIENT_CONNECT_WITH_DB != 0 {
		d.terminated()
	}
	if flags&mysql.CLIENT_PLUGIN_AUTH != 0 {
		lacksPlugin = len(d.rest) == 0 && (flags&mysql.CLIENT_CONNECT_WITH_DB == 0 || ended)
		d.terminated()
	}
	if flags&mysql.CLIENT_CONNECT_ATTRS != 0 {
		c.client.ConnectAttributes = connectAttributes(d.counted())
	}
	c.flags = flags & capabilities
	if chosen := c.codec(); chosen != nil {
		c.client.Compression = chosen.name
	}
	return whole, lacksPlugin
}

// A resumedSocket gives back the bytes that were read ahead before it reads more.
type resumedSocket struct {
	net.Conn
	input io.Reader
}

func (s resumedSocket) Read(p []byte) (int, error) { return s.input.Read(p) }

func (c *conn) startTLS() error {
	ahead, _ := c.in.Peek(c.in.Buffered())
	secured := tls.Server(resumedSocket{c.quick, io.MultiReader(bytes.NewReader(bytes.Clone(ahead)), c.quick)},
		c.server.config.TLS)
	if err := secured.Handshake(); err != nil {
		return err
	}
	state := secured.ConnectionState()
	c.client.Secure, c.client.TLSCipher, c.client.TLSVersion = true, tls.CipherSuiteName(state.CipherSuite), state.Version
	if len(state.VerifiedChains) > 0 {
		c.client.Certificate = state.PeerCertificates[0]
	}
	c.transport = meter{secured, c.client.Link}
	c.in.Reset(c.transport)
	return nil
}

func (l *login) Read(p []byte) (int, error) {
	if len(l.unread) == 0 {
		receive := l.receive
		if !l.answered {
			l.answered, receive = true, l.receiveResponse
		}
		packet, err := receive()
		if err != nil {
			return 0, err
		}
		l.unread = append(binary.LittleEndian.AppendUint32(nil, uint32(len(packet))|uint32(l.sequence)<<24), packet...)
	}
	n := copy(p, l.unread)
	l.unread = l.unread[n:]
	return n, nil
}

// Write takes one whole frame.
func (l *login) Write(frame []byte) (int, error) {
	if !l.greeted {
		l.greeted = true
		l.correctGreeting(frame)
	}
	l.sequence = frame[3] + 1
	if l.conn.err != nil {
		return 0, l.conn.err
	}
	return len(frame), l.conn.sendNow(frame[headerSize:])
}

// Close leaves the socket to the connection, which may have a last word to say.
func (l *login) Close() error { return nil }

// correctGreeting sets the fields that go-mysql has no option for. After the
// version come the id (4 bytes), salt (9), low flags (2), collation (1), status (2) and high flags (2).
func (l *login) correctGreeting(frame []byte) {
	offer := capabilities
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
	c.client.HandlesExpiry = flags&mysql.CLIENT_CAN_HANDLE_EXPIRED_PASSWORDS != 0
	c.client.LocalFiles = flags&mysql.CLIENT_LOCAL_FILES != 0
	c.client.Collation = value.Collation(library.Charset())
	if err := c.openSession(); err != nil {
		return libraryError(err)
	}
	library.SetStatus(c.status())
	return nil
}

func (*login) OnAuthFailure(*server.Conn, error) {}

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
	l, ok := library.Conn.Conn.(*login)
	if !ok {
		return errors.New("wire: a handshake on a foreign socket")
	}
	err := l.conn.server.verifier.verify(&challenge{
		client: &l.conn.client, credential: l.credential, response: response,
		// go-mysql does not export the salt, and draws a new one when it switches plugin.
		salt: reflect.ValueOf(library).Elem().FieldByName("salt").Bytes(),
		send: l.conn.sendNow, receive: l.receive,
	})
	if err != nil {
		return libraryError(err)
	}
	return nil
}

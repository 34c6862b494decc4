package wire

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"runtime/debug"
	"sync"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn/budget"
)

// A conn is one client's connection. One goroutine serves it. The watchdog owns
// seen, and touches besides only socket, progress and, under sessionMu, session.
type conn struct {
	stream
	server *Server
	socket net.Conn
	quick  net.Conn // reads and writes socket
	client Client
	seen   sighting
	// flags are the capabilities that both ends have.
	flags uint32

	sessionMu sync.Mutex
	session   Session
	// state is the session's, as of the end of its last command.
	state           State
	multiStatements bool

	statements    map[uint32]*prepared
	lastStatement uint32
	// longData is the number of bytes of long data that the statements hold.
	longData       int
	longDataMemory budget.Account
	cursors        cursorMemory

	// registration is nil unless the client has called itself a replica.
	registration *Registration

	layouts layoutCache
	output  output
}

func newConn(s *Server, socket net.Conn) *conn {
	link := new(Link)
	c := &conn{server: s, socket: socket, stream: stream{pool: &s.buffers}}
	c.quick = quicken(socket, &s.spareCores)
	c.transport = meter{c.quick, link}
	c.packetMemory = s.config.Budget.Open(budget.Packets)
	c.longDataMemory = s.config.Budget.Open(budget.PreparedStatements)
	c.cursors = cursorMemory{account: s.config.Budget.Open(budget.Cursors), total: &s.heldByCursors}
	c.client = Client{ID: s.config.NextID(), Host: "localhost", Local: true, Secure: true, Disconnect: c.disconnect}
	c.client.Link = link
	if peer, ok := socket.RemoteAddr().(*net.TCPAddr); ok {
		c.client.Host, c.client.Port = peer.IP.String(), peer.Port
		c.client.Local, c.client.Secure = peer.IP.IsLoopback(), false
	}
	return c
}

func (c *conn) has(capability uint32) bool { return c.flags&capability != 0 }

func (c *conn) serve() {
	defer c.server.unregister(c)
	defer c.disconnect()
	defer c.releaseMemory()
	defer c.contain(c.closeSession)
	c.contain(func() {
		if c.login() == nil {
			c.sayGoodbye(c.serveCommands())
		}
	})
}

// contain keeps a panic in work from reaching beyond this connection.
func (c *conn) contain(work func()) {
	defer func() {
		if cause := recover(); cause != nil {
			c.server.config.Logger.Error("connection closed by a panic",
				"connection", c.client.ID, "cause", fmt.Sprint(cause), "stack", string(debug.Stack()))
			c.sayGoodbye(sqlerr.Unknown.New("Internal error; the server's log has the details"))
		}
	}()
	work()
}

// sayGoodbye tells the client why its connection ends, if there is a reason that it should know.
func (c *conn) sayGoodbye(reason error) {
	if errors.Is(reason, os.ErrDeadlineExceeded) && !c.server.closing.Load() {
		reason = errInactive.New()
	}
	if _, numbered := errors.AsType[*sqlerr.Error](reason); numbered {
		c.err = nil
		c.sendError(reason)
		_ = c.flush()
	}
}

func (c *conn) openSession() error {
	session, err := c.server.config.Handler.Open(c.client)
	if err != nil {
		return err
	}
	c.sessionMu.Lock()
	c.session = session
	c.sessionMu.Unlock()
	c.refreshState()
	return nil
}

func (c *conn) closeSession() {
	c.sessionMu.Lock()
	session := c.session
	c.session = nil
	c.sessionMu.Unlock()
	if session != nil {
		c.forgetStatements()
		session.Close()
	}
}

func (c *conn) refreshState() {
	old := c.state
	c.state = c.session.State()
	c.holdsLocks = c.state.InTransaction
	if now := &c.state; now.IdleTimeout != old.IdleTimeout || now.ReadTimeout != old.ReadTimeout ||
		now.WriteTimeout != old.WriteTimeout {
		c.progress.limits[phaseIdle].Store(int64(now.IdleTimeout))
		c.progress.limits[phaseReading].Store(int64(now.ReadTimeout))
		c.progress.limits[phaseWriting].Store(int64(now.WriteTimeout))
	}
}

// serveCommands returns the reason why the connection must end.
func (c *conn) serveCommands() error {
	for !c.server.closing.Load() && !c.state.Closing {
		c.sequence = 0
		packet, err := c.read(phaseIdle, c.state.MaxAllowedPacket)
		if err == nil {
			err = c.dispatch(&decoder{rest: packet})
			c.client.Link.QueryAttributes = nil
		}
		if err == nil {
			err = c.flush()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// dispatch answers one command. An error of the command's own is part of the
// answer; one that dispatch returns ends the connection.
func (c *conn) dispatch(d *decoder) error {
	command := byte(d.fixed(1))
	c.client.Link.count(command)
	switch command {
	case mysql.COM_QUERY:
		c.queryWithAttributes(d)
	case mysql.COM_STMT_EXECUTE:
		c.execute(d)
	case mysql.COM_STMT_PREPARE:
		c.prepare(string(d.rest))
	case mysql.COM_STMT_FETCH:
		c.fetch(d)
	case mysql.COM_STMT_SEND_LONG_DATA:
		c.receiveLongData(d)
	case mysql.COM_STMT_RESET:
		c.acknowledge(c.resetStatement(d))
	case mysql.COM_STMT_CLOSE:
		c.closeStatement(d)
	case mysql.COM_PING:
		c.acknowledge(nil)
	case mysql.COM_INIT_DB:
		c.acknowledge(c.session.UseDatabase(string(d.rest)))
	case mysql.COM_FIELD_LIST:
		c.listFields(d.terminated(), string(d.rest))
	case mysql.COM_STATISTICS:
		c.send([]byte(c.session.Statistics()))
	case mysql.COM_SET_OPTION:
		c.setOption(d)
	case mysql.COM_RESET_CONNECTION:
		c.forgetStatements()
		c.acknowledge(c.session.Reset())
	case mysql.COM_CHANGE_USER:
		if err := c.changeUser(d); err != nil {
			return err
		}
		c.acknowledge(nil)
	case mysql.COM_PROCESS_KILL: // MariaDB's tools and older drivers still send these three
		c.query(fmt.Sprint("KILL ", d.fixed(4)))
	case mysql.COM_PROCESS_INFO:
		c.query("SHOW PROCESSLIST")
	case mysql.COM_SHUTDOWN:
		c.query("SHUTDOWN")
	case mysql.COM_REGISTER_SLAVE:
		c.registerReplica(d)
	case mysql.COM_BINLOG_DUMP, mysql.COM_BINLOG_DUMP_GTID:
		return c.dump(command, d)
	case mysql.COM_QUIT:
		return io.EOF
	default:
		c.sendError(errUnknownCommand.New())
	}
	return nil
}

// query runs statements until the last, or the first that fails.
func (c *conn) query(sql string) {
	for {
		out := c.startOutput(false)
		result, rest, err := c.session.Query(sql, c.multiStatements, out)
		var status uint16
		if rest != "" {
			status = mysql.SERVER_MORE_RESULTS_EXISTS
		}
		out.finish(result, err, status)
		if err != nil || rest == "" || c.err != nil {
			return
		}
		sql = rest
	}
}

func (c *conn) listFields(table, pattern string) {
	columns, err := c.session.Fields(table)
	if err != nil {
		c.sendError(err)
		return
	}
	for i := range columns {
		if pattern == "" || value.CollationSystem.Like(columns[i].Name, pattern, '\\') {
			c.end(append(appendDefinition(c.begin(), &columns[i], c.state.Results), nullField)) // no default is given
		}
	}
	c.sendEOF(0)
}

func (c *conn) setOption(d *decoder) {
	option := d.fixed(2)
	if d.short || option > mysql.MYSQL_OPTION_MULTI_STATEMENTS_OFF {
		c.sendError(errUnknownCommand.New())
		return
	}
	c.multiStatements = option == mysql.MYSQL_OPTION_MULTI_STATEMENTS_ON
	c.sendEOF(0)
}

package wire

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/decimal"
	"github.com/percolite/percolite/sql/value/temporal"
	"github.com/percolite/percolite/txn/budget"
)

// A rawClient sends the commands that go-sql-driver has no call for.
type rawClient struct {
	t *testing.T
	stream
}

// greet connects, and reads the greeting.
func (f *fixture) greet(t *testing.T) *rawClient {
	socket, err := net.Dial("tcp", f.address)
	must(t, err)
	t.Cleanup(func() { _ = socket.Close() })
	c := &rawClient{t, stream{transport: socket, in: bufio.NewReader(socket), pool: &f.server.buffers}}
	c.next()
	return c
}

func (f *fixture) dial(t *testing.T) *rawClient {
	c := f.greet(t)
	c.reply(loginResponse("root", 0))
	equal(t, c.next()[0], mysql.OK_HEADER)
	return c
}

func (c *rawClient) reply(payload string) {
	must(c.t, c.sendNow([]byte(payload)))
}

func (c *rawClient) command(code byte, payload string) {
	c.sequence = 0
	c.reply(string([]byte{code}) + payload)
}

func (c *rawClient) next() string {
	packet, err := c.read(phaseIdle, maxFrame)
	must(c.t, err)
	return string(packet)
}

func (c *rawClient) errorNumber() uint16 { return binary.LittleEndian.Uint16([]byte(c.next()[1:])) }

// untilEOF returns the packets before the next EOF, and its status.
func (c *rawClient) untilEOF() (packets []string, status uint16) {
	for {
		packet := c.next()
		if packet[0] == mysql.EOF_HEADER {
			return packets, binary.LittleEndian.Uint16([]byte(packet[3:]))
		}
		packets = append(packets, packet)
	}
}

const firstStatement = "\x01\x00\x00\x00"

func TestCursorOutlivesOtherCommands(t *testing.T) {
	for _, total := range []int{3, 5000} { // in memory, and in a file
		c := start(t).dial(t)
		c.command(mysql.COM_STMT_PREPARE, fmt.Sprint("rows ", total))
		c.next()
		c.command(mysql.COM_STMT_EXECUTE, firstStatement+"\x01\x01\x00\x00\x00")
		_, status := c.untilEOF()
		fetched := 0
		for status&mysql.SERVER_STATUS_CURSOR_EXISTS != 0 {
			c.command(mysql.COM_STATISTICS, "")
			equal(t, c.next(), "Uptime: 1")
			c.command(mysql.COM_STMT_FETCH, firstStatement+"\x00\x04\x00\x00")
			var rows []string
			rows, status = c.untilEOF()
			equal(t, rows[len(rows)-1], "\x00\x00\x64"+strings.Repeat("x", 100))
			fetched += len(rows)
		}
		equal(t, fetched, total)
		c.command(mysql.COM_STMT_FETCH, firstStatement+"\x01\x00\x00\x00")
		equal(t, c.errorNumber(), 1421)
	}
}

func TestCursorsGoToDiskWhenMemoryIsShort(t *testing.T) {
	shared := budget.New(1 << 20)
	memory := &cursorMemory{account: shared.Open(budget.Cursors), total: new(atomic.Int64)}
	var cursors []*cursor
	for range 20 {
		c := &cursor{dir: t.TempDir(), memory: memory, pending: make([]byte, 100<<10), size: 100 << 10}
		must(t, c.open())
		rows, err := io.ReadAll(c.reader)
		must(t, err)
		equal(t, len(rows), 100<<10)
		cursors = append(cursors, c)
	}
	equal(t, cursors[0].file == nil && cursors[19].file != nil && shared.Reserved(budget.Cursors) > 0, true)
	for _, c := range cursors {
		c.close()
	}
	equal(t, shared.Reserved(budget.Cursors), 0)
}

func TestOpenCursorsShareABudget(t *testing.T) {
	f := start(t)
	c := f.dial(t)
	c.command(mysql.COM_STMT_PREPARE, "rows 3")
	c.next()
	f.server.heldByCursors.Store(maxHeldByCursors)
	c.command(mysql.COM_STMT_EXECUTE, firstStatement+"\x01\x01\x00\x00\x00")
	equal(t, c.errorNumber(), 1114)
	equal(t, f.server.heldByCursors.Load(), maxHeldByCursors)
}

func TestBinaryValuesRoundTrip(t *testing.T) {
	c := start(t).dial(t)
	c.command(mysql.COM_STMT_PREPARE, "echo ?")
	c.untilEOF()
	for _, param := range []struct {
		code    byte
		encoded string
	}{
		{mysql.MYSQL_TYPE_DATE, "\x04\xe8\x07\x02\x1d"},
		{mysql.MYSQL_TYPE_DATETIME, "\x00"},
		{mysql.MYSQL_TYPE_DATETIME, "\x07\xe8\x07\x02\x1d\x17\x3b\x3b"},
		{mysql.MYSQL_TYPE_TIMESTAMP, "\x0b\xe8\x07\x02\x1d\x17\x3b\x3b\x01\x00\x00\x00"},
		{mysql.MYSQL_TYPE_TIME, "\x0c\x01\x02\x00\x00\x00\x03\x04\x05\x06\x00\x00\x00"},
		{mysql.MYSQL_TYPE_NEWDECIMAL, "\x05-1.50"},
		{mysql.MYSQL_TYPE_BLOB, "\x02\xff\x00"},
	} {
		// The second execution relies on the types of the first.
		for _, types := range []string{string([]byte{1, param.code, 0}), "\x00"} {
			c.command(mysql.COM_STMT_EXECUTE, firstStatement+"\x00\x01\x00\x00\x00\x00"+types+param.encoded)
			c.untilEOF()
			rows, _ := c.untilEOF()
			equal(t, rows[0], "\x00\x00"+param.encoded)
		}
	}
}

func TestNullParameterNeedsNoType(t *testing.T) {
	c := start(t).dial(t)
	c.command(mysql.COM_STMT_PREPARE, "echo ?")
	c.untilEOF()
	c.command(mysql.COM_STMT_EXECUTE, firstStatement+"\x00\x01\x00\x00\x00\x01\x00")
	c.untilEOF()
	rows, _ := c.untilEOF()
	equal(t, rows[0], "\x00\x04")
}

func TestBadCommandsLeaveTheConnectionUsable(t *testing.T) {
	c := start(t).dial(t)
	c.command(mysql.COM_STMT_PREPARE, "echo ?")
	c.untilEOF()
	c.command(mysql.COM_STMT_EXECUTE, firstStatement)
	equal(t, c.errorNumber(), 1835)
	c.command(mysql.COM_BINLOG_DUMP, "")
	equal(t, c.errorNumber(), 1047)
	c.command(mysql.COM_RESET_CONNECTION, "")
	equal(t, c.next()[0], mysql.OK_HEADER)
	c.command(mysql.COM_STMT_RESET, firstStatement)
	equal(t, c.errorNumber(), 1243)
}

func TestChangeUser(t *testing.T) {
	f := start(t)
	f.setPassword(t, "bob", PluginNative, "secret")
	c := f.dial(t)
	change := func(password string) {
		c.command(mysql.COM_CHANGE_USER, "bob\x00\x00\x00")
		salt := strings.Split(c.next(), "\x00")[1]
		c.reply(string(mysql.CalcNativePassword([]byte(salt), []byte(password))))
	}
	change("secret")
	equal(t, c.next()[0], mysql.OK_HEADER)
	equal(t, (<-f.closed).User, "root")
	change("wrong")
	equal(t, c.errorNumber(), 1045)
	equal(t, (<-f.closed).User, "bob")
}

func TestIdleClientIsToldWhyItIsDropped(t *testing.T) {
	c := start(t).dial(t)
	c.command(mysql.COM_QUERY, "impatient")
	c.next()
	c.sequence = 0
	equal(t, c.errorNumber(), 4031)
}

func TestLargePacketsTakeTurns(t *testing.T) {
	f := start(t)
	padding := strings.Repeat("x", 4*largePacket)
	first, small, second := f.dial(t), f.dial(t), f.dial(t)
	first.command(mysql.COM_QUERY, "wait "+padding)
	<-f.waiting
	equal(t, f.server.config.Budget.Reserved(budget.Packets), packetCopies*int64(1+len("wait ")+len(padding)))
	small.command(mysql.COM_PING, "")
	equal(t, small.next()[0], mysql.OK_HEADER)
	must(t, first.transport.Close())
	for range 2 {
		second.command(mysql.COM_PING, padding)
		equal(t, second.next()[0], mysql.OK_HEADER)
	}
}

func TestClientThatStopsReadingIsDropped(t *testing.T) {
	f := start(t)
	c := f.dial(t)
	c.command(mysql.COM_QUERY, "hurried")
	c.next()
	// A hundred gigabytes: the statement can end only by being held up, and then timed out.
	c.command(mysql.COM_QUERY, "rows 1000000000")
	equal(t, (<-f.closed).User, "root")
}

// A scriptedSocket reads a fixed input, and counts the writes that it discards.
type scriptedSocket struct {
	net.Conn
	input  io.Reader
	writes int
}

func (s *scriptedSocket) Read(p []byte) (int, error) { return s.input.Read(p) }

func (s *scriptedSocket) Write(p []byte) (int, error) {
	s.writes++
	return len(p), nil
}

// scripted returns a connection that has logged in, and will read input.
func scripted(t *testing.T, input []byte) (*conn, *scriptedSocket) {
	pipe, _ := net.Pipe()
	socket := &scriptedSocket{Conn: pipe, input: bytes.NewReader(input)}
	c := newConn(NewServer(Config{Handler: &fakeEngine{}}), socket)
	c.in = bufio.NewReader(socket)
	must(t, c.openSession())
	return c, socket
}

func TestSmallResponseIsOneWrite(t *testing.T) {
	c, socket := scripted(t, []byte("\x09\x00\x00\x00\x03rows 100"))
	equal(t, c.serveCommands(), io.EOF)
	equal(t, socket.writes, 1)
}

func TestRowsDoNotAllocate(t *testing.T) {
	decimal, _ := decimal.Parse("12.50")
	row := []value.Value{
		value.Int(1), value.Text("a"), value.Decimal(decimal),
		value.DateTime(temporal.DateTime{Year: 2024, Month: 1, Day: 2}, 0), value.Null,
	}
	for _, binary := range []bool{false, true} {
		c, _ := scripted(t, nil)
		out := c.startOutput(binary)
		must(t, sendRows(out, 0, row...))
		equal(t, testing.AllocsPerRun(5000, func() { must(t, out.Row(row)) }), 0)
	}
}

// FuzzCommand feeds one command to a connection that has a prepared statement.
func FuzzCommand(f *testing.F) {
	f.Add([]byte("\x17" + firstStatement + "\x01\x01\x00\x00\x00\x00\x01\x0c\x00\x0b\x00\x04\xe8\x07\x02\x1d\x00"))
	f.Add([]byte("\x17" + firstStatement +
		"\x00\x01\x00\x00\x00\x00\x01\xf6\x00\x05\x80\x031.5\xfe\xff\xff\xff\xff\xff\xff\xff"))
	f.Add([]byte("\x18" + firstStatement + "\x01\x00data"))
	f.Add([]byte("\x11root\x00\xff"))
	f.Add([]byte{})
	f.Fuzz(func(t *testing.T, command []byte) {
		if bytes.Contains(command, []byte("wait")) || bytes.Contains(command, []byte("panic")) ||
			bytes.Contains(command, []byte("rows")) {
			t.Skip("the fake engine would do as it is told")
		}
		c, _ := scripted(t, command)
		if len(command)%2 == 1 {
			c.flags = capabilities
		}
		c.prepare("echo ? ?")
		if c.dispatch(&decoder{rest: command}) == nil {
			c.acknowledge(nil)
		}
		// The same bytes again, as frames.
		if c.serveCommands() == nil {
			t.Error("the connection outlived its input")
		}
		c.closeSession()
		equal(t, c.longData, 0)
		equal(t, c.server.heldByCursors.Load(), 0)
	})
}

package executor_test

import (
	"context"
	"encoding/binary"
	"io"
	"net"
	"testing"

	"github.com/go-sql-driver/mysql"

	"github.com/percolite/percolite"
)

// A rawClient is logged in by the driver, and then sends the commands that the driver lacks or hides.
type rawClient struct {
	t      *testing.T
	socket net.Conn
}

func (s *server) connectRaw(t *testing.T, collation string) *rawClient {
	c, config := &rawClient{t: t}, mysql.NewConfig()
	config.User, config.Net, config.Addr, config.DBName, config.Collation = "root", "tcp", s.Addr(), "test", collation
	config.DialFunc = func(ctx context.Context, network, address string) (_ net.Conn, err error) {
		c.socket, err = new(net.Dialer).DialContext(ctx, network, address)
		return c.socket, err
	}
	connector, err := mysql.NewConnector(config)
	check(t, err)
	conn, err := connector.Connect(t.Context())
	check(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return c
}

// send returns the first packet of the reply.
func (c *rawClient) send(command string) []byte {
	_, err := c.socket.Write(append(binary.LittleEndian.AppendUint32(nil, uint32(len(command))), command...))
	check(c.t, err)
	return c.read()
}

func (c *rawClient) read() []byte {
	header := make([]byte, 4)
	_, err := io.ReadFull(c.socket, header)
	check(c.t, err)
	packet := make([]byte, binary.LittleEndian.Uint32(header)&0xFFFFFF)
	_, err = io.ReadFull(c.socket, packet)
	check(c.t, err)
	return packet
}

// definition reads that of a column or a parameter, past any packet that ends a list.
func (c *rawClient) definition() (code byte, length uint32) {
	packet := c.read()
	if packet[0] == 0xFE {
		packet = c.read()
	}
	fixed := packet[len(packet)-10:]
	return fixed[4], binary.LittleEndian.Uint32(fixed)
}

const comQuery, comPrepare, comReset = "\x03", "\x16", "\x1f"

// TestPrepareDescribesPlaces matters to Node's mysql2, which sends a number as a DOUBLE unless told of an integer.
func TestPrepareDescribesPlaces(t *testing.T) {
	const tiny, bigint, date, decimal, text = 1, 8, 10, 246, 253
	s := startServer(t, percolite.Config{})
	s.root.run("CREATE TABLE t (n BIGINT, d DECIMAL(5, 2), day DATE, s TEXT, flag TINYINT(1))")
	c := s.connectRaw(t, "utf8mb4_0900_ai_ci")
	c.send(comPrepare + "SELECT MAX(flag), ? + 1 FROM t WHERE IF(flag, ?, n) AND d > ? AND day = ? AND s = ? LIMIT ?")
	for i, want := range []byte{bigint, bigint, decimal, date, text, bigint} {
		if got, _ := c.definition(); got != want {
			t.Errorf("parameter %d has type %d, want %d", i+1, got, want)
		}
	}
	if code, length := c.definition(); code != tiny || length != 4 {
		t.Errorf("MAX of a TINYINT(1) has type %d and length %d", code, length)
	}
	if code, _ := c.definition(); code != bigint {
		t.Errorf("? + 1 has type %d", code)
	}
}

func TestResetTakesTheGlobalCharacterSet(t *testing.T) {
	s := startServer(t, percolite.Config{})
	s.root.run("CREATE TABLE t (name TEXT)")
	c := s.connectRaw(t, "latin1_swedish_ci")
	const note = comQuery + "INSERT INTO t VALUES (@@character_set_client), (@@character_set_connection)"
	for _, command := range []string{note, comReset, note} {
		c.send(command)
	}
	s.root.expect("SELECT name FROM t", "latin1;latin1;utf8mb4;utf8mb4")
}

package replica

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/go-mysql-org/go-mysql/client"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/percolite/percolite/sql/binlog"
	"github.com/percolite/percolite/sql/gtid"
)

const (
	maxFrame = 1<<24 - 1
	// maxEventBytes is MySQL's limit on a packet, with room for what surrounds an event.
	maxEventBytes = 1<<30 + 1<<10
)

var le = binary.LittleEndian

// A link is a connection to the source. Once the dump has begun it reads and writes
// packets itself, since a semi-synchronous source numbers them in a way of its own.
type link struct {
	*client.Conn
	// release closes the socket, as the end of the context does.
	release func()
	in      *bufio.Reader
	packet  bytes.Buffer
}

// A patientConn fails a read or a write that gets nowhere for a time.
type patientConn struct {
	net.Conn
	patience time.Duration
}

func (c patientConn) Read(p []byte) (int, error) {
	_ = c.SetReadDeadline(time.Now().Add(c.patience)) // the read fails too
	return c.Conn.Read(p)
}

func (c patientConn) Write(p []byte) (int, error) {
	_ = c.SetWriteDeadline(time.Now().Add(c.patience))
	return c.Conn.Write(p)
}

func (c *Channel) address() string { return net.JoinHostPort(c.Host, strconv.Itoa(int(c.Port))) }

func connect(ctx context.Context, c *Channel, patience time.Duration) (*link, error) {
	secure, err := c.tlsConfig()
	if err != nil {
		return nil, err
	}
	dialer := net.Dialer{Timeout: patience}
	if c.Bind != "" {
		if dialer.LocalAddr, err = net.ResolveTCPAddr("tcp", net.JoinHostPort(c.Bind, "0")); err != nil {
			return nil, err
		}
	}
	socket, err := dialer.DialContext(ctx, "tcp", c.address())
	if err != nil {
		return nil, err
	}
	stop := context.AfterFunc(ctx, func() { _ = socket.Close() })
	l := &link{release: func() {
		stop()
		_ = socket.Close()
	}}
	dialed := func(context.Context, string, string) (net.Conn, error) { return patientConn{socket, patience}, nil }
	l.Conn, err = client.ConnectWithDialer(ctx, "tcp", c.address(), c.User, c.Password, "", dialed,
		func(conn *client.Conn) error {
			conn.SetTLSConfig(secure)
			return nil
		})
	if err != nil {
		l.release()
		return nil, err
	}
	return l, nil
}

// tlsConfig checks as much as MySQL would: nothing, or the authority if one is named, or the host's name too.
func (c *Channel) tlsConfig() (*tls.Config, error) {
	if !c.TLS {
		return nil, nil
	}
	config := &tls.Config{ServerName: c.Host, InsecureSkipVerify: !c.VerifyName, MinVersion: tls.VersionTLS12}
	if c.TLSVersions != "" && !strings.Contains(c.TLSVersions, "TLSv1.2") {
		config.MinVersion = tls.VersionTLS13
	}
	if c.TLSVersions != "" && !strings.Contains(c.TLSVersions, "TLSv1.3") {
		config.MaxVersion = tls.VersionTLS12
	}
	if c.Certificate != "" {
		certificate, err := tls.LoadX509KeyPair(c.Certificate, c.Key)
		if err != nil {
			return nil, fmt.Errorf("SOURCE_SSL_CERT: %w", err)
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	if c.CA == "" {
		return config, nil
	}
	pem, err := os.ReadFile(c.CA)
	config.RootCAs = x509.NewCertPool()
	if err != nil || !config.RootCAs.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("SOURCE_SSL_CA: no certificate can be read from %s", c.CA)
	}
	config.VerifyConnection = func(state tls.ConnectionState) error {
		options := x509.VerifyOptions{Roots: config.RootCAs, Intermediates: x509.NewCertPool()}
		for _, certificate := range state.PeerCertificates[1:] {
			options.Intermediates.AddCert(certificate)
		}
		_, err := state.PeerCertificates[0].Verify(options)
		return err
	}
	return config, nil
}

// ask returns the one value of a query, or "" if it names a variable that the source lacks.
func (l *link) ask(query string) (string, error) {
	result, err := l.Execute(query)
	if refusal, ok := errors.AsType[*mysql.MyError](err); ok && refusal.Code == mysql.ER_UNKNOWN_SYSTEM_VARIABLE {
		return "", nil
	} else if err != nil {
		return "", err
	}
	if result.Resultset == nil || len(result.Values) != 1 {
		return "", fmt.Errorf("the source has no one answer to %s", query)
	}
	text, err := result.GetString(0, 0)
	return strings.Clone(text), err
}

// send writes the one packet of a command, or of a receipt.
func (l *link) send(payload []byte) error {
	l.ResetSequence()
	return l.WritePacket(append(make([]byte, 4), payload...))
}

func (l *link) register(serverID uint32, host string, port uint16) error {
	host = host[:min(len(host), 255)]
	command := append(le.AppendUint32([]byte{mysql.COM_REGISTER_SLAVE}, serverID), byte(len(host)))
	command = le.AppendUint16(append(append(command, host...), 0, 0), port) // no user and no password
	if err := l.send(le.AppendUint64(command, 0)); err != nil {
		return err
	}
	_, err := l.ReadOKPacket()
	return err
}

// requestDump asks for the log from a position or, unless has is nil, for all but those transactions.
func (l *link) requestDump(serverID uint32, from binlog.Position, has gtid.Set) error {
	const throughGTIDs = 4
	l.in = bufio.NewReaderSize(l.Conn.Conn.Conn, relayFlushBytes)
	if has == nil {
		command := le.AppendUint16(le.AppendUint32([]byte{mysql.COM_BINLOG_DUMP}, uint32(from.Offset)), 0)
		return l.send(append(le.AppendUint32(command, serverID), from.File...))
	}
	command := le.AppendUint32(le.AppendUint16([]byte{mysql.COM_BINLOG_DUMP_GTID}, throughGTIDs), serverID)
	command = le.AppendUint64(le.AppendUint32(command, 0), uint64(len(binlog.Magic)))
	set := has.Encode(nil)
	return l.send(append(le.AppendUint32(command, uint32(len(set))), set...))
}

// next returns what follows the first byte of the dump's next packet. It is valid until the following call.
func (l *link) next() ([]byte, error) {
	l.packet.Reset()
	if l.packet.Cap() > 4*relayFlushBytes {
		l.packet = bytes.Buffer{}
	}
	for length := maxFrame; length == maxFrame; {
		var header [4]byte
		if _, err := io.ReadFull(l.in, header[:]); err != nil {
			return nil, err
		}
		length = int(le.Uint32(header[:]) & maxFrame)
		if l.packet.Len()+length > maxEventBytes {
			return nil, fatal{errSourceUnfit.New("an event is larger than 1 GiB")}
		}
		l.packet.Grow(length)
		frame := l.packet.AvailableBuffer()[:length]
		if _, err := io.ReadFull(l.in, frame); err != nil {
			return nil, err
		}
		l.packet.Write(frame)
	}
	switch packet := l.packet.Bytes(); {
	case len(packet) > 0 && packet[0] == mysql.OK_HEADER:
		return packet[1:], nil
	case len(packet) >= len("\xff00#STATE") && packet[0] == mysql.ERR_HEADER:
		return nil, l.HandleErrorPacket(bytes.Clone(packet))
	}
	return nil, io.ErrUnexpectedEOF // the source is shutting down
}

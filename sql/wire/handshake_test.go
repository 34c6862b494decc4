package wire

import (
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/go-mysql-org/go-mysql/mysql"
)

// loginResponse answers the greeting as a user who gives no password.
func loginResponse(user string, flags uint32) string {
	flags |= mysql.CLIENT_PROTOCOL_41 | mysql.CLIENT_SECURE_CONNECTION | mysql.CLIENT_PLUGIN_AUTH
	return string(binary.LittleEndian.AppendUint32(nil, flags)) + strings.Repeat("\x00", 28) +
		user + "\x00\x00" + PluginSHA2 + "\x00"
}

func frame(sequence byte, payload string) string {
	return string(binary.LittleEndian.AppendUint32(nil, uint32(len(payload))|uint32(sequence)<<24)) + payload
}

func (c *rawClient) writeRaw(text string) {
	_, err := io.WriteString(c.transport, text)
	must(c.t, err)
}

func TestStalledLoginsHoldUpNobody(t *testing.T) {
	f := start(t)
	for range 200 {
		f.greet(t).writeRaw("\x00\x10\x00\x01half a packet")
	}
	f.dial(t)
}

func TestOversizedLoginIsRefusedUnread(t *testing.T) {
	f := start(t)
	f.setPassword(t, "bob", PluginNative, "secret")
	first := f.greet(t)
	first.writeRaw("\xff\xff\xff\x01")
	first.sequence++
	equal(t, first.errorNumber(), 1043)

	later := f.greet(t)
	later.reply(loginResponse("bob", 0))
	equal(t, later.next()[0], mysql.EOF_HEADER) // a switch of plugin
	later.writeRaw("\xff\xff\xff\x03")
	later.sequence++
	equal(t, later.errorNumber(), 1043)
}

func TestTruncatedResponseIsABadHandshake(t *testing.T) {
	f := start(t)
	for _, flags := range []uint32{
		0, mysql.CLIENT_CONNECT_WITH_DB, mysql.CLIENT_CONNECT_WITH_DB | mysql.CLIENT_PLUGIN_AUTH_LENENC_CLIENT_DATA,
	} {
		fields := "root\x00\x20" + strings.Repeat("x", 32)
		if flags&mysql.CLIENT_CONNECT_WITH_DB != 0 {
			fields += "test\x00"
		}
		whole := loginResponse("", flags)[:fixedResponseSize] + fields + PluginSHA2 + "\x00"
		for size := 1; size < len(whole); size++ {
			c := f.greet(t)
			c.reply(whole[:size])
			if size == fixedResponseSize+len(fields) { // only the plugin's name is missing, and the login goes on
				equal(t, c.next()[0], mysql.EOF_HEADER)
			} else {
				equal(t, c.errorNumber(), 1043)
			}
		}
	}
}

func TestTruncatedAttributesAreHarmless(t *testing.T) {
	c := start(t).greet(t)
	c.reply(loginResponse("root", mysql.CLIENT_CONNECT_ATTRS) + "\xfe\x01")
	equal(t, c.next()[0], mysql.OK_HEADER)
}

// FuzzLogin feeds a whole conversation to a new connection, whose only accounts have passwords.
func FuzzLogin(f *testing.F) {
	f.Add([]byte(frame(1, loginResponse("bob", mysql.CLIENT_CONNECT_ATTRS)+"\x04\x01a\x01b") +
		frame(3, strings.Repeat("x", 20))))
	f.Add([]byte(frame(1, loginResponse("nobody",
		mysql.CLIENT_CONNECT_WITH_DB|mysql.CLIENT_PLUGIN_AUTH_LENENC_CLIENT_DATA))))
	f.Add([]byte(frame(1, strings.Replace(loginResponse("nobody", 0), "y\x00\x00", "y\x00\x01x", 1)) +
		frame(3, "\x02") + frame(5, "x")))
	f.Add([]byte(frame(1, loginResponse("", mysql.CLIENT_SSL)[:fixedResponseSize]) + "\x16\x03\x01\x00\x00"))
	engine := &fakeEngine{}
	engine.accounts.Store("bob", Credential{Plugin: PluginNative, Hash: nativeHash("secret")})
	server := NewServer(Config{Handler: engine, TLS: testTLS(f)})
	f.Fuzz(func(t *testing.T, input []byte) {
		pipe, _ := net.Pipe()
		c := newConn(server, &scriptedSocket{Conn: pipe, input: bytes.NewReader(input)})
		defer c.disconnect()
		if c.login() == nil || c.session != nil {
			t.Error("logged in without the password")
		}
	})
}

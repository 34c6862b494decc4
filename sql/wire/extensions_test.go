package wire

import (
	"bufio"
	"bytes"
	"strings"
	"testing"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/percolite/percolite/txn/budget"
)

// dialWith logs in with more capabilities, and with bytes after the name of the plugin.
func (f *fixture) dialWith(t *testing.T, flags uint32, tail string) *rawClient {
	c := f.greet(t)
	c.reply(loginResponse("root", flags) + tail)
	equal(t, c.next()[0], mysql.OK_HEADER)
	return c
}

func TestRowsEndWithOKIfEOFIsDeprecated(t *testing.T) {
	c := start(t).dialWith(t, mysql.CLIENT_DEPRECATE_EOF, "")
	c.command(mysql.COM_QUERY, "echo a")
	equal(t, c.next(), "\x01")
	c.next() // the definition
	equal(t, c.next(), "\x01a")
	equal(t, c.next(), "\xfe\x00\x00\x02\x00\x00\x00")
	c.command(mysql.COM_STMT_PREPARE, "echo ?")
	c.next()
	c.next() // the parameter, and nothing after it
	c.command(mysql.COM_STATISTICS, "")
	equal(t, c.next(), "Uptime: 1")
}

func TestOutParametersGoOnlyToClientsThatTakeThem(t *testing.T) {
	const flags = mysql.CLIENT_DEPRECATE_EOF | mysql.CLIENT_MULTI_RESULTS
	f := start(t)
	for _, takes := range []uint32{0, mysql.CLIENT_PS_MULTI_RESULTS} {
		c := f.dialWith(t, flags|takes, "")
		c.command(mysql.COM_STMT_PREPARE, "out")
		c.next()
		c.command(mysql.COM_STMT_EXECUTE, firstStatement+"\x00\x01\x00\x00\x00")
		if takes != 0 {
			equal(t, c.next(), "\x01")
			c.next() // the definition
			equal(t, c.next(), "\x00\x00\x07\x00\x00\x00\x00\x00\x00\x00")
			equal(t, c.next(), "\xfe\x00\x00\x0a\x10\x00\x00") // more results, and these were parameters
		}
		equal(t, c.next(), "\x00\x00\x00\x02\x00\x00\x00")
	}
}

func TestChangesFollowTheOK(t *testing.T) {
	f := start(t)
	for flags, want := range map[uint32]string{
		0:                          "\x00\x00\x00\x02\x00\x00\x00",
		mysql.CLIENT_SESSION_TRACK: "\x00\x00\x00\x02\x40\x00\x00\x00\x16\x00\x0f\x0aautocommit\x03OFF\x01\x03\x02db",
	} {
		c := f.dialWith(t, flags, "")
		c.command(mysql.COM_QUERY, "track db")
		equal(t, c.next(), want)
	}
}

func TestAttributesReachTheSession(t *testing.T) {
	c := start(t).dialWith(t, mysql.CLIENT_QUERY_ATTRIBUTES|mysql.CLIENT_CONNECT_ATTRS, "\x06\x02os\x02go")
	message := func() string { return c.next()[8:] }
	c.command(mysql.COM_QUERY, "\x02\x01\x02\x01\xfe\x00\x01a\xfe\x00\x01b\x02hiattributes")
	equal(t, message(), "[{os go} {a hi} {b NULL}] []")
	c.command(mysql.COM_QUERY, "\x00\x01attributes")
	equal(t, message(), "[{os go}] []")
	c.command(mysql.COM_QUERY, "\x02\x01\x00\x01\xfe\x00")
	equal(t, c.errorNumber(), 1835)

	c.command(mysql.COM_STMT_PREPARE, "attributes ?")
	c.untilEOF()
	for _, types := range []string{"\x01\x01\x00\x00\x01\x00\x01n", "\x00"} {
		c.command(mysql.COM_STMT_EXECUTE, firstStatement+"\x08\x01\x00\x00\x00\x02\x00"+types+"\x05\x07")
		equal(t, message(), "[{os go} {n 7}] [5]")
	}
}

var codecFlags = map[*codec]uint32{zlibCodec: mysql.CLIENT_COMPRESS, zstdCodec: mysql.CLIENT_ZSTD_COMPRESSION_ALGORITHM}

func TestCompressedPacketsComeBack(t *testing.T) {
	f := start(t)
	db := f.open(t, "root", "?compress=true&maxAllowedPacket=30000000")
	for _, size := range []int{1, 100, 100_000, maxFrame + 100} {
		text := strings.Repeat("z", size)
		equal(t, answer(db, "echo "+text), text)
	}
	for with, flag := range codecFlags {
		c := f.dialWith(t, flag, "\x03")
		c.compress(with, budget.Account{})
		c.command(mysql.COM_QUERY, "rows 2000")
		c.untilEOF()
		rows, _ := c.untilEOF()
		equal(t, len(rows), 2000)
	}
}

func TestEnvelopeCannotExpandBeyondItsLength(t *testing.T) {
	f := start(t)
	for with, flag := range codecFlags {
		c := f.dialWith(t, flag, "\x03")
		envelope := with.pack(make([]byte, envelopeHeaderSize), []byte(frame(0, "\x03echo "+strings.Repeat("z", 1<<20))))
		putLength(envelope, len(envelope)-envelopeHeaderSize)
		putLength(envelope[headerSize:], 100)
		c.writeRaw(string(envelope))
		c.compress(with, budget.Account{})
		equal(t, c.errorNumber(), 1157)
	}
}

// FuzzEnvelope reads any bytes as envelopes. What is read must also survive being packed.
func FuzzEnvelope(f *testing.F) {
	f.Add([]byte("\x03\x00\x00\x00\x00\x00\x00abc"), true)
	f.Add(packZstd([]byte("\x11\x00\x00\x00\x04\x00\x00"), []byte("abcd")), false)
	f.Fuzz(func(t *testing.T, input []byte, isZlib bool) {
		with := map[bool]*codec{true: zlibCodec, false: zstdCodec}[isZlib]
		c := compressor{codec: with, in: bufio.NewReader(bytes.NewReader(input)), progress: new(progress)}
		if c.readEnvelope() == nil && len(c.unread) > 0 {
			again := make([]byte, len(c.unread))
			equal(t, with.unpack(again, with.pack(nil, c.unread)) && bytes.Equal(again, c.unread), true)
		}
	})
}

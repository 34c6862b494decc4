package wire

import (
	"encoding/binary"
	"errors"
	"io"
	"math"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// maxMessageBytes is the room that MySQL's client library has for an error's message.
const maxMessageBytes = 511

func (c *conn) status() (flags uint16) {
	if c.state.InTransaction {
		flags |= mysql.SERVER_STATUS_IN_TRANS
		if c.state.ReadOnlyTransaction {
			flags |= mysql.SERVER_STATUS_IN_TRANS_READONLY
		}
	}
	if c.state.Autocommit {
		flags |= mysql.SERVER_STATUS_AUTOCOMMIT
	}
	if c.state.NoBackslashEscapes {
		flags |= mysql.SERVER_STATUS_NO_BACKSLASH_ESCAPED
	}
	return flags
}

func (c *conn) warnings() uint16 { return uint16(min(c.state.Warnings, math.MaxUint16)) }

func (c *conn) sendOK(result value.Result, status uint16) { c.sendEnd(mysql.OK_HEADER, result, status) }

// sendEnd sends an OK packet, whose header is that of an EOF if it ends rows.
func (c *conn) sendEnd(header byte, result value.Result, status uint16) {
	var changes []Change
	if c.has(mysql.CLIENT_SESSION_TRACK) {
		changes = c.session.TakeChanges()
	}
	if len(changes) > 0 {
		status |= mysql.SERVER_SESSION_STATE_CHANGED
	}
	packet := append(c.begin(), header)
	packet = mysql.AppendLengthEncodedInteger(packet, result.AffectedRows)
	packet = mysql.AppendLengthEncodedInteger(packet, result.InsertID)
	packet = binary.LittleEndian.AppendUint16(packet, c.status()|status)
	packet = binary.LittleEndian.AppendUint16(packet, c.warnings())
	if result.Info != "" || len(changes) > 0 {
		packet = appendCounted(packet, result.Info)
	}
	if len(changes) > 0 {
		packet = appendCounted(packet, string(encodeChanges(changes)))
	}
	c.end(packet)
}

// endDefinitions follows the definitions of columns or parameters, for a client that does not count them.
func (c *conn) endDefinitions(status uint16) {
	if !c.has(mysql.CLIENT_DEPRECATE_EOF) {
		c.sendEOF(status)
	}
}

// sendEOF ends a list of rows.
func (c *conn) sendEOF(status uint16) {
	if c.has(mysql.CLIENT_DEPRECATE_EOF) {
		c.sendEnd(mysql.EOF_HEADER, value.Result{}, status)
		return
	}
	packet := binary.LittleEndian.AppendUint16(append(c.begin(), mysql.EOF_HEADER), c.warnings())
	c.end(binary.LittleEndian.AppendUint16(packet, c.status()|status))
}

func (c *conn) sendError(err error) {
	e := sqlerr.From(err)
	message := e.Message
	if len(message) > maxMessageBytes {
		message = strings.ToValidUTF8(message[:maxMessageBytes], "")
	}
	packet := binary.LittleEndian.AppendUint16(append(c.begin(), mysql.ERR_HEADER), e.Code)
	packet = append(append(packet, '#'), e.State...)
	c.end(append(packet, encodeName(message, c.state.Results)...))
}

// acknowledge answers a command that has no result, and no warnings of its own.
func (c *conn) acknowledge(err error) {
	c.refreshState()
	c.state.Warnings = 0
	if err != nil {
		c.sendError(err)
	} else {
		c.sendOK(value.Result{}, 0)
	}
}

func appendCounted(packet []byte, text string) []byte {
	return append(mysql.AppendLengthEncodedInteger(packet, uint64(len(text))), text...)
}

// An output is the [Output] of the running statement.
type output struct {
	conn   *conn
	binary bool
	start  bookmark
	// status has the flags of each result set that is not the statement's last answer.
	status uint16
	// layout is set once the statement has begun a result set.
	layout *layout
	// cursor, if set, receives the rows in place of the client.
	cursor *cursor
	file   *localFile
}

func (c *conn) startOutput(binary bool) *output {
	c.state.Warnings = 0
	c.output = output{conn: c, binary: binary, start: c.bookmark()}
	return &c.output
}

// Columns may come again from a statement that is retried, if the client has seen nothing yet.
func (o *output) Columns(columns []value.ResultColumn) error {
	c := o.conn
	if len(columns) == 0 || o.layout != nil && (o.cursor != nil && o.cursor.size > 0 || !c.rewind(o.start)) {
		return errors.New("wire: a result set without columns, or begun twice")
	}
	o.layout = c.layouts.get(columns, c.state.Results)
	c.end(mysql.AppendLengthEncodedInteger(c.begin(), uint64(len(columns))))
	c.sendDefinitions(o.layout)
	if o.cursor == nil {
		c.endDefinitions(o.status)
	}
	return c.err
}

func (c *conn) sendDefinitions(l *layout) {
	for i := range l.fields {
		c.send(l.fields[i].definition)
	}
}

func (o *output) Row(row []value.Value) error {
	c := o.conn
	if o.layout == nil || len(row) != len(o.layout.fields) {
		return errors.New("wire: a row that does not match its columns")
	}
	if !o.binary {
		c.end(o.layout.appendTextRow(c.begin(), row))
		return c.err
	}
	if o.cursor != nil {
		return o.cursor.add(o.layout, row)
	}
	packet, err := o.layout.appendBinaryRow(c.begin(), row)
	if err != nil {
		return err
	}
	c.end(packet)
	return c.err
}

func (o *output) LocalFile(name string) (io.ReadCloser, error) {
	c := o.conn
	if !c.client.LocalFiles {
		return nil, sqlerr.LocalFilesOff.New()
	}
	c.end(append(append(c.begin(), mysql.LocalInFile_HEADER), name...))
	if err := c.flush(); err != nil {
		return nil, err
	}
	o.file = &localFile{stream: &c.stream, limit: max(c.state.MaxAllowedPacket, maxFrame)}
	return o.file, nil
}

// finish ends the statement's response. If the statement failed, rows that the
// client has not seen are taken back, so that the error reaches it directly.
func (o *output) finish(result value.Result, err error, status uint16) {
	c := o.conn
	if o.file != nil {
		_ = o.file.Close() // a failure stays in c.err
	}
	c.refreshState()
	switch {
	case err != nil:
		c.rewind(o.start)
		c.sendError(err)
	case o.layout != nil:
		c.sendEOF(status)
	default:
		c.sendOK(result, status)
	}
}

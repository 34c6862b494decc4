package wire

import (
	"encoding/binary"
	"math"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// longDataPackets is the most long data that a connection may hold, in units of max_allowed_packet.
const longDataPackets = 4

// A prepared is what the protocol keeps of a prepared statement.
type prepared struct {
	Statement
	id     uint32
	list   valueList
	params []value.Value
	// longData holds the parameters sent ahead of the next execution, and
	// longDataErr a failure that only the execution can report.
	longData    map[int][]byte
	longDataErr error
	cursor      *cursor
}

func (c *conn) prepare(sql string) {
	statement, err := c.session.Prepare(sql)
	c.refreshState()
	if err != nil {
		c.sendError(err)
		return
	}
	params, columns := len(statement.Params()), statement.Columns()
	if err := checkCounts(params, len(columns)); err != nil {
		statement.Close()
		c.sendError(err)
		return
	}
	packet := binary.LittleEndian.AppendUint32(append(c.begin(), mysql.OK_HEADER), c.remember(statement))
	packet = binary.LittleEndian.AppendUint16(packet, uint16(len(columns)))
	packet = binary.LittleEndian.AppendUint16(packet, uint16(params))
	c.end(binary.LittleEndian.AppendUint16(append(packet, 0), c.warnings()))
	if params > 0 {
		for _, t := range statement.Params() {
			c.end(appendDefinition(c.begin(), &value.ResultColumn{Name: "?", Type: t}, c.state.Results))
		}
		c.endDefinitions(0)
	}
	if len(columns) > 0 {
		c.sendDefinitions(c.layouts.get(columns, c.state.Results))
		c.endDefinitions(0)
	}
}

func checkCounts(params, columns int) error {
	switch {
	case params > math.MaxUint16:
		return sqlerr.TooManyParameters.New()
	case columns > math.MaxUint16:
		return sqlerr.TooManyColumns.New()
	}
	return nil
}

func (c *conn) remember(statement Statement) (id uint32) {
	if c.statements == nil {
		c.statements = map[uint32]*prepared{}
	}
	for c.lastStatement++; c.lastStatement == 0 || c.statements[c.lastStatement] != nil; {
		c.lastStatement++
	}
	id = c.lastStatement
	c.statements[id] = &prepared{Statement: statement, id: id}
	return id
}

// statement reads the id with which a command on a prepared statement starts.
func (c *conn) statement(d *decoder, command string) (*prepared, error) {
	id := uint32(d.fixed(4))
	if d.short {
		return nil, errMalformedPacket.New()
	}
	if p := c.statements[id]; p != nil {
		return p, nil
	}
	return nil, errUnknownStatement.New(id, command)
}

func (c *conn) execute(d *decoder) {
	p, err := c.statement(d, "mysqld_stmt_execute")
	if err != nil {
		c.sendError(err)
		return
	}
	flags := byte(d.fixed(1))
	wantsCursor := flags&mysql.CURSOR_TYPE_READ_ONLY != 0
	d.fixed(4) // the number of iterations, which is always 1
	c.client.Link.QueryAttributes, err = p.decodeParams(d, flags, c.has(mysql.CLIENT_QUERY_ATTRIBUTES))
	defer c.returnLongDataMemory() // the parameters hold it until then
	c.dropData(p)
	defer clear(p.params)
	if err != nil {
		c.sendError(err)
		return
	}
	out := c.startOutput(true)
	if wantsCursor {
		p.cursor = &cursor{dir: c.server.config.TempDir, memory: &c.cursors}
		out.cursor = p.cursor
	}
	result, err := p.Execute(p.params, out)
	var status uint16
	if wantsCursor && err == nil && out.layout != nil {
		status, err = mysql.SERVER_STATUS_CURSOR_EXISTS, p.cursor.open()
	}
	if status == 0 || err != nil {
		p.closeCursor()
	}
	out.finish(result, err, status)
}

func (c *conn) fetch(d *decoder) {
	p, err := c.statement(d, "mysqld_stmt_fetch")
	if err == nil && p.cursor == nil {
		err = errNoCursor.New(p.id)
	}
	if err != nil {
		c.sendError(err)
		return
	}
	// As in MySQL, the cursor ends with the first fetch that it cannot fill.
	for wanted := d.fixed(4); wanted > 0 && c.err == nil; wanted-- {
		if p.cursor.rows == 0 {
			p.closeCursor()
			c.sendEOF(mysql.SERVER_STATUS_LAST_ROW_SEND)
			return
		}
		packet, err := p.cursor.appendNext(c.begin())
		if err != nil {
			p.closeCursor()
			c.sendError(err)
			return
		}
		c.end(packet)
	}
	c.sendEOF(mysql.SERVER_STATUS_CURSOR_EXISTS)
}

// receiveLongData has no answer, not even for a failure.
func (c *conn) receiveLongData(d *decoder) {
	p, err := c.statement(d, "mysqld_stmt_send_long_data")
	if err != nil {
		return
	}
	index, limit := int(d.fixed(2)), c.state.MaxAllowedPacket
	switch {
	case d.short || index >= len(p.Params()):
		p.longDataErr = sqlerr.WrongArguments.New("mysqld_stmt_send_long_data")
	case len(p.longData[index])+len(d.rest) > limit || (c.longData+len(d.rest))/longDataPackets > limit:
		p.longDataErr = errLongDataTooLarge.New()
	case !c.longDataMemory.Covers(int64(c.longData + len(d.rest))):
		p.longDataErr = errNoMemory.New()
	default:
		if p.longData == nil {
			p.longData = map[int][]byte{}
		}
		p.longData[index] = append(p.longData[index], d.rest...)
		c.longData += len(d.rest)
	}
}

func (c *conn) resetStatement(d *decoder) error {
	p, err := c.statement(d, "mysqld_stmt_reset")
	if err == nil {
		c.release(p)
	}
	return err
}

// closeStatement has no answer.
func (c *conn) closeStatement(d *decoder) {
	if p, err := c.statement(d, "mysqld_stmt_close"); err == nil {
		c.release(p)
		delete(c.statements, p.id)
		p.Close()
	}
}

// forgetStatements leaves it to the session, which is about to be reset or closed, to close them.
func (c *conn) forgetStatements() {
	for _, p := range c.statements {
		c.release(p)
	}
	c.statements = nil
}

// release frees a statement's long data and its cursor.
func (c *conn) release(p *prepared) {
	c.dropData(p)
	c.returnLongDataMemory()
}

func (c *conn) returnLongDataMemory() { c.longDataMemory.Shrink(int64(c.longData)) }

func (c *conn) dropData(p *prepared) {
	for _, data := range p.longData {
		c.longData -= len(data)
	}
	p.longData, p.longDataErr = nil, nil
	p.closeCursor()
}

func (p *prepared) closeCursor() {
	if p.cursor != nil {
		p.cursor.close()
		p.cursor = nil
	}
}

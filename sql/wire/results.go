package wire

import (
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/percolite/percolite/sql/value"
)

// Results is the part of an [Output] by which CALL sends any number of result sets before its own outcome.
type Results interface {
	// BeginResults must come first. It reports false if the client can take no result set from a procedure.
	BeginResults() bool
	// EndResult ends the result set that has begun, if one has.
	EndResult() error
	// OutParameters sends the values of a prepared statement's OUT parameters, whose positions among all are given.
	OutParameters(positions []int, columns []value.ResultColumn, row []value.Value) error
}

// BeginResults drops any cursor that the client asked for, since that can hold only one result set.
func (o *output) BeginResults() bool {
	o.cursor, o.status = nil, mysql.SERVER_MORE_RESULTS_EXISTS
	return o.conn.has(mysql.CLIENT_MULTI_RESULTS | mysql.CLIENT_MULTI_STATEMENTS)
}

// EndResult sends the rows at once, since the procedure may go on for long.
func (o *output) EndResult() error {
	c := o.conn
	if o.layout == nil {
		return nil
	}
	c.refreshState()
	c.sendEOF(o.status)
	err := c.flush()
	o.layout, o.start = nil, c.bookmark()
	return err
}

func (o *output) OutParameters(_ []int, columns []value.ResultColumn, row []value.Value) error {
	if !o.conn.has(mysql.CLIENT_PS_MULTI_RESULTS) {
		return nil
	}
	o.status |= mysql.SERVER_PS_OUT_PARAMS
	if err := o.Columns(columns); err != nil {
		return err
	}
	if err := o.Row(row); err != nil {
		return err
	}
	return o.EndResult()
}

package sqlrun

import (
	"context"
	"crypto/rand"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
)

// maxRows bounds the memory that a runaway result can take.
const maxRows = 1 << 20

// A session is one connection, working in a database of its own.
//
// It uses the driver without database/sql, which would silently reconnect and
// retry. The time limit is a deadline on the socket, so it covers every kind
// of stall. After an error for which errorNumber is 0 the session is unusable.
type session struct {
	conn     driver.Conn
	socket   net.Conn
	timeout  time.Duration
	database string
}

// A result is a result set or, without columns, the outcome of a change.
type result struct {
	names, types       []string
	rows               [][]driver.Value
	affected, insertID int64
	// earlier are the result sets that a CALL sent first.
	earlier []result
}

// open connects, creates a fresh database and runs the setup statements in it.
func open(opt *options, setup ...string) (*session, error) {
	s := &session{timeout: opt.timeout, database: "sqlcheck_" + strings.ToLower(rand.Text()[:10])}
	if err := s.connect(opt.port); err != nil {
		return nil, fmt.Errorf("connecting: %w", err)
	}
	// The character set is named because some builds of MySQL 8.4 default to utf8mb3.
	create := "CREATE DATABASE " + s.database + " CHARACTER SET utf8mb4"
	for _, sql := range append([]string{create, "USE " + s.database}, setup...) {
		if _, err := s.exec(sql, false); err != nil {
			s.close()
			return nil, fmt.Errorf("%s: %w", sql, err)
		}
	}
	return s, nil
}

func (s *session) connect(port int) (err error) {
	defer s.explain(time.Now(), &err)
	cfg := mysql.NewConfig()
	cfg.User, cfg.Net, cfg.Addr = "root", "tcp", fmt.Sprintf("127.0.0.1:%d", port)
	cfg.Collation = "utf8mb4_0900_ai_ci"
	cfg.Logger = &mysql.NopLogger{}
	cfg.DialFunc = func(_ context.Context, network, addr string) (_ net.Conn, err error) {
		if s.socket, err = net.DialTimeout(network, addr, s.timeout); err != nil {
			return nil, err
		}
		s.startClock()
		return s.socket, nil
	}
	connector, err := mysql.NewConnector(cfg)
	if err != nil {
		return err
	}
	s.conn, err = connector.Connect(context.Background())
	return err
}

// close drops the database if the server still listens.
func (s *session) close() {
	_, _ = s.exec("DROP DATABASE "+s.database, false)
	_ = s.conn.Close()
}

// exec runs a statement that returns no rows.
func (s *session) exec(sql string, prepared bool) (res result, err error) {
	defer s.explain(s.startClock(), &err)
	var r driver.Result
	if prepared {
		var stmt driver.Stmt
		if stmt, err = s.conn.Prepare(sql); err != nil {
			return res, err
		}
		defer func() { _ = stmt.Close() }()
		r, err = stmt.(driver.StmtExecContext).ExecContext(context.Background(), nil)
	} else {
		r, err = s.conn.(driver.ExecerContext).ExecContext(context.Background(), sql, nil)
	}
	if err != nil {
		return res, err
	}
	res.affected, _ = r.RowsAffected() // this driver never fails here
	res.insertID, _ = r.LastInsertId()
	return res, nil
}

// query runs a statement and reads all its rows.
func (s *session) query(sql string, prepared bool) (res result, err error) {
	defer s.explain(s.startClock(), &err)
	var rows driver.Rows
	if prepared {
		var stmt driver.Stmt
		if stmt, err = s.conn.Prepare(sql); err != nil {
			return res, err
		}
		defer func() { _ = stmt.Close() }()
		rows, err = stmt.(driver.StmtQueryContext).QueryContext(context.Background(), nil)
	} else {
		rows, err = s.conn.(driver.QueryerContext).QueryContext(context.Background(), sql, nil)
	}
	if err != nil {
		return res, err
	}
	defer func() { _ = rows.Close() }()
	return readResults(rows.(driver.RowsNextResultSet))
}

// readResults returns the last result of a statement. It keeps the earlier ones even after an error.
func readResults(rows driver.RowsNextResultSet) (result, error) {
	var earlier []result
	for {
		res, err := readRows(rows)
		if err != nil || !rows.HasNextResultSet() {
			res.earlier = earlier
			return res, err
		}
		earlier = append(earlier, res)
		if err := rows.NextResultSet(); errors.Is(err, io.EOF) { // the driver skips the closing OK
			return result{earlier: earlier}, nil
		} else if err != nil {
			return result{earlier: earlier}, err
		}
	}
}

func readRows(rows driver.Rows) (result, error) {
	res := result{names: rows.Columns()}
	for i := range res.names {
		res.types = append(res.types, rows.(driver.RowsColumnTypeDatabaseTypeName).ColumnTypeDatabaseTypeName(i))
	}
	for len(res.names) > 0 {
		row := make([]driver.Value, len(res.names))
		if err := rows.Next(row); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return res, err
		}
		for i, v := range row {
			if b, ok := v.([]byte); ok {
				row[i] = string(b) // the driver reuses its buffer
			}
		}
		if res.rows = append(res.rows, row); len(res.rows) > maxRows {
			return res, fmt.Errorf("more than %d rows", maxRows)
		}
	}
	return res, nil
}

func (s *session) startClock() time.Time {
	now := time.Now()
	_ = s.socket.SetDeadline(now.Add(s.timeout)) // fails only on a closed socket, as will the statement
	return now
}

// explain, when deferred, turns the driver's panics on malformed packets into
// errors and tells a timeout from other ways of losing the connection.
func (s *session) explain(start time.Time, err *error) {
	if p := recover(); p != nil {
		*err = fmt.Errorf("malformed reply: %v", p)
	}
	if *err == nil || errorNumber(*err) != 0 {
		return
	}
	if time.Since(start) >= s.timeout {
		*err = fmt.Errorf("no answer within %v", s.timeout)
	}
	if s.socket != nil {
		_ = s.socket.Close()
	}
}

// errorNumber is the number of an error that the server sent, or else 0.
func errorNumber(err error) uint16 {
	if e, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return e.Number
	}
	return 0
}

package txnrun

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"regexp"
	"time"

	"github.com/go-sql-driver/mysql"
)

// hangLimit is the longest any statement may go unanswered.
const hangLimit = 40 * time.Second

// Server error numbers.
const (
	errDuplicate     = 1062
	errNoSuchIndex   = 1176
	errDeadlock      = 1213
	errHasChild      = 1451
	errNoParent      = 1452
	errWriteConflict = 9007
)

// setIsolation maps the short name of a level to the statement that selects it.
var setIsolation = map[string]string{
	"ru":           "SET SESSION TRANSACTION ISOLATION LEVEL READ UNCOMMITTED",
	"rc":           "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED",
	"rr":           "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ",
	"serializable": "SET SESSION TRANSACTION ISOLATION LEVEL SERIALIZABLE",
}

// A target says where to connect and what to run on each new connection.
type target struct {
	port     int
	database string
	init     []string // empty strings are skipped
}

func (t target) address() string { return fmt.Sprintf("127.0.0.1:%d", t.port) }

// A conn is exactly one connection: no pool, no retry, no reconnect.
// Only sever may be called while a statement is running.
type conn struct {
	driver driver.Conn
	socket net.Conn
}

func (t target) dial() (*conn, error) {
	c := new(conn)
	cfg := mysql.NewConfig()
	cfg.User, cfg.Net, cfg.Addr, cfg.DBName = "root", "tcp", t.address(), t.database
	cfg.ReadTimeout, cfg.WriteTimeout = hangLimit, hangLimit
	cfg.Logger = &mysql.NopLogger{}
	cfg.DialFunc = func(_ context.Context, network, address string) (_ net.Conn, err error) {
		c.socket, err = net.DialTimeout(network, address, hangLimit)
		return c.socket, err
	}
	connector, err := mysql.NewConnector(cfg)
	if err != nil {
		return nil, err
	}
	if c.driver, err = connector.Connect(context.Background()); err != nil {
		return nil, fmt.Errorf("connect: %w", err)
	}
	if err := c.runAll(t.init...); err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

// runAll runs the statements on a connection of their own.
func (t target) runAll(statements ...string) error {
	c, err := t.dial()
	if err != nil {
		return err
	}
	defer c.close()
	return c.runAll(statements...)
}

// create points t at a new database, unique to this process and the label, and fills it.
func (t *target) create(label string, setup ...string) error {
	name := fmt.Sprintf("txncheck_%d_%s", os.Getpid(), label)
	if err := (target{port: t.port}).runAll("DROP DATABASE IF EXISTS "+name, "CREATE DATABASE "+name); err != nil {
		return err
	}
	t.database = name
	return target{port: t.port, database: name}.runAll(setup...)
}

// drop removes the database. It hangs, and so fails, if a closed connection left a lock behind.
func (t target) drop() error {
	return target{port: t.port}.runAll("DROP DATABASE " + t.database)
}

func (c *conn) close() { _ = c.driver.Close() }

// sever closes the socket without a goodbye, as a client that dies would.
func (c *conn) sever() { _ = c.socket.Close() }

// A result is the answer to one statement, with every value as text.
type result struct {
	isQuery            bool
	rows               [][]string
	affected, insertID int64
}

var returnsRows = regexp.MustCompile(`(?i)^[( ]*(SELECT|SHOW)\b`)

func (c *conn) run(sql string) (r result, err error) {
	start := time.Now()
	if returnsRows.MatchString(sql) {
		r, err = c.query(sql)
	} else {
		r, err = c.exec(sql)
	}
	if err != nil && time.Since(start) >= hangLimit {
		err = fmt.Errorf("no answer in %v", hangLimit)
	}
	if err != nil {
		err = fmt.Errorf("%.120s: %w", sql, err)
	}
	return r, err
}

func (c *conn) runAll(statements ...string) error {
	for _, sql := range statements {
		if sql == "" {
			continue
		}
		if _, err := c.run(sql); err != nil {
			return err
		}
	}
	return nil
}

func (c *conn) exec(sql string) (result, error) {
	r, err := c.driver.(driver.ExecerContext).ExecContext(context.Background(), sql, nil)
	if err != nil {
		return result{}, err
	}
	affected, _ := r.RowsAffected() // this driver returns no error from either
	insertID, _ := r.LastInsertId()
	return result{affected: affected, insertID: insertID}, nil
}

func (c *conn) query(sql string) (result, error) {
	rows, err := c.driver.(driver.QueryerContext).QueryContext(context.Background(), sql, nil)
	if err != nil {
		return result{}, err
	}
	defer func() { _ = rows.Close() }()
	r := result{isQuery: true}
	values := make([]driver.Value, len(rows.Columns()))
	for {
		if err := rows.Next(values); errors.Is(err, io.EOF) {
			return r, nil
		} else if err != nil {
			return result{}, err
		}
		row := make([]string, len(values))
		for i, value := range values {
			switch value := value.(type) {
			case nil:
				row[i] = "NULL"
			case []byte:
				row[i] = string(value)
			default:
				row[i] = fmt.Sprint(value)
			}
		}
		r.rows = append(r.rows, row)
	}
}

// errorNumber returns the server's number for err, or 0 if the server did not send it.
func errorNumber(err error) int {
	if e, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return int(e.Number)
	}
	return 0
}

package executor_test

import (
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"

	"github.com/percolite/percolite"
)

// A server runs in memory, on loopback, until its test ends.
type server struct {
	*percolite.Server
	root *client
}

func startServer(t testing.TB, config percolite.Config) *server {
	t.Helper()
	config.Addr = "127.0.0.1:0"
	started, err := percolite.Start(config)
	check(t, err)
	t.Cleanup(func() { check(t, started.Close()) })
	s := &server{Server: started}
	s.root = s.connect(t, "root", "test?multiStatements=true")
	return s
}

// A client is one connection through go-sql-driver.
type client struct {
	t testing.TB
	*sql.Conn
	pool *sql.DB
}

// dial logs in as "user" or "user:password". The path is what follows the slash in a DSN.
func (s *server) dial(t testing.TB, account, path string) (*client, error) {
	pool, err := sql.Open("mysql", account+"@tcp("+s.Addr()+")/"+path)
	check(t, err)
	conn, err := pool.Conn(t.Context())
	if err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	return &client{t, conn, pool}, nil
}

func (s *server) connect(t testing.TB, account, path string) *client {
	t.Helper()
	c, err := s.dial(t, account, path)
	check(t, err)
	t.Cleanup(c.close)
	return c
}

func (c *client) close() {
	_ = c.Close()
	_ = c.pool.Close()
}

func (c *client) run(statements ...string) {
	c.t.Helper()
	for _, statement := range statements {
		if _, err := c.ExecContext(c.t.Context(), statement); err != nil {
			c.t.Fatalf("%.200s: %v", statement, err)
		}
	}
}

// ask returns a result as "a,b;c,d", or "error N".
func (c *client) ask(query string, args ...any) string {
	return render(c.QueryContext(c.t.Context(), query, args...))
}

func (c *client) expect(query, want string, args ...any) {
	c.t.Helper()
	if got := c.ask(query, args...); got != want {
		c.t.Errorf("%.200s\n got %.500s\nwant %.500s", query, got, want)
	}
}

func render(rows *sql.Rows, err error) string {
	if err != nil {
		return describe(err)
	}
	defer func() { _ = rows.Close() }()
	columns, _ := rows.Columns()
	var lines []string
	for rows.Next() {
		cells, texts := make([]any, len(columns)), make([]string, len(columns))
		for i := range cells {
			cells[i] = new(sql.NullString)
		}
		if err := rows.Scan(cells...); err != nil {
			return describe(err)
		}
		for i, cell := range cells {
			texts[i] = cell.(*sql.NullString).String
			if !cell.(*sql.NullString).Valid {
				texts[i] = "NULL"
			}
		}
		lines = append(lines, strings.Join(texts, ","))
	}
	if err := rows.Err(); err != nil {
		return describe(err)
	}
	return strings.Join(lines, ";")
}

func describe(err error) string {
	if numbered, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return fmt.Sprint("error ", numbered.Number)
	}
	return fmt.Sprint("error: ", err)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

package program_test

import (
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"

	"github.com/percolite/percolite"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// start runs a server until the test ends. With no directory it is in memory.
func start(t testing.TB, dir string) *percolite.Server {
	t.Helper()
	s, err := percolite.Start(percolite.Config{Addr: "127.0.0.1:0", Dir: dir})
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

// A client is one connection, which may send several statements at once.
type client struct {
	t testing.TB
	*sql.Conn
}

func connect(t testing.TB, s *percolite.Server, user string) client {
	t.Helper()
	pool, err := sql.Open("mysql", user+"@tcp("+s.Addr()+")/test?multiStatements=true")
	check(t, err)
	return take(t, pool)
}

func take(t testing.TB, pool *sql.DB) client {
	t.Helper()
	conn, err := pool.Conn(t.Context())
	check(t, err)
	t.Cleanup(func() { _, _ = conn.Close(), pool.Close() })
	return client{t, conn}
}

func (c client) run(statements string) {
	c.t.Helper()
	if _, err := c.ExecContext(c.t.Context(), statements); err != nil {
		c.t.Fatalf("%.200s: %v", statements, err)
	}
}

// ask returns the rows of all the result sets as "a,b;c,d", or "error N".
func (c client) ask(query string, args ...any) string {
	lines, err := c.rowsOf(query, args)
	if numbered, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return fmt.Sprint("error ", numbered.Number)
	} else if err != nil {
		return err.Error()
	}
	return strings.Join(lines, ";")
}

func (c client) rowsOf(query string, args []any) (lines []string, _ error) {
	rows, err := c.QueryContext(c.t.Context(), query, args...)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	for more := true; more; more = rows.NextResultSet() {
		columns, _ := rows.Columns()
		for rows.Next() {
			cells, texts := make([]any, len(columns)), make([]string, len(columns))
			for i := range cells {
				cells[i] = &texts[i]
			}
			if err := rows.Scan(cells...); err != nil {
				return nil, err
			}
			lines = append(lines, strings.Join(texts, ","))
		}
	}
	return lines, rows.Err()
}

func (c client) expect(query, want string, args ...any) {
	c.t.Helper()
	if got := c.ask(query, args...); got != want {
		c.t.Errorf("%.200s\n got %.500s\nwant %.500s", query, got, want)
	}
}

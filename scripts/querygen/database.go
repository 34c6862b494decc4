package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/percolite/percolite/scripts/literals"
	"github.com/percolite/percolite/scripts/typeclass"
)

// A database is a connection that works in a database of its own, which it drops when it is closed.
type database struct {
	pool *sql.DB
	conn *sql.Conn
	name string
}

func openDatabase(ctx context.Context, port, name string, setup []string) (*database, error) {
	cfg := mysql.NewConfig()
	cfg.User, cfg.Net, cfg.Addr = "root", "tcp", "127.0.0.1:"+port
	cfg.Collation, cfg.ReadTimeout = "utf8mb4_0900_ai_ci", time.Minute
	connector, err := mysql.NewConnector(cfg)
	if err != nil {
		return nil, err
	}
	d := &database{pool: sql.OpenDB(connector), name: name}
	if d.conn, err = d.pool.Conn(ctx); err != nil {
		return nil, errors.Join(err, d.pool.Close())
	}
	prelude := []string{"CREATE DATABASE " + name + " CHARACTER SET utf8mb4", "USE " + name}
	if err := d.exec(ctx, append(prelude, setup...)...); err != nil {
		return nil, errors.Join(err, d.close(ctx))
	}
	return d, nil
}

func (d *database) exec(ctx context.Context, statements ...string) error {
	for _, statement := range statements {
		if _, err := d.conn.ExecContext(ctx, statement); err != nil {
			return fmt.Errorf("%s: %w", statement, err)
		}
	}
	return nil
}

func (d *database) close(ctx context.Context) error {
	return errors.Join(d.exec(ctx, "ROLLBACK", "DROP DATABASE "+d.name), d.conn.Close(), d.pool.Close())
}

// An answer is the classes of a result's columns and its rows, or an error's number.
type answer struct {
	classes []string
	rows    []string
	refusal *mysql.MySQLError
}

func (a answer) equal(b answer) bool {
	if a.refusal != nil || b.refusal != nil {
		return a.refusal != nil && b.refusal != nil && a.refusal.Number == b.refusal.Number
	}
	return slices.Equal(a.classes, b.classes) && slices.Equal(a.rows, b.rows)
}

var padding = regexp.MustCompile(`\.0+\b|(\.\d*[1-9])0+\b`)

// unpadded drops the zeros that end a fraction. A view gives each branch of a CASE the scale of its column.
func (a answer) unpadded(s statement) answer {
	a.rows = slices.Clone(a.rows)
	for i, row := range a.rows {
		a.rows[i] = padding.ReplaceAllString(row, "$1")
	}
	if !s.ordered {
		slices.Sort(a.rows)
	}
	return a
}

func (a answer) failsWith(numbers ...uint16) bool {
	return a.refusal != nil && slices.Contains(numbers, a.refusal.Number)
}

// describe shows a from the first row in which it differs from other.
func (a answer) describe(other answer) string {
	if a.refusal != nil {
		return a.refusal.Error()
	}
	same := 0
	for same < min(len(a.rows), len(other.rows)) && a.rows[same] == other.rows[same] {
		same++
	}
	return fmt.Sprintf("%v, %d rows, from row %d: %.200s", a.classes, len(a.rows), same+1,
		strings.Join(a.rows[same:min(same+3, len(a.rows))], "; "))
}

// A manner is how a query reaches the server.
type manner int

const (
	asText manner = iota
	prepared
	// primed is as text, once the plan for its shape has been made from other literals.
	primed
	asView
)

// ask returns an error only if the server gave no answer.
func (d *database) ask(ctx context.Context, s statement, m manner) (answer, error) {
	a, err := d.send(ctx, s, m)
	if refusal, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return answer{refusal: refusal}, nil
	}
	if err != nil {
		return a, fmt.Errorf("%s: %w", s.text(), err)
	}
	if !s.ordered {
		slices.Sort(a.rows)
	}
	return a, nil
}

func (d *database) send(ctx context.Context, s statement, m manner) (answer, error) {
	text, args := s.text(), []any(nil)
	switch m {
	case prepared:
		// The driver prepares a statement that has arguments.
		text, args = s.prepared()
	case primed:
		for _, primer := range literals.Primers(text) {
			_ = d.exec(ctx, primer) // it may be refused, and a lost server shows below
		}
	case asView:
		if err := d.exec(ctx, "CREATE OR REPLACE VIEW v AS "+text); err != nil {
			return answer{}, err
		}
		text = "SELECT * FROM v"
	}
	return d.read(ctx, text, args, s.folded)
}

func (d *database) read(ctx context.Context, text string, args []any, folded bool) (a answer, err error) {
	rows, err := d.conn.QueryContext(ctx, text, args...)
	if err != nil {
		return a, err
	}
	defer func() { err = errors.Join(err, rows.Err(), rows.Close()) }()
	types, err := rows.ColumnTypes()
	cells, targets := make([]sql.NullString, len(types)), make([]any, len(types))
	for i, t := range types {
		a.classes, targets[i] = append(a.classes, classOf(t.DatabaseTypeName())), &cells[i]
	}
	for err == nil && rows.Next() {
		err = rows.Scan(targets...)
		row := make([]string, len(cells))
		for i, cell := range cells {
			row[i] = render(cell, types[i].DatabaseTypeName(), folded)
		}
		a.rows = append(a.rows, strings.Join(row, " | "))
	}
	return a, err
}

// classOf counts a YEAR or a BIT as an unsigned integer, which MySQL makes of them in some plans and not in others.
func classOf(name string) string {
	if name == "YEAR" || name == "BIT" {
		return "uint"
	}
	return typeclass.Of(name)
}

func render(cell sql.NullString, typeName string, folded bool) string {
	switch class := classOf(typeName); {
	case !cell.Valid:
		return "NULL"
	case typeName == "BIT":
		return new(big.Int).SetBytes([]byte(cell.String)).String()
	case cell.String == "-0" && (class == "double" || class == "float"):
		return "0" // it equals 0, so either may stand for both
	case class == "text" && folded:
		return strconv.Quote(strings.ReplaceAll(strings.ToLower(strings.TrimRight(cell.String, " ")), "é", "e"))
	case class == "text", class == "bytes":
		return strconv.Quote(cell.String)
	}
	return cell.String
}

package txnrun

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// A client runs SQL over tables of integers. Its first error sticks: later
// statements do nothing and return zero values, so a caller checks err once.
type client struct {
	*conn
	*rand.Rand
	err error
}

func newClient(db target, seed, stream uint64) (*client, error) {
	c, err := db.dial()
	return &client{conn: c, Rand: rand.New(rand.NewPCG(seed, stream))}, err
}

func (c *client) do(format string, args ...any) (r result) {
	if c.err == nil {
		r, c.err = c.run(fmt.Sprintf(format, args...))
	}
	return r
}

// require records a broken rule, unless an earlier error has made it moot.
func (c *client) require(ok bool, format string, args ...any) {
	if !ok && c.err == nil {
		c.err = fmt.Errorf(format, args...)
	}
}

// change runs a statement that must affect exactly one row.
func (c *client) change(format string, args ...any) result {
	sql := fmt.Sprintf(format, args...)
	r := c.do("%s", sql)
	c.require(r.affected == 1, "%s: affected %d rows, want 1", sql, r.affected)
	return r
}

func (c *client) rows(format string, args ...any) (rows [][]int) {
	for _, texts := range c.do(format, args...).rows {
		row := make([]int, len(texts))
		for i, text := range texts {
			n, err := strconv.Atoi(text)
			c.require(err == nil, "%s: %q is not an integer", fmt.Sprintf(format, args...), text)
			row[i] = n
		}
		rows = append(rows, row)
	}
	return rows
}

// value runs a query that must return exactly one row.
func (c *client) value(format string, args ...any) int {
	rows := c.rows(format, args...)
	if len(rows) != 1 {
		c.require(false, "%s: got %d rows, want 1", fmt.Sprintf(format, args...), len(rows))
		return 0
	}
	return rows[0][0]
}

// scan returns id and column of every row, in id order, read through the primary key.
func (c *client) scan(table, column string) [][]int {
	return c.rows("SELECT id, %s FROM %s FORCE INDEX (PRIMARY) ORDER BY id", column, table)
}

// scanBoth is scan, and requires the same rows from the index by_<column>.
func (c *client) scanBoth(table, column string) [][]int {
	byKey := c.scan(table, column)
	byIndex := c.rows("SELECT id, %[1]s FROM %[2]s FORCE INDEX (by_%[1]s) WHERE %[1]s > -2000000000", column, table)
	slices.SortFunc(byIndex, slices.Compare)
	c.requireSame("index by_"+column+" against table "+table, byIndex, byKey)
	return byKey
}

func (c *client) requireSame(what string, got, want [][]int) {
	i := 0
	for i < len(got) && i < len(want) && slices.Equal(got[i], want[i]) {
		i++
	}
	c.require(i == len(got) && i == len(want), "%s: got %d rows, want %d; they part at %v, want %v",
		what, len(got), len(want), got[i:min(i+3, len(got))], want[i:min(i+3, len(want))])
}

// forgive clears the error and rolls back if the server sent one of the numbers.
func (c *client) forgive(numbers ...int) bool {
	if !slices.Contains(numbers, errorNumber(c.err)) {
		return false
	}
	c.err = nil
	c.do("ROLLBACK")
	return true
}

// tuples spells out the VALUES list of n rows.
func tuples(n int, row func(i int) string) string {
	rows := make([]string, n)
	for i := range rows {
		rows[i] = "(" + row(i) + ")"
	}
	return strings.Join(rows, ",")
}

// pairs lays out a slice as rows of index and value.
func pairs(values []int) (rows [][]int) {
	for i, v := range values {
		rows = append(rows, []int{i, v})
	}
	return rows
}

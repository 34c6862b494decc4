package status

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// The page shows at most this many of the oldest transactions and waits.
const maxTransactions, maxWaits = 50, 40

// A reader runs queries until one fails.
type reader struct {
	ctx context.Context
	db  *sql.DB
	err error
}

// rows returns a result as text, with "" for NULL.
func (r *reader) rows(query string, args ...any) (all [][]string) {
	if r.err != nil {
		return nil
	}
	rows, err := r.db.QueryContext(r.ctx, query, args...)
	r.err = err
	if err != nil {
		return nil
	}
	names, err := rows.Columns()
	cells, targets := make([]sql.NullString, len(names)), make([]any, len(names))
	for i := range cells {
		targets[i] = &cells[i]
	}
	for err == nil && rows.Next() {
		err = rows.Scan(targets...)
		row := make([]string, len(cells))
		for i, cell := range cells {
			row[i] = cell.String
		}
		all = append(all, row)
	}
	r.err = errors.Join(err, rows.Err(), rows.Close())
	return all
}

func number(text string) float64 {
	v, _ := strconv.ParseFloat(text, 64) // NULL counts as zero
	return v
}

func (r *reader) connections() map[string]connection {
	connections := map[string]connection{}
	for _, row := range r.rows("SELECT id, user, LEFT(info, 500) FROM information_schema.processlist LIMIT 100000") {
		connections[row[0]] = connection{row[0], row[1], row[2]}
	}
	return connections
}

type transaction struct {
	connection
	Database, State, Age, Waited, Keys, Size string
}

func (r *reader) transactions(connections map[string]connection) (open []transaction) {
	for _, row := range r.rows(fmt.Sprint(`SELECT session_id, db, state,
		TIMESTAMPDIFF(MICROSECOND, start_time, NOW(6)), waiting_time, mem_buffer_keys, mem_buffer_bytes
		FROM information_schema.tidb_trx WHERE session_id <> CONNECTION_ID() ORDER BY id LIMIT `, maxTransactions)) {
		t := transaction{
			connection: connections[row[0]], Database: row[1], State: row[2],
			Age: formatSeconds(max(number(row[3]), 0) / 1e6), Keys: row[5], Size: formatBytes(number(row[6])),
		}
		t.ID = row[0]
		if row[4] != "" {
			t.Waited = formatSeconds(number(row[4]))
		}
		open = append(open, t)
	}
	return open
}

func (r *reader) waits() (waits []wait) {
	for _, row := range r.rows(fmt.Sprint(`SELECT session_id, holding_session_id, key_info
		FROM information_schema.data_lock_waits LIMIT `, maxWaits)) {
		waits = append(waits, wait{row[0], row[1], describeKey(row[2])})
	}
	return waits
}

// describeKey words the JSON of a KEY_INFO column.
func describeKey(info string) string {
	var key struct {
		Database string   `json:"db_name"`
		Table    string   `json:"table_name"`
		Index    string   `json:"index_name"`
		Values   []string `json:"index_values"`
		Handle   string   `json:"handle_value"`
		Lock     string   `json:"lock_name"`
		Range    bool     `json:"range"`
		RangeEnd []string `json:"range_end"`
	}
	if json.Unmarshal([]byte(info), &key) != nil || key.Table == "" {
		return cmp.Or(key.Lock, "a table since dropped")
	}
	place := key.Database + "." + key.Table
	if key.Handle == "" {
		place += " index " + key.Index
	}
	if key.Range {
		return place + " from " + describeBound(key.Values, "the start") + " to " + describeBound(key.RangeEnd, "the end")
	}
	return place + " " + describeBound(key.Values, "()")
}

func describeBound(values []string, open string) string {
	if len(values) == 0 {
		return open
	}
	return "(" + strings.Join(values, ", ") + ")"
}

// A deadlockStep is one wait of a cycle. First is set for the one that begins its deadlock.
type deadlockStep struct {
	Deadlock, At, Connection, Wants, Statement string
	First, Victim                              bool
}

func (r *reader) deadlocks() (steps []deadlockStep) {
	for _, row := range r.rows(`SELECT deadlock_id, DATE_FORMAT(occur_time, '%Y-%m-%d %T'), session_id, key_info,
		LEFT(current_sql_digest_text, 500),
		is_victim FROM information_schema.deadlocks ORDER BY deadlock_id DESC, is_victim DESC LIMIT 200`) {
		first := len(steps) == 0 || steps[len(steps)-1].Deadlock != row[0]
		steps = append(steps, deadlockStep{row[0], row[1], row[2], describeKey(row[3]), row[4], first, row[5] == "1"})
	}
	return steps
}

type collection struct{ SafePoint, LastRun, Holder, LifeTime, Interval string }

func (r *reader) collection() (c collection) {
	for _, row := range r.rows(`SELECT DATE_FORMAT(safe_point_time, '%Y-%m-%d %T'),
		DATE_FORMAT(last_run_time, '%Y-%m-%d %T'), holding_session_id,
		@@global.tidb_gc_life_time, @@global.tidb_gc_run_interval FROM information_schema.gc_status LIMIT 1`) {
		c = collection{row[0], row[1], row[2], row[3], row[4]}
	}
	return c
}

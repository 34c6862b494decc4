package status

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/percolite/percolite/sql/parse"
)

const maxDigests = 20

// A digest sums up the statements of one form.
type digest struct {
	Hash, Database, Text, Sample                              string
	Count, Total, Mean, P99, LockTime, Examined, Sent, Errors string
	Scans                                                     bool
}

// digestQuery leaves out the page's own queries, which set the zone and read the system tables, in no database.
const digestQuery = `SELECT digest, schema_name, digest_text, query_sample_text, count_star, sum_timer_wait,
	avg_timer_wait, quantile_99, sum_lock_time, sum_rows_examined / count_star, sum_rows_sent / count_star, sum_errors,
	sum_no_index_used > 0 FROM performance_schema.events_statements_summary_by_digest
	WHERE (schema_name IS NOT NULL OR IFNULL(digest_text, '') NOT RLIKE '_schema. [.] |^SET .time_zone. = [?]$') `

func (r *reader) digests(rest string, args ...any) (digests []digest) {
	seconds := func(picoseconds string) string { return formatSeconds(number(picoseconds) / 1e12) }
	for _, row := range r.rows(digestQuery+rest, args...) {
		digests = append(digests, digest{
			row[0], row[1], row[2], row[3], formatCount(number(row[4])), seconds(row[5]), seconds(row[6]), seconds(row[7]),
			seconds(row[8]), formatCount(number(row[9])), formatCount(number(row[10])), row[11], row[12] == "1",
		})
	}
	return digests
}

func (r *reader) costliest() []digest {
	return r.digests(fmt.Sprint("ORDER BY sum_timer_wait DESC LIMIT ", maxDigests))
}

// An explanation is the plan that a digest's sample would get now, or the reason why there is none.
type explanation struct{ Sample, Plan, Refusal string }

var plannedVerbs = []string{"SELECT", "INSERT", "REPLACE", "UPDATE", "DELETE", "WITH", "TABLE"}

// explain returns nil unless the page's address names a digest. It changes the connection's database.
// The visitor's own privileges apply, and the sample is never run.
func (r *reader) explain(address url.Values) *explanation {
	if !address.Has("digest") {
		return nil
	}
	found := r.digests("AND digest = ? AND IFNULL(schema_name, '') = ? LIMIT 1", address.Get("digest"), address.Get("db"))
	if len(found) == 0 {
		return &explanation{Refusal: "No statement has this digest."}
	}
	d := found[0]
	if !slices.Contains(plannedVerbs, parse.Verb(d.Text)) {
		return &explanation{Sample: d.Sample, Refusal: "Only queries and changes of rows have a plan."}
	}
	if d.Database != "" {
		r.rows("USE " + parse.QuoteName(d.Database))
	}
	var lines []string
	for _, row := range r.rows("EXPLAIN FORMAT=TREE " + d.Sample) {
		lines = append(lines, row[0])
	}
	if refusal, ok := errors.AsType[*mysql.MySQLError](r.err); ok {
		r.err = nil
		return &explanation{Sample: d.Sample, Refusal: refusal.Message}
	}
	return &explanation{Sample: d.Sample, Plan: strings.Join(lines, "\n")}
}

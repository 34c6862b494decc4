package perfschema

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/percolite/percolite/executor/infoschema"
	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/executor/usage"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
)

const (
	summaryTable = "events_statements_summary_by_digest"

	bucketColumns = `BUCKET_NUMBER:uint32!, BUCKET_TIMER_LOW:uint!, BUCKET_TIMER_HIGH:uint!, COUNT_BUCKET:uint!,
		COUNT_BUCKET_AND_LOWER:uint!, BUCKET_QUANTILE:double!`
)

var statementTables = []table{
	{summaryTable, `SCHEMA_NAME:exact, DIGEST:64, DIGEST_TEXT:fulltext, COUNT_STAR:uint!, SUM_TIMER_WAIT:uint!,
		MIN_TIMER_WAIT:uint!, AVG_TIMER_WAIT:uint!, MAX_TIMER_WAIT:uint!, SUM_LOCK_TIME:uint!, ` + countColumns("SUM_") + `
		SUM_CPU_TIME:uint!, MAX_CONTROLLED_MEMORY:uint, MAX_TOTAL_MEMORY:uint, COUNT_SECONDARY:uint!,
		FIRST_SEEN:instant!, LAST_SEEN:instant!, QUANTILE_95:uint!, QUANTILE_99:uint!, QUANTILE_999:uint!,
		QUERY_SAMPLE_TEXT:fulltext, QUERY_SAMPLE_SEEN:instant, QUERY_SAMPLE_TIMER_WAIT:uint`, restricted(fillSummary)},
	{"events_statements_histogram_by_digest", "SCHEMA_NAME:exact, DIGEST:64, " + bucketColumns,
		restricted(fillDigestHistograms)},
	{"events_statements_histogram_global", bucketColumns, restricted(fillGlobalHistogram)},
	{"events_statements_current", eventColumns, eachThread(addCurrent)},
	{"events_statements_history", eventColumns, eachThread(func(l *lister, t session.Thread) {
		for _, e := range t.History() {
			addEvent(l, t.ID, &e, true)
		}
	})},
}

var eventColumns = `THREAD_ID:uint!, EVENT_ID:uint!, END_EVENT_ID:uint, EVENT_NAME:128!, SOURCE:64, TIMER_START:uint,
	TIMER_END:uint, TIMER_WAIT:uint, LOCK_TIME:uint, SQL_TEXT:fulltext, DIGEST:64, DIGEST_TEXT:fulltext,
	CURRENT_SCHEMA:64, OBJECT_TYPE:64, OBJECT_SCHEMA:64, OBJECT_NAME:64, OBJECT_INSTANCE_BEGIN:uint, MYSQL_ERRNO:int32,
	RETURNED_SQLSTATE:5, MESSAGE_TEXT:128, ` + countColumns("") + ` NESTING_EVENT_ID:uint, NESTING_EVENT_TYPE,
	NESTING_EVENT_LEVEL:int32, STATEMENT_ID:uint, CPU_TIME:uint, MAX_CONTROLLED_MEMORY:uint, MAX_TOTAL_MEMORY:uint,
	EXECUTION_ENGINE:PRIMARY|SECONDARY`

// never stands for the counter of a way to run a join that the optimizer does not have.
const never = usage.Questions

// countedColumns are those that a statement and a digest share.
var countedColumns = []struct {
	name    string
	counter usage.Counter
}{
	{"ERRORS", usage.Errors}, {"WARNINGS", usage.Warnings}, {"ROWS_AFFECTED", usage.RowsAffected},
	{"ROWS_SENT", usage.RowsSent}, {"ROWS_EXAMINED", usage.RowsExamined},
	{"CREATED_TMP_DISK_TABLES", usage.TmpDiskTables}, {"CREATED_TMP_TABLES", usage.TmpTables},
	{"SELECT_FULL_JOIN", usage.SelectFullJoin}, {"SELECT_FULL_RANGE_JOIN", usage.SelectFullRangeJoin},
	{"SELECT_RANGE", usage.SelectRange}, {"SELECT_RANGE_CHECK", never}, {"SELECT_SCAN", usage.SelectScan},
	{"SORT_MERGE_PASSES", usage.SortMergePasses}, {"SORT_RANGE", usage.SortRange}, {"SORT_ROWS", usage.SortRows},
	{"SORT_SCAN", usage.SortScan}, {"NO_INDEX_USED", usage.NoIndexUsed}, {"NO_GOOD_INDEX_USED", never},
}

func countColumns(prefix string) (columns string) {
	for _, c := range countedColumns {
		columns += prefix + c.name + ":uint, "
	}
	return columns
}

func appendCounts(cells []any, count func(usage.Counter) any) []any {
	for _, c := range countedColumns {
		if c.counter == never {
			cells = append(cells, 0)
		} else {
			cells = append(cells, count(c.counter))
		}
	}
	return cells
}

// validText mends text that may have been cut within a character, or may hold binary literals.
func validText(text string) string { return strings.ToValidUTF8(text, "?") }

func fillSummary(l *lister) error {
	for _, d := range l.System.Sources.Usage.Digests.All() {
		count := d.Latency.Count()
		if count == 0 { // its first statement is being counted
			continue
		}
		total, least, most := d.Times()
		quantile := func(share float64) uint64 { return picoseconds(min(d.Latency.Quantile(share), most)) }
		cells := appendCounts([]any{
			orNull(d.Schema), orNull(d.Hash), infoschema.When(d.Hash != "", validText(d.Text)), count, picoseconds(total),
			picoseconds(least), picoseconds(uint64(total) / count), picoseconds(most), picoseconds(d.Sum(usage.LockTime)),
		}, func(c usage.Counter) any { return d.Sum(c) })
		cells = append(cells, 0, nil, nil, 0, d.FirstSeen, d.LastSeen(), quantile(0.95), quantile(0.99), quantile(0.999))
		if sample := d.Sample(); sample != nil {
			cells = append(cells, sample.Text, sample.Seen, picoseconds(sample.Took))
		}
		l.Add(cells...)
	}
	return nil
}

func addBuckets(l *lister, buckets []usage.Bucket, leading ...any) {
	var total, seen uint64
	for _, b := range buckets {
		total += b.Count
	}
	for _, b := range buckets {
		seen += b.Count
		l.Add(append(leading[:len(leading):len(leading)], b.Number, picoseconds(b.Low), picoseconds(b.High), b.Count, seen,
			float64(seen)/float64(max(total, 1)))...)
	}
}

// fillDigestHistograms leaves out the buckets that are empty.
func fillDigestHistograms(l *lister) error {
	for _, d := range l.System.Sources.Usage.Digests.All() {
		var buckets []usage.Bucket
		for b := range d.Latency.Buckets() {
			buckets = append(buckets, b)
		}
		addBuckets(l, buckets, orNull(d.Schema), orNull(d.Hash))
	}
	return nil
}

func fillGlobalHistogram(l *lister) error {
	buckets := make([]usage.Bucket, usage.BucketCount)
	for i := range buckets {
		buckets[i] = usage.EmptyBucket(i)
	}
	for _, d := range l.System.Sources.Usage.Digests.All() {
		for b := range d.Latency.Buckets() {
			buckets[b.Number].Count += b.Count
		}
	}
	addBuckets(l, buckets)
	return nil
}

func eventName(c usage.Command) string { return "statement/sql/" + cmp.Or(c.String(), "other") }

// addCurrent lists the running statement, whose counts are not yet known, or else the last.
func addCurrent(l *lister, t session.Thread) {
	if t.Statement != "" {
		e := usage.Event{Number: t.Questions, Text: t.Statement, Schema: t.Database, Started: t.Since}
		text := string(parse.AppendDigest(nil, e.Text, l.Stmt.Eval.Mode))
		e.Took, e.Command = time.Since(t.Since), usage.CommandOf(text)
		e.Digest = &usage.Digest{Text: text, Hash: usage.HashOf(text)}
		addEvent(l, t.ID, &e, false)
	} else if events := t.History(); len(events) > 0 {
		addEvent(l, t.ID, &events[len(events)-1], true)
	}
}

func addEvent(l *lister, thread uint64, e *usage.Event, ended bool) {
	var hash, text any
	if e.Digest != nil && e.Digest.Hash != "" {
		hash, text = e.Digest.Hash, validText(e.Digest.Text)
	}
	number, state, message := 0, "", ""
	if e.Err != nil {
		number, state = int(e.Err.Code), e.Err.State
		if !sqlerr.Syntax.Matches(e.Err) { // which quotes the statement
			message = fmt.Sprintf("%.128s", validText(e.Err.Message))
		}
	}
	start := e.Started.Sub(l.System.Sources.Started)
	cells := appendCounts([]any{
		thread, e.Number, infoschema.When(ended, e.Number), eventName(e.Command), nil, picoseconds(start),
		picoseconds(start + e.Took), picoseconds(e.Took), infoschema.When(ended, picoseconds(e.Counts[usage.LockTime])),
		e.Text, hash, text, orNull(e.Schema), 17: number, orNull(state), orNull(message),
	}, func(c usage.Counter) any { return infoschema.When(ended, e.Counts[c]) })
	l.Add(append(cells, nil, nil, 0, nil, 0, nil, nil, "PRIMARY")...)
}

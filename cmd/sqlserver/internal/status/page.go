package status

import (
	"crypto/rand"
	"database/sql"
	_ "embed" // for the template
	"fmt"
	"html/template"
	"net/http"
	"strings"
	"time"

	"github.com/percolite/percolite/sql/sysvar"
)

//go:embed page.html
var pageSource string

var pageTemplate = template.Must(template.New("page").Funcs(template.FuncMap{"cut": cut}).Parse(pageSource))

// A page is all that the template shows.
type page struct {
	Nonce, Version, Address, Time string
	Figures                       []figure
	Plots                         []plot
	Graph                         graph
	Transactions                  []transaction
	Deadlocks                     []deadlockStep
	Collection                    collection
	Digests                       []digest
	Explanation                   *explanation
	// MoreWaits and MoreTransactions say that the list was cut short.
	MoreWaits, MoreTransactions bool
}

type figure struct{ Name, Value string }

func (p *Port) servePage(w http.ResponseWriter, r *http.Request, db *sql.DB) {
	tables, samples := reader{ctx: r.Context(), db: db}, p.history.recent()
	connections, waits := tables.connections(), tables.waits()
	shown := page{
		Nonce: rand.Text(), Version: sysvar.Version, Address: p.server.Addr(), Time: time.Now().UTC().Format(time.DateTime),
		Figures: figuresOf(samples), Plots: plotsOf(samples), Graph: newGraph(waits, connections),
		Transactions: tables.transactions(connections), Deadlocks: tables.deadlocks(), Collection: tables.collection(),
	}
	shown.Digests, shown.Explanation = tables.costliest(), tables.explain(r.URL.Query())
	shown.MoreWaits, shown.MoreTransactions = len(waits) == maxWaits, len(shown.Transactions) == maxTransactions
	if tables.err != nil {
		refuse(w, tables.err)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", fmt.Sprintf(
		"default-src 'none'; style-src 'nonce-%s'; script-src 'nonce-%[1]s'; connect-src 'self'; img-src data:; "+
			"frame-ancestors 'none'", shown.Nonce))
	if err := pageTemplate.Execute(w, shown); err != nil {
		p.log.Debug("the status page was cut short", "error", err)
	}
}

func figuresOf(samples []sample) (figures []figure) {
	if len(samples) == 0 {
		return nil
	}
	for _, f := range []struct {
		name, metric string
		format       func(float64) string
	}{
		{"Connections", "connections", formatCount},
		{"Open transactions", "open_transactions", formatCount},
		{"Oldest transaction", "oldest_transaction_age_seconds", formatSeconds},
		{"Waiting for locks", "lock_waiters", formatCount},
		{"Data on disk", "pebble_disk_bytes", formatBytes},
		{"Free on disk", "disk_free_bytes", formatBytes},
		{"Binary log", "binlog_failing", either("being written", "failing")},
		{"Readers of the log", "binlog_readers", formatCount},
		{"Source", "replica_connected", either("not connected", "connected")},
		{"Receiver's error", "replica_receiver_error", formatError},
		{"Applier", "replica_applying", either("stopped", "running")},
		{"Applier's error", "replica_applier_error", formatError},
		{"Behind the source", "replica_lag_seconds", formatSeconds},
	} {
		if v, known := samples[len(samples)-1].values[f.metric]; known {
			figures = append(figures, figure{f.name, f.format(v)})
		}
	}
	return figures
}

// either formats a gauge that is zero or one.
func either(zero, one string) func(float64) string {
	return func(v float64) string {
		if v == 0 {
			return zero
		}
		return one
	}
}

func formatError(code float64) string { return either("none", fmt.Sprintf("%.0f", code))(code) }

// cut makes text one line of at most length characters, since SVG wraps nothing.
func cut(length int, text string) string {
	line := []rune(strings.Join(strings.Fields(text), " "))
	if len(line) > length {
		line = append(line[:length-1], '…')
	}
	return string(line)
}

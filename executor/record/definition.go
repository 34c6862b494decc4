package record

import (
	"bytes"
	"context"
	"time"

	"github.com/percolite/percolite/executor/source"
	"github.com/percolite/percolite/sql/binlog"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/format"
	"github.com/percolite/percolite/sql/sysvar"
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/collate"
	"github.com/percolite/percolite/sql/value/temporal"
	"github.com/percolite/percolite/txn"
)

// A Definition is a statement that is logged as text. It goes into the journal of the transaction that publishes
// its effect, which [txn.Announce] names, or else into one of its own. Until then its handler may change it.
type Definition struct {
	Database, Text string
	Time           time.Time
	// OfDatabase says that Database is the one that the statement defines.
	OfDatabase bool
	// Omitted is set if the statement means nothing to a replica, as one on a temporary table does.
	Omitted bool

	// Table, unless nil, is logged in place of the text, since a replica could not make it the same way.
	// With HasRows, so are its rows.
	Table         *catalog.Table
	AutoIncrement uint64
	HasRows       bool

	// These are set while Table waits for its rows, after CREATE TABLE ... START TRANSACTION.
	Publish func() error
	Abandon func()

	witnessed, logged bool
}

// BeginDefinition precedes a statement that is logged as text.
func (r *Recorder) BeginDefinition(d *Definition) error {
	if r.turn == spent {
		return errGTIDSpent.New(r.origin.GTID)
	}
	r.definition = d
	return nil
}

// Definition returns the statement that is being logged as text. If none is, changes to the result do nothing.
func (r *Recorder) Definition() *Definition {
	if r.definition == nil {
		return &Definition{}
	}
	return r.definition
}

// IsFilling reports whether a table is being filled before it is published. Its rows are logged after that.
func (r *Recorder) IsFilling(t *catalog.Table) bool {
	return r.definition != nil && r.definition.Table == t
}

// Unfinished returns the definition of a table that is waiting for its rows, or nil.
func (r *Recorder) Unfinished() *Definition {
	if d := r.definition; d != nil && d.Publish != nil {
		return d
	}
	return nil
}

// AbandonDefinition gives up the table that is waiting for its rows, if one is.
func (r *Recorder) AbandonDefinition() {
	if d := r.Unfinished(); d != nil {
		d.Abandon()
		r.definition = nil
	}
}

// EndDefinition passes on the statement's outcome, having logged one that succeeded without changing anything.
func (r *Recorder) EndDefinition(ctx context.Context, outcome error) error {
	d := r.definition
	if outcome == nil && !d.witnessed && (r.turn == assigned || r.Logs() && !d.Omitted) {
		outcome = txn.Transact(ctx, r.history.store, r.Witness)
	}
	r.definition = nil
	if d.logged {
		r.NoteCommit()
	}
	if r.turn == assigned {
		return r.spend(outcome)
	}
	return outcome
}

// Witness implements txn.Witness.
func (r *Recorder) Witness(t txn.Txn) error {
	d := r.definition
	if d == nil || d.witnessed {
		return nil
	}
	d.witnessed = true
	if r.Logs() && !d.Omitted {
		if err := r.logDefinition(t, d); err != nil {
			return err
		}
	}
	if r.turn == assigned {
		if err := r.settle(t); err != nil {
			return err
		}
	}
	d.logged = r.Logs() && t.Journal().Size() > 0
	return nil
}

func (r *Recorder) logDefinition(t txn.Txn, d *Definition) error {
	q := binlog.Query{ThreadID: r.threadID, Database: d.Database, Text: d.Text}
	// MySQL can make only a plain table and its rows one transaction.
	atomic := d.HasRows && d.Table.Engine == "" && len(d.Table.ForeignKeys) == 0 && d.Table.Partitioning == nil
	if d.Table != nil {
		q.Database = d.Table.Database
		q.Text = format.Style{Mode: r.vars.Mode, Zone: r.vars.Zone}.CreateTable(d.Table, d.AutoIncrement)
	}
	if atomic {
		q.Text += " START TRANSACTION"
	}
	q.Settings = r.settings(d, q.Text)
	h := binlog.Header{Type: binlog.TypeQuery, Time: uint32(d.Time.Unix())}
	if d.OfDatabase {
		h.Flags = binlog.FlagSuppressUse
	}
	records := source.AppendEvent(r.appendOrigin(nil, !atomic), h, q.Append(nil))
	if d.HasRows && !atomic {
		records = r.appendOrigin(records, false) // the log gives it a GTID of its own
	}
	if err := t.Journal().Append(records); err != nil || !d.HasRows {
		return err
	}
	r.statement = ""
	for _, fragment := range d.Table.Fragments() {
		if err := r.logContents(t, fragment); err != nil {
			return err
		}
	}
	return nil
}

// settings returns the session's, for a text that has been decoded from the client's character set.
func (r *Recorder) settings(d *Definition, text string) *binlog.Settings {
	v, client := r.vars, r.vars.Client
	if client != value.CollationBinary && client.Bytes(text) != text || d.Table != nil {
		client = collate.Default
	}
	s := &binlog.Settings{
		NoForeignKeyChecks: !v.ForeignKeyChecks, Mode: v.Mode.Number(),
		AutoIncrementStep: uint16(v.AutoIncrementStep), AutoIncrementOffset: uint16(v.AutoIncrementOffset),
		Client: uint16(client), Connection: uint16(v.Connection), Server: uint16(v.Server),
		Zone: v.Named("time_zone").Str(), Microseconds: uint32(d.Time.Nanosecond() / 1000),
		RequirePrimary: v.Named("sql_require_primary_key").Int() != 0, DefaultUTF8MB4: uint16(collate.Default),
	}
	for id := uint64(0); ; id++ {
		locale, known := temporal.LocaleOfID(id)
		if locale == v.Named("lc_time_names").Str() {
			s.Locale = uint16(id)
		}
		if !known {
			return s
		}
	}
}

// logContents records each row of a fragment as inserted.
func (r *Recorder) logContents(t txn.Txn, of *catalog.Table) error {
	rows, err := t.Scan(catalog.IndexSpan(of.ID, of.Indexes[0].ID), false, txn.Read{})
	if err != nil {
		return err
	}
	defer rows.Close()
	fetch := func(key []byte) ([]byte, error) { return t.Get(key, txn.Read{}) }
	decoder, row := table.NewRowDecoder(of).FetchLargeBy(fetch, nil), make([]value.Value, len(of.Columns))
	for rows.Next() {
		key, stored := rows.Key(), rows.Value()
		if table.HasLargeValues(stored) {
			key, stored = bytes.Clone(key), bytes.Clone(stored) // to fetch one may reuse their memory
		}
		if err := decoder.Decode(key, stored, time.UTC, row); err != nil {
			return err
		}
		if err := r.Row(t, of.Whole(), nil, row, nil); err != nil {
			return err
		}
	}
	return rows.Err()
}

// An ownStatement stands in the log for a change that the server makes of its own accord.
type ownStatement struct {
	logs     bool
	serverID uint32
	query    binlog.Query
}

// OwnStatement returns a witness that logs a statement in the transaction that it is shown.
func (h *History) OwnStatement(globals *sysvar.Globals, database, text string) txn.Witness {
	utf8 := uint16(collate.Default)
	settings := &binlog.Settings{
		Client: utf8, Connection: utf8, Server: utf8, AutoIncrementStep: 1, AutoIncrementOffset: 1,
	}
	return &ownStatement{
		logs: h.Log != nil, serverID: globals.Settings().Replication.ServerID,
		query: binlog.Query{Database: database, Text: text, Settings: settings},
	}
}

func (s *ownStatement) Witness(t txn.Txn) error {
	if !s.logs {
		return nil
	}
	origin := source.AppendOrigin(nil, &source.Origin{ServerID: s.serverID, Alone: true})
	h := binlog.Header{Type: binlog.TypeQuery, Time: uint32(time.Now().Unix())}
	return t.Journal().Append(source.AppendEvent(origin, h, s.query.Append(nil)))
}

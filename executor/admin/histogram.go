package admin

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/percolite/percolite/executor/ddl/draft"
	"github.com/percolite/percolite/executor/ddl/edit"
	"github.com/percolite/percolite/executor/execute"
	"github.com/percolite/percolite/executor/stats"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/jsonb"
)

func failure(format string, args ...any) message {
	return message{"Error", fmt.Sprintf(format, args...)}
}

// A histogramChange is the new histograms of one table, by column position. A nil one is dropped.
type histogramChange struct {
	*Tasks
	request    *execute.Request
	table      *catalog.Table
	histograms map[int]*catalog.Histogram
	messages   []message
}

// Histograms is ANALYZE TABLE with UPDATE HISTOGRAM or DROP HISTOGRAM.
func (a *Tasks) Histograms(r *execute.Request, n *parse.Histograms) error {
	seen := map[string]bool{}
	for _, column := range n.Columns {
		if seen[strings.ToLower(column)] {
			return sqlerr.DuplicateColumn.New(column)
		}
		seen[strings.ToLower(column)] = true
	}
	database, err := r.Stmt.Tables.DatabaseOr(n.Tables[0].Schema.O)
	if err != nil {
		return err
	}
	c := &histogramChange{Tasks: a, request: r, histograms: map[int]*catalog.Histogram{}}
	name := database + "." + n.Tables[0].Name.O
	if len(n.Tables) > 1 {
		name = ""
		c.messages = append(c.messages, failure("Only one table can be specified while modifying histogram statistics."))
	} else if err := c.run(database, n); r.Stmt.Fatal(err) != nil {
		return err
	} else if err != nil {
		c.messages = []message{failure("%s", sqlerr.From(err).Message)}
	}
	var rows [][]value.Value
	for _, m := range c.messages {
		rows = append(rows, []value.Value{value.Text(name), value.Text("histogram"), value.Text(m.kind), value.Text(m.text)})
	}
	return r.Reply(execute.TextColumns("Table", "Op", "Msg_type", "Msg_text"), rows)
}

func (c *histogramChange) run(database string, n *parse.Histograms) (err error) {
	s := c.request.Stmt
	defer s.Tx.Rollback()
	if c.table, err = s.Tables.OpenTable(database, n.Tables[0].Name.O, false); err != nil {
		return err
	}
	switch {
	case c.table.Temporary:
		c.messages = append(c.messages, failure("Cannot create histogram statistics for a temporary table."))
	case c.table.View != nil || c.table.System:
		c.messages = append(c.messages, failure("Cannot create histogram statistics for a view."))
	case n.Data != nil && len(n.Columns) > 1:
		c.messages = append(c.messages,
			failure("Only one column can be specified while modifying histogram statistics with JSON data."))
	case n.Drop:
		c.drop(n.Columns)
	default:
		err = c.update(n)
	}
	if err != nil {
		return err
	}
	return c.publish()
}

func (c *histogramChange) drop(columns []string) {
	for _, name := range slices.Sorted(slices.Values(columns)) {
		position := c.table.FindColumn(name)
		if position < 0 || c.table.Columns[position].Histogram == nil {
			c.messages = append(c.messages, failure("No histogram statistics found for column '%s'.", name))
			continue
		}
		c.histograms[position] = nil
		c.messages = append(c.messages, message{"status", "Histogram statistics removed for column '" + name + "'."})
	}
}

func (c *histogramChange) update(n *parse.Histograms) (err error) {
	buckets := map[int]int{}
	for _, name := range slices.Sorted(slices.Values(n.Columns)) {
		position := c.table.FindColumn(name)
		isUnique := func(index *catalog.Index) bool { return index.Unique && len(index.Parts) == 1 && index.Has(position) }
		outcome := message{"status", "Histogram statistics created for column '" + name + "'."}
		switch {
		case position < 0:
			outcome = failure("The column '%s' does not exist.", name)
		case stats.HistogramType(c.table.Columns[position].Type) == "":
			outcome = failure("The column '%s' has an unsupported data type.", name)
		case slices.ContainsFunc(c.table.Indexes, isUnique):
			outcome = failure("The column '%s' is covered by a single-part unique index.", name)
		case n.Data == nil:
			buckets[position] = n.Buckets
		default:
			if fault := c.load(position, *n.Data); fault != nil {
				outcome = *fault
			}
		}
		c.messages = append(c.messages, outcome)
	}
	return c.build(buckets, n.AutoUpdate)
}

// load takes a histogram from JSON. It returns the last of its messages if that is not one.
func (c *histogramChange) load(position int, data string) *message {
	t, column := c.table, c.table.Columns[position]
	var h *catalog.Histogram
	document, err := jsonb.ParseArgument(data, 1, "UPDATE HISTOGRAM")
	if err == nil {
		h, err = stats.ParseHistogram(document, column.Type)
	}
	if err == nil {
		h.Rows, c.histograms[position] = float64(c.Stats.RowCount(t)), h
		return nil
	}
	fault, isJSON := errors.AsType[stats.HistogramFault](err)
	if !isJSON {
		c.messages, fault = append(c.messages, failure("%s", sqlerr.From(err).Message)), "JSON format error."
	}
	c.messages = append(c.messages,
		failure("Unable to build histogram statistics for column '%s' in table '%s'.'%s'", column.Name, t.Database, t.Name))
	return new(failure("%s", fault))
}

func (c *histogramChange) build(buckets map[int]int, autoUpdate bool) error {
	if len(buckets) == 0 {
		return nil
	}
	built, err := c.Stats.Histograms(c.request.Stmt.Context(), c.table, buckets)
	for _, h := range built {
		h.AutoUpdate = autoUpdate
	}
	maps.Copy(c.histograms, built)
	return err
}

// publish puts the histograms in the table's definition. The reading is over by now, so its lock is brief.
func (c *histogramChange) publish() error {
	if len(c.histograms) == 0 {
		return nil
	}
	s, editor := c.request.Stmt, edit.New(c.request.Stmt, c.DDL)
	s.Tx.Rollback()
	if err := s.BeginWrite(); err != nil {
		return err
	}
	current, err := editor.OpenForChange(draft.NameOf(c.table))
	if err != nil {
		return err
	}
	changed := current.Clone()
	for position, h := range c.histograms {
		if position >= len(current.Columns) || !sameColumn(current.Columns[position], c.table.Columns[position]) {
			return sqlerr.TableDefinitionChanged.New()
		}
		if h != nil {
			h.UpdatedAt = s.Eval.Now.UnixMicro()
		}
		changed.Columns[position].Histogram = h
	}
	return editor.Apply(func(change *catalog.Change) error { return edit.PutTable(change, changed) })
}

func sameColumn(a, b *catalog.Column) bool {
	return a.Name == b.Name && a.Type.SQL() == b.Type.SQL() && a.Type.Collation == b.Type.Collation
}

// refreshHistograms builds again those of a table's histograms that are to be updated automatically.
func (a *Tasks) refreshHistograms(r *execute.Request, t *catalog.Table) error {
	buckets := map[int]int{}
	for position, column := range t.Columns {
		if h := column.Histogram; h != nil && h.AutoUpdate {
			buckets[position] = h.Asked
		}
	}
	c := &histogramChange{Tasks: a, request: r, table: t, histograms: map[int]*catalog.Histogram{}}
	if err := c.build(buckets, true); err != nil {
		return err
	}
	return c.publish()
}

package dml

import (
	"cmp"
	"context"
	"fmt"

	"github.com/percolite/percolite/executor/write"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

var errViewNoDefault = sqlerr.Define(1423, "HY000",
	"Field of view '%s.%s' underlying table doesn't have a default value")

type insert struct {
	runner
	*plan.Insert
	target *target
	ids    idAllocator
	// listed is the number of rows after VALUES, or 0 if they come from elsewhere.
	listed int
	// readsRow is set if a value may read a column of the row being built.
	readsRow bool
	// computed lists the columns whose default or generated value may read other columns.
	computed []int
	// given marks the columns of the current row that have a value.
	given []bool
	// reported marks the columns that have been said to lack a value, which a statement says once.
	reported []bool
	counts   insertCounts
}

type insertCounts struct {
	records, inserted, deleted int64
	// refused are the records that failed a check, which MySQL's summary leaves out.
	refused int64
	// Of the duplicates that ON DUPLICATE KEY UPDATE met, it changed updated.
	met, updated int64
	// lastID is the AUTO_INCREMENT value of the last row, which the client gets if
	// none was generated and any row was written.
	lastID uint64
}

func newInsert(r runner, p *plan.Insert) *insert {
	r.ignore = p.Ignore
	in := &insert{runner: r, Insert: p, target: r.newTarget(&p.Target), given: make([]bool, len(p.Table.Columns))}
	in.reported = make([]bool, len(in.given))
	in.ids.target, in.target.zeroesID = in.target, true
	if p.Select == nil {
		in.listed = len(p.Rows) + p.Literals.Len()
	}
	for position, column := range p.Table.Columns {
		if isComputed(column) {
			in.computed = append(in.computed, position)
		}
	}
	for _, row := range p.Rows {
		for i, e := range row {
			if e == nil {
				e = p.Rules.Defaults[p.Columns[i]]
			}
			in.readsRow = in.readsRow || p.Select == nil && readsColumn(e)
		}
	}
	return in
}

func isComputed(c *catalog.Column) bool {
	return c.Generated != "" || c.Default != nil && c.Default.Expression != ""
}

func readsColumn(e expr.Expr) (reads bool) {
	switch e.(type) {
	case nil, *expr.Const, *expr.Param:
		return false
	}
	expr.Walk(e, func(e expr.Expr) bool {
		switch e.(type) {
		case *expr.Column, *plan.Subquery:
			reads = true
		}
		return !reads
	})
	return reads
}

func (in *insert) Run() (value.Result, error) {
	in.start()
	var err error
	if in.source != nil {
		err = in.eachSourceRow(in)
	} else {
		in.ids.expected = uint64(in.listed)
		err = in.insertValues()
	}
	if err != nil {
		return value.Result{}, err
	}
	return in.finish(), nil
}

func (in *insert) start() {
	in.begin()
	in.target.writer.Begin(in.runtime.Txn)
	in.counts = insertCounts{}
	in.ids.reset()
	clear(in.reported)
}

func (in *insert) insertValues() error {
	for _, values := range in.Rows {
		if err := in.insertRow(values); err != nil {
			return err
		}
	}
	if in.Literals.Len() > 0 {
		return in.insertLiterals()
	}
	return nil
}

// insertLiterals stands apart because the body of its loop is a closure, whose allocations a plain INSERT is spared.
func (in *insert) insertLiterals() error {
	for values := range in.Literals.All() {
		if err := in.insertRow(values); err != nil {
			return err
		}
	}
	return nil
}

func (in *insert) handleRow() error { return in.insertRow(in.Rows[0]) }

func (in *insert) finish() value.Result {
	c := &in.counts
	c.records -= c.refused
	in.stmt.Tables.RecordChanges(in.Table, c.inserted+c.updated, c.inserted-c.deleted)
	result := value.Result{AffectedRows: uint64(c.inserted + c.deleted + 2*c.updated)}
	if c.inserted+c.updated > 0 {
		result.InsertID = c.lastID
	}
	duplicates := c.deleted + c.updated
	if in.stmt.Client.FoundRows {
		result.AffectedRows += uint64(c.met - c.updated)
		duplicates = c.deleted + c.met
	}
	if in.Ignore {
		duplicates = c.records - c.inserted - c.updated
	}
	if in.ids.first != 0 && !in.HidesID {
		in.stmt.Conn.SetLastInsertID(in.ids.first)
	}
	if id, set := in.stmt.Conn.InsertIDSet(); set {
		result.InsertID = id
	}
	if in.HidesID {
		result.InsertID = cmp.Or(in.ids.first, result.InsertID)
	}
	if in.listed != 1 {
		result.Info = fmt.Sprintf("Records: %d  Duplicates: %d  Warnings: %d", c.records, duplicates,
			in.stmt.Eval.Count())
	}
	return result
}

func (in *insert) insertRow(values []expr.Expr) error {
	if err := in.countRow(); err != nil {
		return err
	}
	if err := in.buildRow(values); err != nil {
		return err
	}
	_, err := in.attempt(in.writeRow)
	if in.source == nil {
		in.noteID()
	}
	return err
}

// countRow moves on to the next row, unless the statement has been killed.
func (in *insert) countRow() error {
	if cancel := in.runtime.Env.Cancel; cancel.Err() != nil {
		return context.Cause(cancel)
	}
	in.counts.records++
	in.target.writer.RowNumber = int(in.counts.records)
	return nil
}

// buildRow fills the target's slots: the values given, then the defaults and generated columns, which may read them.
func (in *insert) buildRow(values []expr.Expr) error {
	if err := in.beginRow(); err != nil {
		return err
	}
	for i, e := range values {
		var err error
		switch position := in.Columns[i]; {
		case e != nil:
			in.given[position] = true
			err = in.setGiven(position, e)
		case write.LacksDefault(in.Table.Columns[position]):
			in.reported[position] = false // each DEFAULT is reported
		case in.Rules.Defaults[position] != nil:
			// Like any other value, DEFAULT sees only those to its left.
			in.given[position] = true
			err = in.target.writer.SetDefault(in.target.row, position)
		}
		if err != nil {
			return err
		}
	}
	return in.completeRow()
}

func (in *insert) beginRow() error {
	clear(in.given)
	in.target.refusal = nil
	in.target.writer.KeepsNull = in.Table.HasTrigger(parse.BeforeInsert)
	if in.readsRow {
		return in.presetRow()
	}
	return nil
}

// completeRow sets the columns that were not given. Expressions come last, since they may read any plain column.
func (in *insert) completeRow() error {
	for position, given := range in.given {
		if len(in.computed) > 0 && isComputed(in.Table.Columns[position]) {
			continue
		}
		if err := in.completeColumn(position, given); err != nil {
			return err
		}
	}
	for _, position := range in.computed {
		if err := in.completeColumn(position, in.given[position]); err != nil {
			return err
		}
	}
	if in.target.writer.KeepsNull {
		if err := in.beforeInsert(); err != nil {
			return err
		}
	}
	return in.target.writer.AssignRowID(in.target.row)
}

// presetRow gives each column the value that it shows to an expression that reads it before it is set.
func (in *insert) presetRow() error {
	t := in.target
	for position, column := range t.Table.Columns {
		switch {
		case column.Default != nil && column.Default.Expression == "":
			if err := t.writer.SetDefault(t.row, position); err != nil {
				return err
			}
		case column.Type.NotNull:
			t.row[position] = column.Type.Zero()
		default:
			t.row[position] = value.Null
		}
	}
	return nil
}

func (in *insert) setGiven(position int, e expr.Expr) error {
	t := in.target
	v, err := e.Eval(t.env)
	if err != nil {
		return err
	}
	if v.IsNull() {
		return in.setNull(position)
	}
	return t.writer.SetFrom(t.row, position, v, e)
}

func (in *insert) setNull(position int) error {
	t := in.target
	column := t.Table.Columns[position]
	refused := column.Type.NotNull && !t.writer.KeepsNull
	switch {
	case column.AutoIncrement:
		in.given[position], t.row[position] = false, column.Type.Zero()
		return nil
	case refused && !in.Ignore && in.listed == 1: // a lone row gets an error even outside strict mode
		return cmp.Or(t.env.Escalated(), error(sqlerr.NullInColumn.New(column.Name)))
	case refused && in.wasReported(position):
		t.row[position] = write.Blank(column.Type)
		return nil
	}
	return t.writer.Set(t.row, position, value.Null, column.Type)
}

func (in *insert) completeColumn(position int, given bool) error {
	t := in.target
	switch {
	case t.writer.KeepsNull && in.previewColumn(position, given):
		return nil
	case position == t.autoIncrement:
		in.ids.given = given
		return nil
	case given || position == t.rowID:
		return nil
	case t.Rules.Generated[position] != nil:
		return t.writer.Generate(t.row, position)
	case !write.LacksDefault(t.Table.Columns[position]):
	case in.wasReported(position):
		t.row[position] = t.Table.Columns[position].Type.Zero()
		return nil
	case t.View != nil:
		t.env.BadData(errViewNoDefault.New(t.View.Database, t.View.Name))
		t.row[position] = t.Table.Columns[position].Type.Zero()
		return nil
	}
	return t.writer.SetDefault(t.row, position)
}

// wasReported marks a column as reported, and returns whether it was already.
func (in *insert) wasReported(position int) (was bool) {
	was, in.reported[position] = in.reported[position], true
	return was
}

func (in *insert) writeRow() (err error) {
	t := in.target
	// A row that fails its checks uses up no id.
	if err := t.check(); err != nil {
		in.counts.refused++
		return err
	}
	if err := in.ids.assign(); err != nil {
		return err
	}
	met := false
	switch {
	case in.Replace:
		err = in.replaceRow()
	case in.OnDuplicate != nil:
		met, err = t.writer.InsertOrFind(t.row, t.old)
	default:
		err = t.writer.Insert(t.row)
	}
	if err != nil || met {
		in.ids.giveBack()
	}
	switch {
	case err != nil:
		return err
	case met:
		return in.updateDuplicate()
	}
	in.counts.inserted++
	in.noteID()
	if err := in.ids.confirm(); err != nil {
		return err
	}
	return t.fire(parse.AfterInsert, nil, t.row)
}

func (in *insert) updateDuplicate() error {
	if err := in.checkUpdatable(); err != nil {
		return err
	}
	t := in.target
	copy(t.env.Slots[in.ProposedBase:], t.row)
	copy(t.row, t.old)
	in.counts.met++
	changed, err := t.assign(in.OnDuplicate)
	if err != nil {
		return err
	}
	if changed {
		if err := t.update(); err != nil {
			return err
		}
		in.counts.updated++
	}
	return t.fire(parse.AfterUpdate, t.old, t.row)
}

func (in *insert) noteID() {
	if in.target.autoIncrement >= 0 {
		in.counts.lastID, _ = in.target.id()
	}
}

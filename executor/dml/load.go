package dml

import (
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/percolite/percolite/executor/flatfile"
	"github.com/percolite/percolite/executor/query"
	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/executor/write"
	"github.com/percolite/percolite/sql/bind"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

var (
	errFixedLarge = sqlerr.Define(1084, "42000",
		"You can't use fixed rowlength with BLOBs; please use 'fields terminated by'")
	errTooFewFields  = sqlerr.Define(1261, "01000", "Row %d doesn't contain data for all columns")
	errTooManyFields = sqlerr.Define(1262, "01000",
		"Row %d was truncated; it contained more data than there were input columns")
	errNullField = sqlerr.Define(1263, "22004",
		"Column set to default value; NULL supplied to NOT NULL column '%s' at row %d")
	errNotInCharset  = sqlerr.Define(1300, "HY000", "Invalid %s character string: '%.64s'")
	errFixedVariable = sqlerr.Define(1409, "HY000", "Can't load value from file with fixed size rows to variable")
	errStrayReturn   = sqlerr.Define(1105, "HY000",
		"Line %d of the file ends in a carriage return, which was read as data. "+
			`For a file saved on Windows, add LINES TERMINATED BY '\r\n'`)
)

// progressRows is the number of rows between reports to the process list.
const progressRows = 1 << 14

// A Load is LOAD DATA. It inserts a row for each line of a file, in one transaction or in several.
type Load struct {
	in     *insert
	fields []bind.LoadField
	widths []int
	// text is the type of every field.
	text   *value.Type
	format flatfile.Format
	lines  *flatfile.Reader
	// warnedOfReturn is set once a stray carriage return has been reported.
	warnedOfReturn bool
}

// NewLoad prepares a statement from [plan.BindLoad], whose fields have the type text.
func NewLoad(
	s *session.Statement, r *query.Runtime, p *plan.Insert, fields []bind.LoadField, text *value.Type,
	format flatfile.Format,
) (*Load, error) {
	l := &Load{in: newInsert(runner{stmt: s, runtime: r}, p), fields: fields, text: text, format: format}
	for _, field := range fields {
		switch {
		case !format.IsFixedWidth():
			l.widths = append(l.widths, 0)
		case field.Column < 0:
			return nil, errFixedVariable.New()
		case p.Table.Columns[field.Column].Type.IsLargeString() && format.LineEnd == "":
			return nil, errFixedLarge.New()
		default:
			l.widths = append(l.widths,
				min(flatfile.Width(p.Table.Columns[field.Column].Type), s.Vars.MaxAllowedPacket))
		}
	}
	return l, nil
}

// Open begins on a file, and passes the lines to ignore.
func (l *Load) Open(file io.Reader, ignored uint64) error {
	l.lines = flatfile.NewReader(file, l.format, l.in.stmt.Vars.MaxAllowedPacket)
	l.lines.SetCharset(l.text.Collation)
	l.lines.NameFields(l.fieldNames())
	if c := l.text.Collation; c != value.CollationBinary && (c.IsVerbatim() || c.MaxCharBytes() == 1) {
		l.lines.SkipByteOrderMark()
	}
	for range ignored {
		if err := l.lines.Skip(l.widths); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (l *Load) fieldNames() (names []string) {
	for _, field := range l.fields {
		name := "@" + field.Spelled
		if field.Column >= 0 {
			name = l.in.Table.Columns[field.Column].Name
		}
		names = append(names, name)
	}
	return names
}

// Insert loads up to limit lines in the runtime's transaction, and reports whether any may be left.
func (l *Load) Insert(limit int64) (more bool, err error) {
	in := l.in
	in.begin()
	in.target.writer.Begin(in.runtime.Txn)
	if in.runtime.Txn.IsRemote() {
		return l.insertGroups(limit)
	}
	for range limit {
		line, err := l.nextLine()
		if errors.Is(err, io.EOF) {
			return false, nil
		}
		if err == nil {
			err = l.countLine()
		}
		if err == nil {
			err = l.writeLine(line, l.lines.Excess)
		}
		if err != nil {
			return false, err
		}
	}
	return true, nil
}

func (l *Load) nextLine() ([]flatfile.Field, error) {
	line, err := l.lines.Next(l.widths)
	if number := l.lines.StrayReturn; number != 0 && !l.warnedOfReturn {
		l.in.stmt.Warn(errStrayReturn.New(number))
		l.warnedOfReturn = true
	}
	return line, err
}

func (l *Load) countLine() error {
	err := l.in.countRow()
	if records := l.in.counts.records; records%progressRows == 0 {
		l.in.stmt.SetProgress(fmt.Sprintf("loading: %d rows", records))
	}
	return err
}

// writeLine inserts a line, which had more fields than the statement if excess is set.
func (l *Load) writeLine(line []flatfile.Field, excess bool) error {
	in := l.in
	err := l.buildRow(line)
	if err == nil {
		_, err = in.attempt(in.writeRow)
	}
	if err == nil && excess {
		in.stmt.Eval.BadData(errTooManyFields.New(in.counts.records))
		return in.stmt.Eval.Escalated()
	}
	return err
}

// buildRow sets the columns and variables from the fields, and then the columns of the SET clause.
func (l *Load) buildRow(line []flatfile.Field) error {
	in, t := l.in, l.in.target
	if err := in.beginRow(); err != nil {
		return err
	}
	for i, field := range l.fields {
		read := flatfile.Field{Null: true}
		if i < len(line) {
			read = line[i]
		} else if field.Column >= 0 {
			l.setMissing(field.Column)
			continue
		}
		if err := l.setField(field, read); err != nil {
			return err
		}
	}
	for i, e := range in.Rows[0] {
		position := in.Columns[i]
		in.given[position] = e != nil
		if e == nil {
			continue
		}
		v, err := e.Eval(t.env)
		if err == nil {
			err = l.setComputed(position, v, e.Type())
		}
		if err != nil {
			return err
		}
	}
	l.replaceNulls()
	for position, rule := range t.Rules.Generated {
		in.given[position] = in.given[position] && rule == nil // a field for a generated column is passed over
	}
	return in.completeRow()
}

func (l *Load) setField(field bind.LoadField, read flatfile.Field) (err error) {
	v := value.Null
	if !read.Null {
		if v, err = l.decode(read.Text); err != nil {
			return err
		}
	}
	if field.Column < 0 {
		return l.in.stmt.Conn.SetUserVariable(field.Variable, v, l.text)
	}
	return l.setColumn(field.Column, v, l.text)
}

// setColumn lets any column hold NULL for now, since the SET clause may read that and replace it.
func (l *Load) setColumn(position int, v value.Value, from *value.Type) error {
	t := l.in.target
	l.in.given[position] = true
	if v.IsNull() {
		t.row[position] = v
		return nil
	}
	return t.writer.Set(t.row, position, v, from)
}

func (l *Load) setComputed(position int, v value.Value, from *value.Type) error {
	if t := l.in.target; position != t.autoIncrement {
		return t.writer.Set(t.row, position, v, from)
	}
	return l.setColumn(position, v, from)
}

// replaceNulls fills the NOT NULL columns that were given NULL, or that have neither a value nor a default.
func (l *Load) replaceNulls() {
	t := l.in.target
	for position, column := range t.Table.Columns {
		given := l.in.given[position]
		if !column.Type.NotNull || given && !t.row[position].IsNull() || !given && column.Default != nil {
			continue
		}
		if given && t.writer.KeepsNull && !column.AutoIncrement && column.Generated == "" {
			continue // until the triggers have seen it
		}
		t.row[position] = write.Blank(column.Type)
		switch {
		case column.AutoIncrement, column.Generated != "":
			l.in.given[position] = false
		case !given:
			l.in.given[position] = column.Type.Code != value.TypeEnum // unlike INSERT, without a warning
		case column.Type.Code == value.TypeTimestamp:
			t.row[position] = t.writer.Now(column.Type)
		default:
			t.env.BadData(errNullField.New(column.Name, t.writer.RowNumber))
		}
	}
}

// setMissing stands in for a field that the line lacks. A column gets not its default, but NULL or its type's zero.
func (l *Load) setMissing(position int) {
	t := l.in.target
	column, v := t.Table.Columns[position], value.Null
	switch {
	case column.Type.NotNull && column.Type.Code == value.TypeTimestamp:
		v = t.writer.Now(column.Type)
	case column.Type.NotNull, l.format.IsFixedWidth(), column.Default != nil && column.Default.Constant != nil:
		v = column.Type.Zero()
	}
	t.row[position], l.in.given[position] = v, true
	t.env.BadData(errTooFewFields.New(t.writer.RowNumber))
}

// decode turns a field into a value. A broken character is left for its column to judge,
// but a byte that can begin none shows that the file is in another character set.
func (l *Load) decode(raw string) (value.Value, error) {
	switch charset := l.text.Collation; {
	case charset == value.CollationBinary:
		return value.Bytes(raw), nil
	case !charset.IsVerbatim() || charset.MaxCharBytes() == 1:
		raw, _ = charset.Decode(raw)
	case !charset.Holds(raw):
		lastLead := byte(0xF7)
		if charset.MaxCharBytes() < utf8.UTFMax {
			lastLead = 0xEF
		}
		for i, r := range raw {
			if raw[i] > lastLead || r == utf8.RuneError && raw[i] < 0xC2 {
				return value.Null, errNotInCharset.New(charset.Charset(), raw[:i])
			}
		}
	}
	return value.Text(raw), nil
}

// Lines counts the lines that have been read, apart from the ignored ones.
func (l *Load) Lines() int64 { return l.in.counts.records }

// Finish reports on all the lines that were loaded.
func (l *Load) Finish() value.Result {
	c, result := &l.in.counts, l.in.finish()
	result.Info = fmt.Sprintf("Records: %d  Deleted: %d  Skipped: %d  Warnings: %d",
		c.records, c.deleted, c.records-c.inserted, l.in.stmt.Eval.Count())
	return result
}

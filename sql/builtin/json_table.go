package builtin

import (
	"time"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/jsonb"
)

var (
	errJSONColumnEmpty  = sqlerr.Define(3665, "22035", "Missing value for JSON_TABLE column '%s'")
	errJSONColumnScalar = sqlerr.Define(3666, "2203F",
		"Can't store an array or an object in the scalar JSON_TABLE column '%s'")
	errJSONColumnRange = sqlerr.Define(3669, "22003", "Value is out of range for JSON_TABLE's column '%s'")
)

// A JSONTable is one COLUMNS clause of JSON_TABLE, with the path that gives it rows.
type JSONTable struct {
	Path    jsonb.Path
	Columns []JSONColumn
	// Nested clauses take turns to multiply each row. While one does, the columns of the others are NULL.
	Nested []*JSONTable
}

// A JSONColumn is one column of a JSONTable.
type JSONColumn struct {
	Slot int
	// read computes the column for the part of the document that is the row, whose ordinal counts from 1.
	read func(env *expr.Env, row jsonb.Doc, ordinal int) (value.Value, error)
}

// JSONTableDocument converts the first argument of JSON_TABLE.
func JSONTableDocument(doc expr.Expr) expr.Expr {
	return jsonDocument((&expr.Binding{Name: "json_table", Args: []expr.Expr{doc}}), doc)
}

// JSONOrdinalityColumn is a column FOR ORDINALITY.
func JSONOrdinalityColumn(slot int) JSONColumn {
	return JSONColumn{slot, func(_ *expr.Env, _ jsonb.Doc, ordinal int) (value.Value, error) {
		return value.Int(int64(ordinal)), nil
	}}
}

// JSONExistsColumn is a column with EXISTS PATH.
func JSONExistsColumn(column *expr.Column, path jsonb.Path) JSONColumn {
	from := expr.BooleanType(true)
	return JSONColumn{column.Slot, func(env *expr.Env, row jsonb.Doc, _ int) (value.Value, error) {
		matches, err := selected(env, path, row)
		if err != nil {
			return value.Null, err
		}
		return env.Store(value.Bool(len(matches) > 0), from, column.Typ, column.Name, 1)
	}}
}

// JSONPathColumn is a column with PATH. Its defaults are JSON text.
func JSONPathColumn(
	s expr.Settings, column *expr.Column, path jsonb.Path, onEmpty, onError JSONFallback,
) (JSONColumn, error) {
	ifEmpty, err := columnFallback(s, column, onEmpty)
	if err != nil {
		return JSONColumn{}, err
	}
	ifError, err := columnFallback(s, column, onError)
	return JSONColumn{column.Slot, func(env *expr.Env, row jsonb.Doc, _ int) (value.Value, error) {
		matches, err := selected(env, path, row)
		if err != nil {
			return value.Null, err
		}
		var found []jsonb.Doc
		for _, match := range matches {
			found = append(found, match.Value)
		}
		if len(found) == 0 {
			return ifEmpty.instead(errJSONColumnEmpty.New(column.Name))
		}
		if len(found) > 1 {
			found[0] = jsonb.NewArray(found...)
		}
		v, err := storeJSONIn(column, env.Context, found[0])
		if err != nil {
			return ifError.instead(err)
		}
		return v, nil
	}}, err
}

func columnFallback(s expr.Settings, column *expr.Column, clause JSONFallback) (fallback, error) {
	if clause.Default == nil {
		return fallback{fails: clause.Error}, nil
	}
	env := &expr.Env{Context: &value.Context{Mode: s.Mode, Zone: time.UTC}}
	text, err := clause.Default.Eval(env)
	if err != nil {
		return fallback{}, err
	}
	if text.Kind() != value.KindText {
		return fallback{}, sqlerr.InvalidDefault.New(column.Name)
	}
	j, err := jsonb.ParseArgument(text.Str(), 1, "JSON_TABLE")
	if err != nil {
		return fallback{}, err
	}
	v, err := storeJSONIn(column, env.Context, j)
	if errJSONColumnScalar.Matches(err) {
		err = sqlerr.InvalidDefault.New(column.Name)
	}
	return fallback{value: v}, err
}

// storeJSONIn fits j to a column without loss, other than by rounding.
func storeJSONIn(column *expr.Column, ctx *value.Context, j jsonb.Doc) (value.Value, error) {
	to := column.Typ
	switch {
	case j.Type() == jsonb.Null:
		return value.Null, nil
	case to.Code == value.TypeJSON:
		return value.CheckedJSON(j)
	case j.IsContainer():
		return value.Null, errJSONColumnScalar.New(column.Name)
	}
	ctx, source := trial(ctx), sourceFor(to, j)
	if to.IsNumber() {
		source = value.JSON(j)
	}
	// What is no member of an ENUM becomes its error value, and does not count as an error.
	ctx.Strict = ctx.Strict && to.Code != value.TypeEnum
	v, err := ctx.Store(source, value.TypeOf(source, value.CollationUTF8Bin), to, column.Name, 1)
	if err == nil {
		err = ctx.Escalated()
	}
	if err != nil && !jsonb.InvalidCast.Matches(err) {
		err = errJSONColumnRange.New(column.Name)
	}
	return v, err
}

// JSONRows is a position among the rows of a JSONTable.
type JSONRows struct {
	env     *expr.Env
	table   *JSONTable
	matches []jsonb.JSONMatch
	// err is why the matches are not known.
	err error
	// read counts the matches whose own columns have been computed.
	read int
	// nested goes through the clause that has its turn with the last match read, and waiting are those after it.
	nested  *JSONRows
	waiting []*JSONTable
}

// Rows starts before the first row that t makes of doc, which may be no document.
func (t *JSONTable) Rows(env *expr.Env, doc jsonb.Doc) *JSONRows {
	t.clear(env)
	rows := &JSONRows{env: env, table: t}
	if doc != "" {
		rows.matches, rows.err = selected(env, t.Path, doc)
	}
	return rows
}

// Next sets the slots for the next row. After the last they are all NULL.
func (r *JSONRows) Next() (bool, error) {
	if r.err != nil {
		return false, r.err
	}
	if ok, err := r.nextNested(); ok || err != nil {
		return ok, err
	}
	if r.read == len(r.matches) {
		r.table.clear(r.env)
		return false, nil
	}
	r.read++
	for _, column := range r.table.Columns {
		v, err := column.read(r.env, r.matches[r.read-1].Value, r.read)
		if err != nil {
			return false, err
		}
		r.env.Slots[column.Slot] = v
	}
	// The match is a row even if no nested clause has one.
	r.waiting = r.table.Nested
	_, err := r.nextNested()
	return err == nil, err
}

func (r *JSONRows) nextNested() (bool, error) {
	for r.nested != nil || len(r.waiting) > 0 {
		if r.nested == nil {
			r.nested, r.waiting = r.waiting[0].Rows(r.env, r.matches[r.read-1].Value), r.waiting[1:]
		}
		if ok, err := r.nested.Next(); ok || err != nil {
			return ok, err
		}
		r.nested = nil
	}
	return false, nil
}

func (t *JSONTable) clear(env *expr.Env) {
	for _, column := range t.Columns {
		env.Slots[column.Slot] = value.Null
	}
	for _, nested := range t.Nested {
		nested.clear(env)
	}
}

package handler

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/execute"
	"github.com/percolite/percolite/executor/query"
	"github.com/percolite/percolite/sql/bind"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

var (
	errNoOrder      = sqlerr.Define(1031, "HY000", "Table storage engine for '%s' doesn't have this option")
	errTooManyParts = sqlerr.Define(1070, "42000", "Too many key parts specified; max %d parts allowed")
)

// A read is one HANDLER ... READ. The plan of SELECT * with its WHERE gives it its expressions, and its locks.
type read struct {
	*execute.Request
	*handler
	statement *parse.HandlerRead
	sweep     sweep
	index     *catalog.Index

	query   *plan.Query
	runtime *query.Runtime
	scan    *plan.Scan
	// steps are the projections and filters of a row, in order.
	steps    []plan.Node
	decoders map[*catalog.Table]*table.Decoder
	// found counts the rows that have met the condition.
	found uint64
}

// Read is HANDLER ... READ.
func (set *Set) Read(r *execute.Request, n *parse.HandlerRead) error {
	h, err := set.find(r.Stmt, n.Alias)
	if err != nil {
		return err
	}
	x := &read{Request: r, handler: h, statement: n, decoders: map[*catalog.Table]*table.Decoder{}}
	if err := x.bind(); err != nil {
		return err
	}
	if err := x.chooseIndex(); err != nil {
		return err
	}
	key, err := x.placeOfKey()
	if err != nil {
		return err
	}
	x.sweep = h.sweepOf(n.Move, key)
	r.Stmt.BeginRows()
	_, err = r.Stmt.RunOnce(x)
	return err
}

func (x *read) bind() error {
	all := parse.SelectAll(x.table.Database, x.table.Name)
	all.From.TableRefs.Left.(*ast.TableSource).AsName, all.Where = ast.NewCIStr(x.alias), x.statement.Where
	p, err := bind.Statement(x.Stmt.Environment(), x.BindRequest(x.Parsed, all, x.Args))
	if err != nil {
		return err
	}
	x.query = p.Statement.(*plan.Query)
	for n := x.query.Root; x.scan == nil; {
		if scan, ok := n.(*plan.Scan); ok {
			x.scan = scan
		} else if p.Uses[0].Table.View != nil {
			return sqlerr.WrongObject.New(x.table.Database, x.table.Name, "BASE TABLE")
		} else {
			x.steps, n = append(x.steps, n), *n.Inputs()[0]
		}
	}
	slices.Reverse(x.steps)
	if x.scan.Searches != nil {
		return sqlerr.Unsupported("MATCH in HANDLER")
	}
	if x.scan.Table != x.table {
		x.table, x.cursor = x.scan.Table, anywhere
	}
	x.runtime = query.NewRuntime(p)
	_, err = x.Stmt.Ready(p)
	return err
}

func (x *read) chooseIndex() error {
	name := strings.ToLower(x.statement.Index)
	x.index = x.table.Indexes[0]
	if name != "" {
		declared := x.table.DeclaredIndexes()
		position := slices.IndexFunc(declared, func(index *catalog.Index) bool { return strings.EqualFold(index.Name, name) })
		if position < 0 {
			return sqlerr.NoSuchKey.New(x.statement.Index, x.alias)
		}
		x.index = declared[position]
	}
	switch {
	case x.index.Kind != catalog.OrderedIndex:
		return errNoOrder.New(x.table.Name)
	case !x.Stmt.Tx.CanRead(x.index):
		return sqlerr.TableDefinitionChanged.New()
	case name != x.handler.index:
		x.handler.index, x.cursor = name, anywhere
	}
	return nil
}

// placeOfKey fits the key's values to their columns, as MySQL does, without a word of what is lost.
func (x *read) placeOfKey() (place, error) {
	key, parts := slices.Clone(start), x.index.Parts
	if len(x.statement.Key) > len(parts) {
		return nil, errTooManyParts.New(len(parts))
	}
	for i, e := range x.statement.Key {
		column := x.table.Columns[parts[i].Column]
		v, err := x.keyValue(e, column)
		if err != nil {
			return nil, err
		}
		if v.IsNull() && column.Type.NotNull {
			return nil, sqlerr.NullInColumn.New(x.index.Name)
		}
		key = table.AppendKeyPart(key, x.table, parts[i], v)
	}
	return key, nil
}

func (x *read) keyValue(e ast.ExprNode, column *catalog.Column) (v value.Value, err error) {
	if d, isDefault := e.(*ast.DefaultExpr); isDefault && d.Name == nil {
		if column.Default == nil || column.Default.Constant == nil {
			return value.Null, nil
		}
		return value.DecodeStored(string(column.Default.Constant), column.Type, x.Stmt.Eval.Zone)
	}
	values, columns, err := x.Evaluate(e)
	if sqlerr.UnknownColumn.Matches(err) {
		return v, sqlerr.WrongArguments.New("HANDLER ... READ")
	} else if err != nil {
		return v, err
	}
	x.Stmt.Eval.Quietly(func() { v, err = x.Stmt.Eval.Store(values[0], columns[0].Type, column.Type, column.Name, 1) })
	return v, err
}

// Run implements session.Work.
func (x *read) Run(t txn.Txn) (value.Result, error) {
	x.Stmt.Attach(x.runtime, t, nil)
	defer x.runtime.Finish()
	if err := x.Out.Columns(x.query.Columns); err != nil || x.statement.Count == 0 {
		return value.Result{}, err
	}
	x.cursor = x.sweep.exhausted()
	return value.Result{}, x.sweep.each(x.runtime.Txn, x.table, x.index, x.visit)
}

func (x *read) visit(entry *head) (more bool, err error) {
	if err := context.Cause(x.Stmt.Context()); err != nil {
		return false, err
	}
	if matches, err := x.load(entry); !matches || err != nil {
		return true, err
	}
	x.found++
	if x.found <= x.statement.Offset {
		return true, nil
	}
	row := make([]value.Value, len(x.query.Outputs))
	for i, output := range x.query.Outputs {
		if row[i], err = output.Eval(&x.runtime.Env); err != nil {
			return false, err
		}
	}
	more = x.found-x.statement.Offset < x.statement.Count
	if !more {
		x.cursor = at(entry.place)
	}
	if err := x.Stmt.WaitDurable(); err != nil {
		return false, err
	}
	return more, x.Out.Row(row)
}

// load sets the slots from an entry's row, and reports whether that meets the condition.
func (x *read) load(entry *head) (matches bool, err error) {
	tx, env, fragment := x.runtime.Txn, &x.runtime.Env, entry.fragment
	fetch := func(key []byte) ([]byte, error) { return tx.Get(key, txn.Read{}) }
	key, stored := entry.Key(), entry.Value()
	if x.index != x.table.Indexes[0] {
		if key, err = table.AppendRowKeyOfEntry(nil, fragment, key, stored); err != nil {
			return false, err
		}
		if stored, err = fetch(key); stored == nil {
			return false, err
		}
	}
	if x.decoders[fragment] == nil {
		x.decoders[fragment] = table.NewRowDecoder(fragment).FetchLargeBy(fetch, nil)
	}
	if err := x.decoders[fragment].Decode(key, bytes.Clone(stored), env.Zone, env.Slots[x.scan.Base:]); err != nil {
		return false, err
	}
	for _, step := range x.steps {
		if matches, err := apply(step, env); !matches || err != nil {
			return false, err
		}
	}
	return true, nil
}

// apply does to one row what a Project or a Filter does.
func apply(step plan.Node, env *expr.Env) (kept bool, err error) {
	switch step := step.(type) {
	case *plan.Project:
		for i := 0; i < len(step.Exprs) && err == nil; i++ {
			env.Slots[step.Slots[i]], err = step.Exprs[i].Eval(env)
		}
	case *plan.Filter:
		for _, condition := range step.Conditions {
			if holds, err := expr.Holds(condition, env); !holds {
				return false, err
			}
		}
	}
	return err == nil, err
}

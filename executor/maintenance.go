package executor

import (
	"encoding/binary"
	"hash/crc32"
	"time"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/ddl"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// A message is the Msg_type and Msg_text of one row of a maintenance statement's result.
type message struct{ kind, text string }

var statusOK = message{"status", "OK"}

func (r *request) analyze(n *ast.AnalyzeTableStmt) error {
	return r.maintain("analyze", n.TableNames, r.sample, statusOK)
}

func (r *request) sample(t *catalog.Table) error {
	return r.session.Server.Stats.Analyze(r.session.Cancel(), t)
}

// optimize rebuilds each table, as InnoDB does.
func (r *request) optimize(n *ast.OptimizeTableStmt) error {
	s := r.session
	return r.maintain("optimize", n.Tables, func(t *catalog.Table) error {
		s.Rollback() // the rebuild takes its own locks
		name := &ast.TableName{Schema: ast.NewCIStr(t.Database), Name: ast.NewCIStr(t.Name)}
		force := &parse.AlterTable{Table: name, Alterations: []parse.Alteration{&parse.Rebuild{}}}
		if _, err := ddl.Run(s, &parse.Statement{Node: force}); err != nil {
			return err
		}
		return r.withTable(t.Database, t.Name, r.sample)
	}, message{"note", "Table does not support optimize, doing recreate + analyze instead"}, statusOK)
}

func (r *request) tableMaintenance(n *parse.TableMaintenance) error {
	switch n.Operation {
	case "checksum":
		return r.checksum(n)
	case "repair":
		return r.maintain("repair", n.Tables, func(*catalog.Table) error { return nil },
			message{"note", "The storage engine for the table doesn't support repair"})
	}
	return r.maintain("check", n.Tables, r.checkTable, statusOK)
}

// maintain runs an operation on each table in turn, and reports for each its failure, or else success.
func (r *request) maintain(operation string, names []*ast.TableName, run func(*catalog.Table) error, success ...message) error {
	s := r.session
	var rows [][]value.Value
	for _, name := range names {
		database, err := s.DatabaseOr(name.Schema.O)
		if err != nil {
			return err
		}
		messages := success
		if err = r.withTable(database, name.Name.O, run); operation == "check" && sqlerr.WrongObject.Matches(err) {
			err = r.checkView(database, name.Name.O)
		}
		switch {
		case err == nil:
		case s.Fatal(err) != nil:
			return err
		case isCorrupt(err):
			messages = []message{{"Error", sqlerr.From(err).Message}, {"error", "Corrupt"}}
		default:
			messages = []message{{"Error", sqlerr.From(err).Message}, {"status", "Operation failed"}}
		}
		for _, m := range messages {
			rows = append(rows, []value.Value{value.Text(database + "." + name.Name.O), value.Text(operation), value.Text(m.kind), value.Text(m.text)})
		}
	}
	return r.reply(textColumns("Table", "Op", "Msg_type", "Msg_text"), rows)
}

// withTable commits, and runs an operation on a base table in a transaction that changes nothing.
func (r *request) withTable(database, name string, run func(*catalog.Table) error) error {
	s := r.session
	if err := s.Commit(); err != nil {
		return err
	}
	defer s.Rollback()
	t, err := s.OpenTable(database, name, false)
	if err != nil {
		return err
	}
	if t.View != nil || t.System {
		return sqlerr.WrongObject.New(database, name, "BASE TABLE")
	}
	return run(t)
}

func (r *request) checksum(n *parse.TableMaintenance) error {
	s := r.session
	var rows [][]value.Value
	for _, name := range n.Tables {
		database, err := s.DatabaseOr(name.Schema.O)
		if err != nil {
			return err
		}
		sum := value.Null // QUICK asks for a stored checksum, and there is none
		err = r.withTable(database, name.Name.O, func(t *catalog.Table) (err error) {
			if !n.Quick {
				sum, err = r.checksumOf(t)
			}
			return err
		})
		if err != nil {
			if s.Fatal(err) != nil {
				return err
			}
			s.Context.Add(sqlerr.LevelError, sqlerr.From(err))
		}
		rows = append(rows, []value.Value{value.Text(database + "." + name.Name.O), sum})
	}
	return r.reply(append(textColumns("Table"), value.ResultColumn{Name: "Checksum", Type: value.BigIntType(false)}), rows)
}

func (r *request) checksumOf(t *catalog.Table) (value.Value, error) {
	all := parse.SelectAll(t.Database, t.Name)
	all.Fields.Fields = nil
	for _, c := range t.Columns {
		if c.Role == catalog.RoleUser {
			all.Fields.Fields = append(all.Fields.Fields, &ast.SelectField{Expr: &ast.ColumnNameExpr{Name: &ast.ColumnName{Name: ast.NewCIStr(c.Name)}}})
		}
	}
	x, err := r.compile(&parse.Statement{Node: all}, all, arguments{})
	if err != nil {
		return value.Null, err
	}
	context := &r.session.Context
	defer func(own *time.Location) { context.Zone = own }(context.Zone)
	context.Zone = time.UTC
	var sink checksummer
	if err := x.executeQuery(nil, &sink, noLimit); err != nil {
		return value.Null, err
	}
	return value.Int(int64(sink.sum)), nil
}

// A checksummer adds up the CRC-32 of each row's text, so that the order of rows does not matter.
type checksummer struct {
	sum  uint32
	text []byte
}

func (c *checksummer) Columns([]value.ResultColumn) error {
	c.sum = 0
	return nil
}

func (c *checksummer) Row(row []value.Value) error {
	c.text = c.text[:0]
	for _, v := range row {
		length := -1
		if start := len(c.text); !v.IsNull() {
			c.text = v.AppendText(c.text)
			length = len(c.text) - start
		}
		c.text = binary.AppendVarint(c.text, int64(length))
	}
	c.sum += crc32.ChecksumIEEE(c.text)
	return nil
}

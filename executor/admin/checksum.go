package admin

import (
	"encoding/binary"
	"hash/crc32"
	"time"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/execute"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

func checksum(r *execute.Request, n *parse.TableMaintenance) error {
	s := r.Stmt
	var rows [][]value.Value
	for _, name := range n.Tables {
		database, err := s.Tables.DatabaseOr(name.Schema.O)
		if err != nil {
			return err
		}
		sum := value.Null // QUICK asks for a stored checksum, and there is none
		err = withTable(r, database, name.Name.O, func(r *execute.Request, t *catalog.Table) (err error) {
			if !n.Quick {
				sum, err = checksumOf(r, t)
			}
			return err
		})
		if err != nil {
			if s.Fatal(err) != nil {
				return err
			}
			s.Eval.Add(sqlerr.LevelError, sqlerr.From(err))
		}
		rows = append(rows, []value.Value{value.Text(database + "." + name.Name.O), sum})
	}
	return r.Reply(append(execute.TextColumns("Table"),
		value.ResultColumn{Name: "Checksum", Type: value.BigIntType(false)}), rows)
}

func checksumOf(r *execute.Request, t *catalog.Table) (value.Value, error) {
	all := parse.SelectAll(t.Database, t.Name)
	all.Fields.Fields = nil
	for _, c := range t.Columns {
		if c.Role == catalog.RoleUser {
			all.Fields.Fields = append(all.Fields.Fields,
				&ast.SelectField{Expr: &ast.ColumnNameExpr{Name: &ast.ColumnName{Name: ast.NewCIStr(c.Name)}}})
		}
	}
	var sink checksummer
	err := r.Nest(func(inner *execute.Frame) error {
		inner.Stmt.Eval.Zone = time.UTC
		x, err := inner.Compile(&parse.Statement{Node: all}, all, execute.Arguments{})
		if err != nil {
			return err
		}
		return x.RunQuery(nil, &sink, execute.NoLimit)
	})
	if err != nil {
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

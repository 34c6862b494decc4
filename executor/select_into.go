package executor

import (
	"bufio"
	"os"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/flatfile"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/wire"
)

var (
	errTooManyRows = sqlerr.Define(1172, "42000", "Result consisted of more than one row")
	errNoData      = sqlerr.Define(1329, "02000", "No data - zero rows fetched, selected, or processed")
)

func (r *request) selectInto(n *parse.SelectInto) (wire.Result, error) {
	x, err := r.compile(r.stmt, n.Query, r.args)
	if err != nil {
		return wire.Result{}, err
	}
	defer x.limitTime()()
	if n.File != nil {
		return r.selectIntoFile(x, n)
	}
	return r.selectIntoVariables(x, n.Variables)
}

func (r *request) selectIntoVariables(x *executable, variables []string) (wire.Result, error) {
	if len(x.query.Columns) != len(variables) {
		return wire.Result{}, sqlerr.ColumnCountsDiffer.New()
	}
	var result collector
	if err := x.executeQuery(r.args.values, &result, 2); err != nil {
		return wire.Result{}, err
	}
	if len(result.rows) == 0 {
		r.session.Context.Warn(errNoData.New())
		return wire.Result{}, nil
	}
	for i, name := range variables {
		if err := r.session.SetUserVariable(strings.ToLower(name), result.rows[0][i], result.columns[i].Type); err != nil {
			return wire.Result{}, err
		}
	}
	if len(result.rows) > 1 {
		return wire.Result{}, errTooManyRows.New()
	}
	return wire.Result{AffectedRows: 1}, nil
}

// selectIntoFile is SELECT ... INTO OUTFILE or DUMPFILE.
func (r *request) selectIntoFile(x *executable, n *parse.SelectInto) (wire.Result, error) {
	s := r.session
	charset, err := fileCharset(n.Charset, 0)
	if err != nil {
		return wire.Result{}, err
	}
	var sink fileSink
	err = r.fileDirectory().Create(n.File.FileName, func(file *os.File) error {
		sink.out = bufio.NewWriterSize(file, 64<<10)
		if n.File.Tp != ast.SelectIntoDumpfile {
			format := flatfile.FormatOf(n.File.FieldsInfo, n.File.LinesInfo, s.Vars.Mode)
			if sink.lines = flatfile.NewWriter(sink.out, format, charset, x.query.Columns); sink.lines.Warning != nil {
				s.Context.Warn(sink.lines.Warning)
			}
		}
		if err := x.executeQuery(r.args.values, &sink, noLimit); err != nil {
			return err
		}
		return sink.out.Flush()
	})
	return wire.Result{AffectedRows: sink.rows}, err
}

// A fileSink writes rows as lines or, if it has no writer for those, one row's bytes alone.
type fileSink struct {
	out     *bufio.Writer
	lines   *flatfile.Writer
	columns []value.ResultColumn
	rows    uint64
}

func (f *fileSink) Columns(columns []value.ResultColumn) error {
	f.columns = columns
	return nil
}

func (f *fileSink) Row(row []value.Value) error {
	if f.rows++; f.lines != nil {
		return f.lines.Write(row)
	} else if f.rows > 1 {
		return errTooManyRows.New()
	}
	for i, v := range row {
		raw := flatfile.Bytes(v, f.columns[i].Type, 0)
		if v.IsNull() {
			raw = "\x00"
		}
		if _, err := f.out.WriteString(raw); err != nil {
			return err
		}
	}
	return nil
}

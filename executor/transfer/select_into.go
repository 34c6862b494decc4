package transfer

import (
	"bufio"
	"os"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/execute"
	"github.com/percolite/percolite/executor/flatfile"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

var (
	errTooManyRows = sqlerr.Define(1172, "42000", "Result consisted of more than one row")
	errNoData      = sqlerr.Define(1329, "02000", "No data - zero rows fetched, selected, or processed")
)

// SelectInto is SELECT ... INTO.
func SelectInto(r *execute.Request, n *parse.SelectInto) error {
	x, err := r.Compile(r.Parsed, n.Query, r.Args)
	if err != nil {
		return err
	}
	defer x.LimitTime()()
	if n.File != nil {
		return selectIntoFile(r, x, n)
	}
	return selectIntoVariables(r, x, n.Targets)
}

func selectIntoVariables(r *execute.Request, x *execute.Executable, variables []parse.Target) error {
	if len(x.Query.Columns) != len(variables) {
		return sqlerr.ColumnCountsDiffer.New()
	}
	var result execute.Collector
	if err := x.RunQuery(r.Args.Values, &result, 2); err != nil {
		return err
	}
	if len(result.Rows) == 0 {
		r.Stmt.Warn(errNoData.New())
		return nil
	}
	for i, variable := range variables {
		if err := r.Stmt.Conn.SetUserVariable(variable.User, result.Rows[0][i], result.Described[i].Type); err != nil {
			return err
		}
	}
	if len(result.Rows) > 1 {
		return errTooManyRows.New()
	}
	r.Result = value.Result{AffectedRows: 1}
	return nil
}

// selectIntoFile is SELECT ... INTO OUTFILE or DUMPFILE.
func selectIntoFile(r *execute.Request, x *execute.Executable, n *parse.SelectInto) error {
	s := r.Stmt
	charset, err := fileCharset(n.Charset, 0)
	if err != nil {
		return err
	}
	var sink fileSink
	err = r.Stmt.Conn.Files().Create(n.File.FileName, func(file *os.File) error {
		sink.out = bufio.NewWriterSize(file, 64<<10)
		if n.File.Tp != ast.SelectIntoDumpfile {
			format := flatfile.FormatOf(n.File.FieldsInfo, n.File.LinesInfo, s.Vars.Mode)
			sink.lines = flatfile.NewWriter(sink.out, format, charset, x.Query.Columns)
			if sink.lines.Warning != nil {
				s.Warn(sink.lines.Warning)
			}
		}
		if err := x.RunQuery(r.Args.Values, &sink, execute.NoLimit); err != nil {
			return err
		}
		return sink.out.Flush()
	})
	r.Result = value.Result{AffectedRows: sink.rows}
	return err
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
	f.rows++
	if f.lines != nil {
		return f.lines.Write(row)
	}
	if f.rows > 1 {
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

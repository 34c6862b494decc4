// Package transfer moves rows between statements and what is outside the tables: LOAD DATA
// reads a file, and SELECT ... INTO writes a file or variables.
//
// The package is internal to Percolite and makes no promise to other programs.
package transfer

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/dml"
	"github.com/percolite/percolite/executor/execute"
	"github.com/percolite/percolite/executor/flatfile"
	"github.com/percolite/percolite/executor/query"
	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/sql/bind"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/collate"
	"github.com/percolite/percolite/txn"
)

// fileCharset returns the default collation of the character set that a statement names, or else fallback.
func fileCharset(name string, fallback value.Collation) (value.Collation, error) {
	if name == "" {
		return fallback, nil
	}
	collation, known := collate.LookupCharset(parse.CharsetName(name))
	if !known {
		return 0, sqlerr.UnknownCharset.New(name)
	}
	return collation, nil
}

// A loading is a LOAD DATA at work.
type loading struct {
	stmt    *session.Statement
	runtime *query.Runtime
	load    *dml.Load
	// batchSize is the most lines for one transaction, and more is set while the file may have others.
	batchSize int64
	more      bool
}

// LoadData is LOAD DATA and LOAD XML.
func LoadData(r *execute.Request, n *ast.LoadDataStmt) error {
	l, err := prepareLoad(r, n)
	if err != nil {
		return err
	}
	file, err := openFile(r, n)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // it was only read
	if err := l.load.Open(file, *cmp.Or(n.IgnoreLines, new(uint64))); err != nil {
		return err
	}
	if err := l.runBatches(); err != nil {
		return err
	}
	r.Result = l.load.Finish()
	return nil
}

func prepareLoad(r *execute.Request, n *ast.LoadDataStmt) (*loading, error) {
	s := r.Stmt
	charset, err := fileCharset(*cmp.Or(n.Charset, new(string)), s.Tables.DatabaseCollation())
	if err != nil {
		return nil, err
	}
	text := value.StringType(math.MaxInt32, charset, value.CoercibilityColumn)
	p, fields, err := bind.BindLoad(s.Environment(), r.BindRequest(r.Parsed, n, r.Args), text)
	if err != nil {
		return nil, err
	}
	x, err := r.Ready(p)
	if err != nil {
		return nil, err
	}
	s.RaiseWarnings(p)
	l := &loading{stmt: s, runtime: x.Runtime, batchSize: math.MaxInt64}
	// The user's own transaction is never cut up.
	if size := s.Vars.Named("tidb_dml_batch_size").Int(); size > 0 && s.Vars.Autocommit && !s.Tx.IsOpen() {
		l.batchSize = size
	}
	format := flatfile.FormatOf(n.FieldsInfo, n.LinesInfo, s.Vars.Mode)
	if n.Format != nil {
		format = flatfile.XMLFormat(n.LinesInfo)
	}
	l.load, err = dml.NewLoad(s, l.runtime, p.Statement.(*plan.Insert), fields, text, format)
	return l, err
}

func openFile(r *execute.Request, n *ast.LoadDataStmt) (io.ReadCloser, error) {
	if n.FileLocRef != ast.FileLocClient {
		return r.Stmt.Conn.Files().Open(n.Path)
	}
	if r.Stmt.Conn.Globals().Named("local_infile").Int() == 0 {
		return nil, sqlerr.LocalFilesOff.New()
	}
	return r.Out.LocalFile(n.Path)
}

// runBatches keeps the table's metadata lock from the first transaction to the last.
func (l *loading) runBatches() error {
	s := l.stmt
	for l.more = true; l.more; {
		committed := l.load.Lines()
		if _, err := s.RunOnce(l); err != nil && committed > 0 {
			failure := *s.ClientError(err)
			failure.Message += fmt.Sprintf("; the first %d rows of the file were committed", committed)
			return errors.Join(&failure, err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// Run implements session.Work, for one batch.
func (l *loading) Run(t txn.Txn) (_ value.Result, err error) {
	l.stmt.Attach(l.runtime, t, nil)
	defer l.runtime.Finish()
	l.more, err = l.load.Insert(l.batchSize)
	return value.Result{}, err
}

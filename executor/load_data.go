package executor

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/dml"
	"github.com/percolite/percolite/executor/flatfile"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/wire"
	"github.com/percolite/percolite/txn"
)

func (r *request) fileDirectory() flatfile.Directory {
	return flatfile.Directory(r.session.Server.Globals.Named("secure_file_priv").Str())
}

// fileCharset returns the default collation of the character set that a statement names, or else fallback.
func fileCharset(name string, fallback value.Collation) (value.Collation, error) {
	if name == "" {
		return fallback, nil
	}
	collation, known := value.LookupCharset(parse.CharsetName(name))
	if !known {
		return 0, sqlerr.UnknownCharset.New(name)
	}
	return collation, nil
}

// A loading is a LOAD DATA at work.
type loading struct {
	*executable
	load *dml.Load
	// batchSize is the most lines for one transaction, and more is set while the file may have others.
	batchSize int64
	more      bool
}

func (r *request) loadData(n *ast.LoadDataStmt) (wire.Result, error) {
	l, err := r.prepareLoad(n)
	if err != nil {
		return wire.Result{}, err
	}
	file, err := r.openFile(n)
	if err != nil {
		return wire.Result{}, err
	}
	defer file.Close() //nolint:errcheck // it was only read
	if err := l.load.Open(file, *cmp.Or(n.IgnoreLines, new(uint64))); err != nil {
		return wire.Result{}, err
	}
	if err := l.runBatches(); err != nil {
		return wire.Result{}, err
	}
	return l.load.Finish(), nil
}

func (r *request) prepareLoad(n *ast.LoadDataStmt) (*loading, error) {
	s := r.session
	charset, err := fileCharset(*cmp.Or(n.Charset, new(string)), s.DatabaseCollation())
	if err != nil {
		return nil, err
	}
	text := value.StringType(math.MaxInt32, charset, value.CoercibilityColumn)
	p, fields, err := plan.BindLoad(s, r.bindRequest(r.stmt, n, r.args), text)
	if err != nil {
		return nil, err
	}
	l := &loading{batchSize: math.MaxInt64}
	if l.executable, err = r.ready(p); err != nil {
		return nil, err
	}
	l.raiseWarnings()
	// The user's own transaction is never cut up.
	if size := s.Vars.Named("tidb_dml_batch_size").Int(); size > 0 && s.Vars.Autocommit && !s.InTransaction() {
		l.batchSize = size
	}
	format := flatfile.FormatOf(n.FieldsInfo, n.LinesInfo, s.Vars.Mode)
	l.load, err = dml.NewLoad(s, l.runtime, p.Statement.(*plan.Insert), fields, text, format)
	return l, err
}

func (r *request) openFile(n *ast.LoadDataStmt) (io.ReadCloser, error) {
	if n.FileLocRef != ast.FileLocClient {
		return r.fileDirectory().Open(n.Path)
	}
	if r.session.Server.Globals.Named("local_infile").Int() == 0 {
		return nil, sqlerr.LocalFilesOff.New()
	}
	return r.out.LocalFile(n.Path)
}

// runBatches keeps the table's metadata lock from the first transaction to the last.
func (l *loading) runBatches() error {
	s := l.conn.session
	for l.more = true; l.more; {
		committed := l.load.Lines()
		if _, err := s.RunOnce(l); err != nil && committed > 0 {
			failure := *s.Explain(err)
			failure.Message += fmt.Sprintf("; the first %d rows of the file were committed", committed)
			return errors.Join(&failure, err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// Run implements session.Work, for one batch.
func (l *loading) Run(t txn.Txn) (_ wire.Result, err error) {
	l.conn.session.Attach(l.runtime, t, nil)
	defer l.runtime.Finish()
	l.more, err = l.load.Insert(l.batchSize)
	return wire.Result{}, err
}

package query

import (
	"github.com/percolite/percolite/sql/builtin"
	"github.com/percolite/percolite/sql/plan"
)

// jsonTableScan streams the rows that JSON_TABLE makes of a document.
type jsonTableScan struct {
	r    *Runtime
	node *plan.JSONTable
	rows *builtin.JSONRows
}

func (s *jsonTableScan) Open() error {
	doc, err := s.node.Document.Eval(&s.r.Env)
	s.rows = s.node.Table.Rows(&s.r.Env, doc.JSON())
	return err
}

func (s *jsonTableScan) Next() (bool, error) {
	if err := s.r.checkCancel(); err != nil {
		return false, err
	}
	return s.rows.Next()
}

func (s *jsonTableScan) Close() { s.rows = nil }

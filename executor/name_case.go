package executor

import (
	"context"
	"fmt"
	"strings"

	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sysvar"
)

// keepNameCase stores a choice of lower_case_table_names, so that later starts and other servers make the same.
// It refuses to fold names while a database or a table has one that could then not be written.
func (e *Engine) keepNameCase(ctx context.Context, overrides map[string]string) error {
	v, err := sysvar.Lookup("lower_case_table_names")
	if _, chosen := overrides[v.Name]; !chosen || err != nil {
		return err
	}
	srv := e.server
	if schema := srv.Catalog.Schema(); srv.Globals.Settings().LowerCaseNames && !e.globals.IsStored(v) {
		for _, db := range schema.Databases() {
			names := []string{db.Name}
			for _, t := range schema.Tables(db.Name) {
				names = append(names, db.Name+"."+t.Name)
			}
			for _, name := range names {
				if name != strings.ToLower(name) {
					return fmt.Errorf("lower_case_table_names cannot be 1 while %s has capitals: rename it first", name)
				}
			}
		}
	}
	if srv.Globals.Settings().LowerCaseNames == e.globals.IsStored(v) {
		return nil
	}
	return e.globals.Set(ctx, v, srv.Globals.Get(v), parse.ScopeGlobal)
}

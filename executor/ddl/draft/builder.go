package draft

import (
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/sql/format"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// A Builder makes and checks drafts, under the settings of one statement.
type Builder struct{ stmt *session.Statement }

// NewBuilder returns a builder that raises its warnings in stmt.
func NewBuilder(stmt *session.Statement) *Builder { return &Builder{stmt: stmt} }

// unsupported is error 1235 for a clause, which it quotes.
func unsupported(clause ast.Node) error {
	text, err := format.Restore(clause)
	if err != nil {
		return err
	}
	return sqlerr.Unsupported(text)
}

// Strict reports whether sql_mode is strict.
func (b *Builder) Strict() bool { return b.stmt.Vars.Mode.Has(value.ModeStrict) }

// failIfStrict returns err in strict mode, and otherwise records it at the level.
func (b *Builder) failIfStrict(level sqlerr.Level, err *sqlerr.Error) error {
	if b.Strict() {
		return err
	}
	b.stmt.Eval.Add(level, err)
	return nil
}

func (b *Builder) switchedOn(variable string) bool {
	return b.stmt.Eval.IsTrue(b.stmt.Vars.Named(variable))
}

// ReadDefinition fills a draft from the clauses of CREATE TABLE.
func (b *Builder) ReadDefinition(d *Draft, stmt *parse.CreateTable) error {
	database := b.stmt.Tables.Schema().Database(d.Database)
	if database == nil {
		return sqlerr.UnknownDatabase.New(d.Database)
	}
	if len(stmt.Columns) > maxColumns {
		return sqlerr.TooManyColumns.New()
	}
	d.Collation = database.Collation
	defaultEngine := "default_storage_engine"
	if d.Temporary {
		defaultEngine = "default_tmp_storage_engine"
	}
	d.Engine = engines[strings.ToLower(b.stmt.Vars.Named(defaultEngine).String())]
	if err := b.applyOptions(d, stmt.Options); err != nil {
		return err
	}
	if err := checkStorageOptions(b, d, stmt.Options); err != nil {
		return err
	}
	for _, def := range stmt.Columns {
		c, err := b.defineColumn(d, def)
		if err != nil {
			return err
		}
		d.ColumnDrafts = append(d.ColumnDrafts, c)
	}
	for _, constraint := range stmt.Constraints {
		if err := b.addConstraint(d, constraint); err != nil {
			return err
		}
	}
	return b.setPartitioning(d, stmt.PartitionBy)
}

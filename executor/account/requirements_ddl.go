package account

import (
	"cmp"
	"slices"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/parse"
)

// CreateDatabase checks CREATE DATABASE.
func (c *Checker) CreateDatabase(n *ast.CreateDatabaseStmt) {
	c.database(n.Name.O, Create)
}

// AlterDatabase checks ALTER DATABASE.
func (c *Checker) AlterDatabase(n *ast.AlterDatabaseStmt) {
	c.database(n.Name.O, Alter)
}

// DropDatabase checks DROP DATABASE.
func (c *Checker) DropDatabase(n *ast.DropDatabaseStmt) {
	c.database(n.Name.O, Drop)
}

// DropTables checks DROP TABLE and DROP VIEW.
func (c *Checker) DropTables(n *ast.DropTableStmt) {
	for _, t := range n.Tables {
		if n.IsView {
			c.stored(t, Drop)
		} else if n.TemporaryKeyword == ast.TemporaryNone {
			c.tables(Drop, t)
		}
	}
}

// Truncate checks TRUNCATE.
func (c *Checker) Truncate(n *ast.TruncateTableStmt) {
	c.tables(Drop, n.Table)
}

// RenameTables checks RENAME TABLE.
func (c *Checker) RenameTables(n *ast.RenameTableStmt) {
	for _, pair := range n.TableToTables {
		c.stored(pair.OldTable, Alter|Drop)
		c.stored(pair.NewTable, Create|Insert)
	}
}

// CreateIndex checks CREATE INDEX.
func (c *Checker) CreateIndex(n *ast.CreateIndexStmt) {
	c.tables(Index, n.Table)
}

// DropIndex checks DROP INDEX.
func (c *Checker) DropIndex(n *ast.DropIndexStmt) {
	c.tables(Index, n.Table)
}

// Flashback checks FLASHBACK.
func (c *Checker) Flashback(n *ast.FlashBackTableStmt) {
	c.stored(n.Table, Select|Drop)
	c.stored(&ast.TableName{Schema: n.Table.Schema, Name: ast.NewCIStr(cmp.Or(n.NewName, n.Table.Name.O))},
		Create|Insert)
}

// CreateTable checks CREATE TABLE.
func (c *Checker) CreateTable(n *parse.CreateTable) {
	switch {
	case n.Temporary:
		c.database(n.Table.Schema.O, CreateTemporaryTables)
	case n.Select != nil:
		c.stored(n.Table, Create|Insert)
	default:
		c.stored(n.Table, Create)
	}
	if n.Like != nil {
		c.tables(Select, n.Like)
	}
	c.references(n.Table, n.Constraints)
}

func (c *Checker) references(child *ast.TableName, constraints []*parse.Constraint) {
	for _, constraint := range constraints {
		if constraint.Refer != nil {
			parent := constraint.Refer.Table
			database := cmp.Or(parent.Schema.O, child.Schema.O, c.Database)
			parts := constraint.Refer.IndexPartSpecifications
			if len(parts) == 0 || slices.ContainsFunc(parts, func(part *ast.IndexPartSpecification) bool {
				return part.Column == nil || c.account.OnColumn(database, parent.Name.O, part.Column.Name.O)&References == 0
			}) {
				c.stored(&ast.TableName{Schema: ast.NewCIStr(database), Name: parent.Name}, References)
			}
		}
	}
}

// AlterTable checks ALTER TABLE.
func (c *Checker) AlterTable(n *parse.AlterTable) {
	if len(n.Alterations) == 1 {
		if clause, ok := n.Alterations[0].(*parse.ChangePartitions); ok && clause.Operation == "TRUNCATE" {
			c.tables(Drop, n.Table)
			return
		}
	}
	c.tables(Alter, n.Table)
	for _, clause := range n.Alterations {
		switch clause := clause.(type) {
		case *parse.Add:
			c.references(n.Table, clause.Constraints)
		case *parse.ChangePartitions:
			if clause.Operation == "DROP" {
				c.tables(Drop, n.Table)
			}
		case *parse.RenameTable:
			if !c.isTemporary(cmp.Or(n.Table.Schema.O, c.Database), n.Table.Name.O) {
				c.stored(n.Table, Drop)
				c.stored(clause.NewName, Create|Insert)
			}
		}
	}
}

// ExchangePartition checks ALTER TABLE ... EXCHANGE PARTITION.
func (c *Checker) ExchangePartition(n *parse.ExchangePartition) {
	c.tables(Alter|Insert|Create|Drop, n.Table, n.With)
}

// PartitionMaintenance checks ALTER TABLE with ANALYZE, CHECK, OPTIMIZE or REPAIR PARTITION.
func (c *Checker) PartitionMaintenance(n *parse.PartitionMaintenance) {
	c.tables(Select, n.Table)
	if n.Operation != "check" {
		c.tables(Insert, n.Table)
	}
}

// CreateView checks CREATE VIEW and ALTER VIEW.
func (c *Checker) CreateView(n *parse.CreateView) {
	c.stored(n.Name, CreateView)
	if n.OrReplace {
		c.stored(n.Name, Drop)
	}
	c.definer(n.Definer)
}

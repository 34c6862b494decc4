package account

import (
	"cmp"
	"slices"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/parse"
)

// ForCreateDatabase checks CREATE DATABASE.
func ForCreateDatabase(c *Checker, n *ast.CreateDatabaseStmt) {
	c.database(n.Name.O, Create)
}

// ForAlterDatabase checks ALTER DATABASE.
func ForAlterDatabase(c *Checker, n *ast.AlterDatabaseStmt) {
	c.database(n.Name.O, Alter)
}

// ForDropDatabase checks DROP DATABASE.
func ForDropDatabase(c *Checker, n *ast.DropDatabaseStmt) {
	c.database(n.Name.O, Drop)
}

// ForDropTables checks DROP TABLE and DROP VIEW.
func ForDropTables(c *Checker, n *ast.DropTableStmt) {
	for _, t := range n.Tables {
		if n.IsView {
			c.stored(t, Drop)
		} else if n.TemporaryKeyword == ast.TemporaryNone {
			c.tables(Drop, t)
		}
	}
}

// ForTruncate checks TRUNCATE.
func ForTruncate(c *Checker, n *ast.TruncateTableStmt) {
	c.tables(Drop, n.Table)
}

// ForRenameTables checks RENAME TABLE.
func ForRenameTables(c *Checker, n *ast.RenameTableStmt) {
	for _, pair := range n.TableToTables {
		c.stored(pair.OldTable, Alter|Drop)
		c.stored(pair.NewTable, Create|Insert)
	}
}

// ForCreateIndex checks CREATE INDEX.
func ForCreateIndex(c *Checker, n *ast.CreateIndexStmt) {
	c.tables(Index, n.Table)
}

// ForDropIndex checks DROP INDEX.
func ForDropIndex(c *Checker, n *ast.DropIndexStmt) {
	c.tables(Index, n.Table)
}

// ForFlashback checks FLASHBACK.
func ForFlashback(c *Checker, n *ast.FlashBackTableStmt) {
	c.stored(n.Table, Select|Drop)
	c.stored(&ast.TableName{Schema: n.Table.Schema, Name: ast.NewCIStr(cmp.Or(n.NewName, n.Table.Name.O))},
		Create|Insert)
}

// ForCreateTable checks CREATE TABLE.
func ForCreateTable(c *Checker, n *parse.CreateTable) {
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

// ForAlterTable checks ALTER TABLE.
func ForAlterTable(c *Checker, n *parse.AlterTable) {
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

// ForExchangePartition checks ALTER TABLE ... EXCHANGE PARTITION.
func ForExchangePartition(c *Checker, n *parse.ExchangePartition) {
	c.tables(Alter|Insert|Create|Drop, n.Table, n.With)
}

// ForPartitionMaintenance checks ALTER TABLE with ANALYZE, CHECK, OPTIMIZE or REPAIR PARTITION.
func ForPartitionMaintenance(c *Checker, n *parse.PartitionMaintenance) {
	c.tables(Select, n.Table)
	if n.Operation != "check" {
		c.tables(Insert, n.Table)
	}
}

// ForCreateView checks CREATE VIEW and ALTER VIEW.
func ForCreateView(c *Checker, n *parse.CreateView) {
	c.stored(n.Name, CreateView)
	if n.OrReplace {
		c.stored(n.Name, Drop)
	}
	c.definer(n.Definer)
}

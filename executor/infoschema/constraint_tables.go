package infoschema

import (
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/format"
)

const (
	ofConstraint       = "CONSTRAINT_CATALOG:exact!, CONSTRAINT_SCHEMA:exact!, CONSTRAINT_NAME:64, "
	referentialActions = "NO ACTION|RESTRICT|CASCADE|SET NULL|SET DEFAULT!"
)

// constraintTables describe keys and checks.
var constraintTables = []systemTable{
	{InformationSchema, "TABLE_CONSTRAINTS",
		ofConstraint + "TABLE_SCHEMA:exact!, TABLE_NAME:exact!, CONSTRAINT_TYPE:exact!, ENFORCED:exact!",
		eachTable(addConstraints)},
	{InformationSchema, "TABLE_CONSTRAINTS_EXTENSIONS", ofConstraint + "TABLE_NAME:exact!, " + ofAttributes,
		eachTable(func(l *Lister, t *catalog.Table) error {
			for _, index := range t.DeclaredIndexes() {
				l.Add(theCatalog, t.Database, index.Name, t.Name)
			}
			return nil
		})},
	{InformationSchema, "KEY_COLUMN_USAGE", ofConstraint + ofTable + `COLUMN_NAME:64, ORDINAL_POSITION:uint32!,
		POSITION_IN_UNIQUE_CONSTRAINT:uint32, REFERENCED_TABLE_SCHEMA:exact, REFERENCED_TABLE_NAME:exact,
		REFERENCED_COLUMN_NAME:64`,
		eachTable(addKeyColumns)},
	{InformationSchema, "REFERENTIAL_CONSTRAINTS", ofConstraint + `UNIQUE_CONSTRAINT_CATALOG:exact!,
		UNIQUE_CONSTRAINT_SCHEMA:exact!, UNIQUE_CONSTRAINT_NAME:64, MATCH_OPTION:NONE|PARTIAL|FULL!,
		UPDATE_RULE:` + referentialActions + ", DELETE_RULE:" + referentialActions +
		", TABLE_NAME:exact!, REFERENCED_TABLE_NAME:exact!", eachTable(addReferences)},
	{InformationSchema, "CHECK_CONSTRAINTS", ofConstraint + "CHECK_CLAUSE:text!", eachTable(addChecks)},
}

func uniqueIndexes(t *catalog.Table) (unique []*catalog.Index) {
	for _, index := range t.DeclaredIndexes() {
		if index.Unique {
			unique = append(unique, index)
		}
	}
	return unique
}

func addConstraints(l *Lister, t *catalog.Table) error {
	add := func(name, kind string, enforced bool) {
		l.Add(theCatalog, t.Database, name, t.Database, t.Name, kind, YesNo(enforced))
	}
	for _, index := range uniqueIndexes(t) {
		add(index.Name, Choose(index.Primary, "PRIMARY KEY", "UNIQUE"), true)
	}
	for _, key := range t.ForeignKeys {
		add(key.Name, "FOREIGN KEY", true)
	}
	for _, check := range t.Checks {
		add(check.Name, "CHECK", check.Enforced)
	}
	return nil
}

func addKeyColumns(l *Lister, t *catalog.Table) error {
	for _, index := range uniqueIndexes(t) {
		for i, part := range index.Parts {
			if c := t.Columns[part.Column]; c.Role == catalog.RoleUser {
				l.Add(theCatalog, t.Database, index.Name, theCatalog, t.Database, t.Name, c.Name, i+1)
			}
		}
	}
	for _, key := range t.ForeignKeys {
		for i, position := range key.Columns {
			l.Add(theCatalog, t.Database, key.Name, theCatalog, t.Database, t.Name, t.Columns[position].Name, i+1,
				i+1, key.ParentDatabase, key.ParentTable, key.ParentColumns[i])
		}
	}
	return nil
}

func addReferences(l *Lister, t *catalog.Table) error {
	for _, key := range t.ForeignKeys {
		var uniqueName any
		if parent := l.Stmt.Tables.Schema().Table(key.ParentDatabase, key.ParentTable); parent != nil {
			if index := key.ParentIndex(parent); index != nil {
				uniqueName = index.Name
			}
		}
		l.Add(theCatalog, t.Database, key.Name, theCatalog, key.ParentDatabase, uniqueName, "NONE",
			key.OnUpdate.String(), key.OnDelete.String(), t.Name, key.ParentTable)
	}
	return nil
}

func addChecks(l *Lister, t *catalog.Table) error {
	for _, check := range t.Checks {
		l.Add(theCatalog, t.Database, check.Name, format.EscapeExpression(check.Expression))
	}
	return nil
}

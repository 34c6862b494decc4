package parse

import (
	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/auth"
)

func (r *reader) create() ast.StmtNode {
	switch {
	case r.startsProgram():
		return r.createProgram()
	case r.is("TABLE", "TEMPORARY"):
		return r.createTable()
	case r.is("INDEX", "UNIQUE", "FULLTEXT"), r.follows("SPATIAL", "INDEX"):
		return r.createIndex()
	case r.is("SPATIAL"):
		r.unsupported("CREATE SPATIAL REFERENCE SYSTEM")
	case r.is("USER", "ROLE"):
		return r.createUser()
	case r.acceptAny("DATABASE", "SCHEMA"):
		node := &ast.CreateDatabaseStmt{IfNotExists: r.accept("IF", "NOT", "EXISTS")}
		node.Name, node.Options = ast.NewCIStr(r.databaseName()), r.databaseOptions()
		return node
	}
	replaces := r.accept("OR", "REPLACE")
	view := r.view("CREATE")
	view.OrReplace = replaces
	return view
}

func (r *reader) alter() ast.StmtNode {
	switch {
	case r.startsProgram():
		return r.alterProgram()
	case r.accept("TABLE"):
		return r.alterTable()
	case r.is("USER"):
		return r.alterUser()
	case r.acceptAny("DATABASE", "SCHEMA"):
		return r.alterDatabase()
	}
	view := r.view("ALTER")
	if r.program != nil {
		r.fail(errNotInProgram.New("ALTER VIEW"))
	}
	view.OrReplace, view.MustExist = true, true
	return view
}

func (r *reader) drop() ast.StmtNode {
	switch {
	case r.is("TABLE", "TABLES", "TEMPORARY", "VIEW"):
		return r.dropTables()
	case r.is("USER", "ROLE"):
		return r.dropUser()
	case r.is("PREPARE"):
		return r.deallocate()
	case r.acceptAny("DATABASE", "SCHEMA"):
		return &ast.DropDatabaseStmt{IfExists: r.accept("IF", "EXISTS"), Name: ast.NewCIStr(r.databaseName())}
	case r.accept("INDEX"):
		node := &ast.DropIndexStmt{IndexName: r.name()}
		r.expect("ON")
		node.Table, node.LockAlg = r.tableName(), r.lockAndAlgorithm()
		return node
	}
	return r.dropProgram()
}

func (r *reader) dropTables() ast.StmtNode {
	node := &ast.DropTableStmt{IsView: r.accept("VIEW")}
	if !node.IsView {
		if r.accept("TEMPORARY") {
			node.TemporaryKeyword = ast.TemporaryLocal
		}
		r.expectAny("TABLE", "TABLES")
	}
	node.IfExists = r.accept("IF", "EXISTS")
	node.Tables = r.tableNames()
	r.acceptAny("RESTRICT", "CASCADE") // they have no effect in MySQL either
	return node
}

func (r *reader) rename() ast.StmtNode {
	if r.is("USER") {
		return r.renameUser()
	}
	r.expectAny("TABLE", "TABLES")
	return &ast.RenameTableStmt{TableToTables: listOf(r, func() *ast.TableToTable {
		old := r.tableName()
		r.expect("TO")
		return &ast.TableToTable{OldTable: old, NewTable: r.tableName()}
	})}
}

func (r *reader) truncate() ast.StmtNode {
	r.accept("TABLE")
	return &ast.TruncateTableStmt{Table: r.tableName()}
}

func (r *reader) flashback() ast.StmtNode {
	if !r.accept("TABLE") {
		r.unsupported("FLASHBACK of anything but a table")
	}
	node := &ast.FlashBackTableStmt{Table: r.tableName()}
	if r.accept("TO") {
		node.NewName = r.name()
	}
	return node
}

func (r *reader) alterDatabase() ast.StmtNode {
	// CHARSET and ENCRYPTION may be the name, or start an option.
	startsOption := r.is("CHARSET", "ENCRYPTION") &&
		!r.isAt(r.at+1, "DEFAULT", "CHARSET", "CHARACTER", "CHAR", "COLLATE", "ENCRYPTION", "READ")
	node := &ast.AlterDatabaseStmt{AlterDefaultDatabase: !r.isName() || startsOption}
	if !node.AlterDefaultDatabase {
		node.Name = ast.NewCIStr(r.databaseName())
	}
	node.Options = r.databaseOptions()
	for r.accept("READ", "ONLY") {
		node.Options = append(node.Options, r.readOnlyOption())
		node.Options = append(node.Options, r.databaseOptions()...)
	}
	r.require(node.Options != nil)
	return node
}

func (r *reader) databaseOptions() (options []*ast.DatabaseOption) {
	for {
		option, prefixed := &ast.DatabaseOption{}, r.accept("DEFAULT")
		switch {
		case r.acceptCharsetKeyword():
			r.optionalEquals()
			option.Tp, option.Value = ast.DatabaseOptionCharset, r.charsetName()
		case r.accept("COLLATE"):
			r.optionalEquals()
			option.Tp, option.Value = ast.DatabaseOptionCollate, r.collationName()
		case r.accept("ENCRYPTION"):
			r.optionalEquals()
			option.Tp, option.Value = ast.DatabaseOptionEncryption, r.string()
		default:
			r.require(!prefixed)
			return options
		}
		options = append(options, option)
	}
}

func (r *reader) optionalEquals() { r.acceptAny("=", ":=") }

var (
	viewAlgorithms = map[string]ast.ViewAlgorithm{
		"UNDEFINED": ast.AlgorithmUndefined, "MERGE": ast.AlgorithmMerge, "TEMPTABLE": ast.AlgorithmTemptable,
	}
	viewSecurities = map[string]ast.ViewSecurity{"DEFINER": ast.SecurityDefiner, "INVOKER": ast.SecurityInvoker}
)

// view reads what follows CREATE [OR REPLACE] or ALTER.
func (r *reader) view(verb string) *CreateView {
	node := &CreateView{Definer: &auth.UserIdentity{CurrentUser: true}}
	if r.accept("ALGORITHM", "=") {
		node.Algorithm = choose(r, viewAlgorithms)
	}
	if r.accept("DEFINER", "=") {
		node.Definer = r.user()
	}
	r.refuseMissingFeature(verb, r.at)
	if r.accept("SQL", "SECURITY") {
		node.Security = choose(r, viewSecurities)
	}
	r.expect("VIEW")
	node.Name, node.Columns = r.tableName(), r.names()
	r.expect("AS")
	r.scope = queryScope{view: true, printed: true}
	node.Select = r.queryTree()
	r.scope = queryScope{}
	if r.accept("WITH") {
		node.CheckOption = "CASCADED"
		if r.acceptAny("CASCADED", "LOCAL") {
			node.CheckOption = r.word(r.at - 1)
		}
		r.expect("CHECK", "OPTION")
	}
	return node
}

func (r *reader) createTable() ast.StmtNode {
	node := &CreateTable{Temporary: r.accept("TEMPORARY")}
	r.expect("TABLE")
	node.IfNotExists = r.accept("IF", "NOT", "EXISTS")
	node.Table = r.tableName()
	switch {
	case r.accept("LIKE"):
		node.Like = r.tableName()
		return node
	case r.accept("(", "LIKE"):
		node.Like = r.tableName()
		r.expect(")")
		return node
	case r.is("(") && !r.opensQuery(r.at):
		node.Elements = r.elements()
	}
	for r.startsTableOption() {
		node.Options = r.tableOption(node.Options)
		if r.accept(",") {
			r.require(r.startsTableOption())
		}
	}
	node.Unfinished = r.accept("START", "TRANSACTION")
	node.PartitionBy = r.partitionBy()
	node.Unfinished = node.Unfinished || r.accept("START", "TRANSACTION")
	if !r.atEnd() && !node.Unfinished {
		node.OnDuplicate = r.duplicateHandling()
		r.accept("AS")
		node.Select = r.queryTree()
	}
	return node
}

// elements reads columns and constraints in parentheses.
func (r *reader) elements() (elements Elements) {
	r.parenthesizedList(func() { r.element(&elements) }, false)
	return elements
}

func (r *reader) element(elements *Elements) {
	if !r.isName() {
		elements.Constraints = append(elements.Constraints, r.constraint())
		return
	}
	column := r.columnDefinition()
	if r.is("REFERENCES") {
		column.Options = append(column.Options, &ast.ColumnOption{Tp: ast.ColumnOptionReference, Refer: r.references()})
	}
	elements.Columns = append(elements.Columns, column)
}

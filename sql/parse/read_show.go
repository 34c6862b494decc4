package parse

import (
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/auth"
)

// A showForm is one form of SHOW.
type showForm struct {
	words []string
	kind  ast.ShowStmtType
	// rest, unless nil, reads what follows the words.
	rest func(*reader, *ast.ShowStmt)
}

var showForms []showForm

func init() {
	define := func(spellings string, kind ast.ShowStmtType, rest func(*reader, *ast.ShowStmt)) {
		for spelling := range strings.SplitSeq(spellings, ", ") {
			showForms = append(showForms, showForm{strings.Fields(spelling), kind, rest})
		}
	}
	filtered, ofDatabase := (*reader).showFilter, (*reader).showOfDatabase
	define("DATABASES, SCHEMAS", ast.ShowDatabases, filtered)
	define("TABLES, FULL TABLES, EXTENDED TABLES, EXTENDED FULL TABLES", ast.ShowTables, ofDatabase)
	define("TABLE STATUS", ast.ShowTableStatus, ofDatabase)
	define("OPEN TABLES", ast.ShowOpenTables, ofDatabase)
	define("TRIGGERS, FULL TRIGGERS", ast.ShowTriggers, ofDatabase)
	define("EVENTS", ast.ShowEvents, ofDatabase)
	define("COLUMNS, FULL COLUMNS, EXTENDED COLUMNS, EXTENDED FULL COLUMNS, "+
		"FIELDS, FULL FIELDS, EXTENDED FIELDS, EXTENDED FULL FIELDS", ast.ShowColumns, (*reader).showOfTable)
	define("INDEX, INDEXES, KEYS, EXTENDED INDEX, EXTENDED INDEXES, EXTENDED KEYS", ast.ShowIndex,
		(*reader).showOfTable)
	define("PROCEDURE STATUS", ast.ShowProcedureStatus, filtered)
	define("FUNCTION STATUS", ast.ShowFunctionStatus, filtered)
	define("CREATE DATABASE, CREATE SCHEMA", ast.ShowCreateDatabase, (*reader).showCreateDatabase)
	define("CREATE TABLE", ast.ShowCreateTable, (*reader).showCreateTable)
	define("CREATE VIEW", ast.ShowCreateView, (*reader).showCreateTable)
	define("CREATE USER", ast.ShowCreateUser, func(r *reader, n *ast.ShowStmt) { n.User = r.user() })
	define("GRANTS", ast.ShowGrants, (*reader).showGrants)
	define("VARIABLES, GLOBAL VARIABLES, SESSION VARIABLES, LOCAL VARIABLES", ast.ShowVariables, filtered)
	define("STATUS, GLOBAL STATUS, SESSION STATUS, LOCAL STATUS", ast.ShowStatus, filtered)
	define("CHARSET, CHARACTER SET, CHAR SET", ast.ShowCharset, filtered)
	define("COLLATION", ast.ShowCollation, filtered)
	define("WARNINGS", ast.ShowWarnings, (*reader).showLimit)
	define("ERRORS", ast.ShowErrors, (*reader).showLimit)
	define("COUNT ( * ) WARNINGS", ast.ShowWarnings, nil)
	define("COUNT ( * ) ERRORS", ast.ShowErrors, nil)
	define("PROCESSLIST, FULL PROCESSLIST", ast.ShowProcessList, nil)
	define("ENGINES, STORAGE ENGINES", ast.ShowEngines, nil)
	define("PLUGINS", ast.ShowPlugins, nil)
	define("PRIVILEGES", ast.ShowPrivileges, nil)
	define("PROFILES", ast.ShowProfiles, nil)
}

func (r *reader) show() ast.StmtNode {
	if node := r.showReplication(); node != nil {
		return node
	}
	if r.isProgramKind(r.at+1) && r.accept("CREATE") {
		return &ShowCreateProgram{Kind: r.programKind(), Name: r.tableName()}
	}
	if r.accept("ENGINE") {
		return &ShowEngine{Engine: r.engineOrAll(), Status: r.expectAny("STATUS", "MUTEX", "LOGS") == "STATUS"}
	}
	at := slices.IndexFunc(showForms, func(form showForm) bool { return r.accept(form.words...) })
	r.require(at >= 0)
	form := showForms[at]
	node := &ast.ShowStmt{Tp: form.kind}
	for _, word := range form.words {
		switch word {
		case "FULL":
			node.Full = true
		case "EXTENDED":
			node.Extended = true
		case "GLOBAL":
			node.GlobalScope = true
		case "COUNT":
			node.CountWarningsOrErrors = true
		}
	}
	if form.rest != nil {
		form.rest(r, node)
	}
	return node
}

func (r *reader) showFilter(node *ast.ShowStmt) {
	switch {
	case node.Tp != ast.ShowIndex && r.accept("LIKE"):
		pattern := r.textLiteral
		if r.isKind(tokenParam) {
			pattern = r.param
		}
		node.Pattern = &ast.PatternLikeOrIlikeExpr{Pattern: r.expressionTree(pattern), Escape: '\\', IsLike: true}
		r.completeLike(node.Pattern)
	case r.accept("WHERE"):
		node.Where = r.expressionTree(r.expression)
	}
}

func (r *reader) showOfDatabase(node *ast.ShowStmt) {
	if r.acceptAny("FROM", "IN") {
		node.DBName = r.databaseName()
	}
	r.showFilter(node)
}

func (r *reader) showOfTable(node *ast.ShowStmt) {
	r.expectAny("FROM", "IN")
	node.Table = r.tableName()
	if r.acceptAny("FROM", "IN") { // it wins over a database in the table's name
		node.Table.Schema = ast.NewCIStr(r.databaseName())
	}
	r.showFilter(node)
}

func (r *reader) showCreateDatabase(node *ast.ShowStmt) {
	node.IfNotExists = r.accept("IF", "NOT", "EXISTS")
	node.DBName = r.databaseName()
}

func (r *reader) showCreateTable(node *ast.ShowStmt) { node.Table = r.tableName() }

func (r *reader) showGrants(node *ast.ShowStmt) {
	if !r.accept("FOR") {
		return
	}
	node.User = r.user()
	if r.accept("USING") {
		node.Roles = listOf(r, func() *auth.RoleIdentity {
			role := r.user()
			return &auth.RoleIdentity{Username: role.Username, Hostname: role.Hostname}
		})
	}
}

func (r *reader) showLimit(node *ast.ShowStmt) {
	if !r.accept("LIMIT") {
		return
	}
	node.Limit = &ast.Limit{Count: r.expressionTree(r.rowCount)}
	if r.accept(",") {
		node.Limit.Offset, node.Limit.Count = node.Limit.Count, r.expressionTree(r.rowCount)
	} else if r.accept("OFFSET") {
		node.Limit.Offset = r.expressionTree(r.rowCount)
	}
}

func (r *reader) engineOrAll() string {
	if r.accept("ALL") {
		return "ALL"
	}
	return r.nameOrString()
}

package parse

import (
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"
)

// mendDefinition mends CREATE, ALTER and DROP.
func (m *mender) mendDefinition() {
	kind := m.objectKind()
	switch {
	case m.isAny(kind, "IGNORE", "GLOBAL", "HYPO"): // ALTER IGNORE TABLE, GLOBAL TEMPORARY and HYPO INDEX are TiDB's
		m.reject(kind)
	case m.is(kind, "INDEX"):
		m.rejectIf(kind + 1)
		m.rejectIndexExtensions(kind, len(m.tokens))
	case m.is(0, "DROP"):
	case m.is(kind, "VIEW"):
		m.mendView(kind)
	case m.is(kind, "USER"):
		m.refusePasswordOptions()
	case m.isAny(kind, "DATABASE", "SCHEMA"):
		if m.is(m.find(kind, "READ")+1, "ONLY") {
			m.unsupported("read-only databases")
		}
	case m.is(kind, "TABLE"):
		c := m.cursor(m.skip(kind+1, "IF", "NOT", "EXISTS"))
		c.tableName()
		m.refusePartitioning(c.at)
		m.mendStorageOptions(c.at)
		if m.is(0, "ALTER") {
			for from, to := range m.items(c.at) {
				m.mendAlteration(from, to)
			}
		} else if m.is(c.at, "(") && m.startsQuery(c.at) {
			m.insertBefore(c.at, "AS")
		} else if m.is(c.at, "(") && !m.is(c.at+1, "LIKE") {
			m.mendTableElements(c.at + 1)
		}
	}
}

// rejectIf refuses an IF [NOT] EXISTS that only TiDB and MariaDB allow.
func (m *mender) rejectIf(i int) {
	if m.is(i, "IF") {
		m.reject(i)
	}
}

func (m *mender) refusePartitioning(from int) {
	i := m.find(from, "PARTITION", "SELECT", "REMOVE")
	if m.is(i, "PARTITION") || m.follows(i, "REMOVE", "PARTITIONING") {
		m.unsupported("partitioning")
	}
}

// mendStorageOptions respells two options that only tell an engine how to lay out its files, and refuses those of other servers.
func (m *mender) mendStorageOptions(from int) {
	for i := from; i < len(m.tokens) && !m.is(i, "SELECT"); i++ {
		value := m.skip(i+1, "=")
		if m.is(i, "ENGINE_ATTRIBUTE") && m.kind(value) == tokenString {
			m.replace(i, "SECONDARY_ENGINE_ATTRIBUTE")
		} else if m.is(i, "AUTOEXTEND_SIZE") && m.kind(value) == tokenInteger {
			m.replace(value, QuoteName(m.text(value)))
		} else if m.is(i, "ROW_FORMAT") && strings.HasPrefix(strings.ToUpper(m.text(value)), "TOKUDB") ||
			m.follows(i, "FORCE", "AUTO_INCREMENT") || m.isAny(i, "IGNORE", "REPLACE") && i == len(m.tokens)-1 {
			m.reject(i + 1)
		}
	}
}

// rejectIndexExtensions refuses what only TiDB lets follow a key's columns, or a column's PRIMARY KEY or UNIQUE.
func (m *mender) rejectIndexExtensions(from, to int) {
	for i := from; i < to; i = m.after(i) {
		isOption := m.isAny(i-1, ")", "KEY", "UNIQUE") && !m.isAny(i+1, "(", "USING", "TYPE", "ON") && i > from+1
		if m.is(i, "WHERE") || isOption && m.isAny(i, "CLUSTERED", "NONCLUSTERED", "GLOBAL", "LOCAL") {
			m.reject(i)
		}
	}
}

// rejectQualifier refuses a table's name before that of the column at token i.
func (m *mender) rejectQualifier(i int) {
	if m.is(i+1, ".") {
		m.reject(i + 1)
	}
}

func (m *mender) mendView(kind int) {
	query, end := m.find(kind, "AS")+1, len(m.tokens)
	if m.find(query, "INTO") < end {
		m.fail(errViewClause.New("INTO"))
	}
	check := CheckOptionNone
	if m.follows(end-2, "CHECK", "OPTION") {
		check, end = ast.CheckOptionCascaded, end-3
		if m.is(end, "LOCAL") {
			check = ast.CheckOptionLocal
		}
		if m.isAny(end, "LOCAL", "CASCADED") {
			end--
		}
		m.cursor(end).expect("WITH")
		m.drop(end, len(m.tokens))
	}
	m.replace(0, "CREATE")
	finally(m, func(view *ast.CreateViewStmt) ast.StmtNode {
		view.CheckOption = check
		view.Select.SetText(nil, m.span(query, end))
		if m.is(0, "CREATE") {
			return view
		}
		if view.OrReplace {
			m.reject(1)
		}
		view.OrReplace = true
		return &AlterView{View: view}
	})
}

func (m *mender) mendAlteration(from, to int) {
	target := m.skip(from+1, "COLUMN")
	if m.isAny(from, "DROP", "CHANGE", "ALTER") {
		m.rejectQualifier(target)
	}
	switch {
	case m.is(from, "ADD") && m.is(target, "("):
		m.mendTableElements(target + 1)
	case m.isAny(from, "ADD", "MODIFY"):
		m.mendTableElement(target, to)
	case m.is(from, "CHANGE"):
		m.rejectIf(target)
		m.mendColumn(target+1, to)
	case m.follows(from, "DROP", "CONSTRAINT"):
		name := m.cursor(from + 2).name()
		m.replaceAlteration(from, from+3, to, &ast.AlterTableSpec{
			Tp: AlterTableDropConstraint, Constraint: &ast.Constraint{Name: name},
		})
	case m.is(from, "DROP"):
		m.rejectIf(target)
		m.rejectIf(m.skip(target+1, "KEY"))
	case m.is(from, "ALTER") && m.follows(target+1, "SET", "DEFAULT", "("):
		m.keepParentheses(target + 3)
		m.parenthesize(target+3, m.after(target+3))
	case m.is(from, "ALTER") && m.is(target+1, "SET") && m.isAny(target+2, "VISIBLE", "INVISIBLE"):
		spec := &ast.AlterTableSpec{Tp: AlterTableColumnVisibility, Visibility: ast.IndexVisibilityVisible}
		spec.OldColumnName = &ast.ColumnName{Name: ast.NewCIStr(m.cursor(target).name())}
		if m.is(target+2, "INVISIBLE") {
			spec.Visibility = ast.IndexVisibilityInvisible
		}
		m.replaceAlteration(from, target+3, to, spec)
	}
}

// replaceAlteration puts spec in the place of the tokens from from to to, all of which must have been read.
func (m *mender) replaceAlteration(from, read, to int, spec *ast.AlterTableSpec) {
	if read != to {
		m.reject(read)
	}
	m.drop(from, to)
	m.replace(from, "ALTER INDEX "+mark(m, func(*ast.AlterTableSpec) ast.Node { return spec })+" VISIBLE")
}

func (m *mender) mendTableElements(first int) {
	for from, to := range m.items(first) {
		m.mendTableElement(from, to)
	}
}

func (m *mender) mendTableElement(from, to int) {
	m.rejectIf(from)
	m.rejectIndexExtensions(from, to)
	i, symbol := m.skip(from, "CONSTRAINT"), ""
	if i > from && m.isName(i) {
		i, symbol = i+1, m.unquoted(i)
	}
	switch {
	case m.is(i, "FULLTEXT"):
		m.unsupported("full-text indexes")
	case m.is(i, "SPATIAL"):
		m.unsupported("spatial data types")
	case m.is(i, "UNIQUE"):
		// The index's own name wins over the constraint's.
		if name := m.skip(m.skip(i+1, "KEY"), "INDEX"); m.isName(name) {
			m.drop(from, i)
		}
	case m.follows(i, "FOREIGN", "KEY", "IF"):
		m.reject(i + 2)
	case m.follows(i, "FOREIGN", "KEY") && symbol == "" && m.isName(i+2):
		index := m.unquoted(i + 2)
		m.replace(i+2, mark(m, func(key *ast.Constraint) ast.Node {
			key.Name, key.InColumnName = "", index
			return key
		}))
	case m.isAny(i, "KEY", "INDEX"):
		if m.rejectIf(i + 1); i > from {
			m.reject(i)
		}
	case m.isName(from):
		m.mendColumn(from, to)
	}
}

// mendColumn mends the definition of the column that token name names.
func (m *mender) mendColumn(name, to int) {
	if m.kind(name) == tokenWord && m.isName(name) { // some of TiDB's keywords would start another clause
		m.replace(name, QuoteName(m.text(name)))
	}
	m.rejectQualifier(name)
	m.mendType(name + 1)
	for i := name + 2; i < to; i = m.after(i) {
		switch {
		case m.isAny(i, "AS", "GENERATED") && m.is(i-1, "NULL"), m.is(i, "CURRENT_DATE"):
			m.reject(i)
		case m.follows(i, "NOT", "SECONDARY"): // there is no secondary engine to keep it from
			m.drop(i, i+2)
		case m.is(i, "DEFAULT") && !m.isAny(i-1, "SET", "SERIAL", "STORAGE", "COLUMN_FORMAT"):
			m.mendDefault(i + 1)
		case m.is(i, "UNICODE") && (i == name+2 || m.is(i-1, ")")):
			m.unsupported("character set ucs2")
		case m.is(i, "ASCII") && !m.isAny(i-1, "SET", "CHARSET", "AFTER", "REFERENCES", "CONSTRAINT"):
			m.replace(i, "CHARACTER SET latin1")
		case m.is(i, "BYTE") && (i == name+2 || m.is(i-1, ")")):
			m.replace(i, "CHARACTER SET binary")
		case m.isAny(i, "VISIBLE", "INVISIBLE") && !m.isAny(i-1, "AFTER", "REFERENCES", "CONSTRAINT"):
			option := &ast.ColumnOption{Tp: ColumnOptionVisible}
			if m.is(i, "INVISIBLE") {
				option.Tp = ColumnOptionInvisible
			}
			m.replace(i, "CONSTRAINT "+mark(m, func(*ast.ColumnOption) ast.Node { return option })+" CHECK (1)")
		}
	}
}

// mendDefault lets any expression in parentheses be a default, and no function but NOW outside them.
func (m *mender) mendDefault(i int) {
	switch {
	case m.is(i, "("):
		m.keepParentheses(i)
	case m.isAny(i, "DATE", "TIME", "TIMESTAMP") && m.kind(i+1) == tokenString:
		m.drop(i, i+1) // the column's own type reads the string
	case m.isAny(i, "NOW", "CURRENT_TIMESTAMP", "LOCALTIME", "LOCALTIMESTAMP"):
	case m.is(i+1, "("), m.isName(i) && !m.isIntroducer(i):
		m.reject(i)
	}
}

// keepParentheses disguises the parentheses at token open as a call, which the grammar does not drop.
func (m *mender) keepParentheses(open int) {
	m.insertBefore(open, mark(m, func(disguise *ast.FuncCallExpr) ast.Node {
		if len(disguise.Args) != 1 {
			m.reject(m.find(open+1, ","))
			return disguise
		}
		return &ast.ParenthesesExpr{Expr: disguise.Args[0]}
	}))
}

// mendType mends the type, of a column or of a cast, that starts at token i.
func (m *mender) mendType(i int) {
	if m.kind(i) != tokenWord {
		return
	}
	switch word := strings.ToUpper(m.text(i)); {
	case spatialTypes[word]:
		m.unsupported("spatial data types")
	case word == "VECTOR":
		m.reject(i)
	case word == "NCHAR", word == "NVARCHAR", word == "NATIONAL":
		// The grammar reads these as CHAR and VARCHAR, and forgets that they are utf8mb3.
		end, plain := i+1, "CHAR"
		for m.isAny(end, "CHAR", "CHARACTER", "VARCHAR", "VARCHARACTER", "VARYING") {
			end++
		}
		if strings.Contains(strings.ToUpper(m.span(i, end)), "VAR") {
			plain = "VARCHAR"
		}
		m.drop(i, end)
		m.replace(i, plain)
		if m.is(end, "(") {
			i = m.link(end)
		}
		m.insertAfter(i, "CHARACTER SET utf8mb3")
		m.warn(errNational.New())
	}
}

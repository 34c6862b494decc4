package parse

import "github.com/pingcap/tidb/pkg/parser/ast"

// acceptInto reads an INTO clause, if one comes next. TiDB's parser sees nothing of it.
func (r *reader) acceptInto() bool {
	if !r.is("INTO") {
		return false
	}
	defer r.discard(r.mark())
	r.advance()
	node := r.scope.into
	switch {
	case r.scope.view:
		r.failLater(errViewClause.New("INTO"))
	case node == nil:
		r.failLater(errMisplacedInto.New())
	case node.hasTarget():
		r.failLater(errMultipleInto.New())
	}
	if node == nil {
		node = &SelectInto{}
	}
	r.intoTarget(node)
	return true
}

func (n *SelectInto) hasTarget() bool { return n.File != nil || n.Targets != nil }

func (r *reader) intoTarget(node *SelectInto) {
	switch {
	case r.kind(r.at+1) == tokenString && r.accept("DUMPFILE"):
		node.File = &ast.SelectIntoOption{Tp: ast.SelectIntoDumpfile, FileName: r.string()}
	case r.accept("OUTFILE"):
		node.File = &ast.SelectIntoOption{Tp: ast.SelectIntoOutfile, FileName: r.string()}
		if r.acceptCharsetKeyword() {
			node.Charset = r.charsetName()
		}
		node.File.FieldsInfo, node.File.LinesInfo = r.fieldsClause(), r.linesClause()
	default:
		node.Targets = listOf(r, r.target)
	}
}

func (r *reader) fieldsClause() *ast.FieldsClause {
	if !r.acceptAny("FIELDS", "COLUMNS") {
		return nil
	}
	clause := &ast.FieldsClause{}
	for more := true; more; more = r.is("TERMINATED", "OPTIONALLY", "ENCLOSED", "ESCAPED") {
		switch r.expectAny("TERMINATED", "OPTIONALLY", "ENCLOSED", "ESCAPED") {
		case "TERMINATED":
			clause.Terminated = r.delimiter()
		case "OPTIONALLY":
			r.expect("ENCLOSED")
			clause.Enclosed, clause.OptEnclosed = r.shortDelimiter(), true
		case "ENCLOSED":
			clause.Enclosed = r.shortDelimiter()
		case "ESCAPED":
			clause.Escaped = r.shortDelimiter()
		}
	}
	return clause
}

func (r *reader) linesClause() *ast.LinesClause {
	if !r.accept("LINES") {
		return nil
	}
	clause := &ast.LinesClause{}
	for more := true; more; more = r.is("TERMINATED", "STARTING") {
		if r.expectAny("TERMINATED", "STARTING") == "STARTING" {
			clause.Starting = r.delimiter()
		} else {
			clause.Terminated = r.delimiter()
		}
	}
	return clause
}

func (r *reader) delimiter() *string {
	r.expect("BY")
	return new(r.bytes())
}

func (r *reader) shortDelimiter() *string {
	delimiter := r.delimiter()
	if len(*delimiter) > 1 {
		r.failLater(errFieldSeparator.New())
	}
	return delimiter
}

func (r *reader) loadData() ast.StmtNode {
	node := &ast.LoadDataStmt{FileLocRef: ast.FileLocServerOrRemote}
	if r.expectAny("DATA", "XML") == "XML" {
		node.Format = new("XML")
	}
	r.acceptAny("LOW_PRIORITY", "CONCURRENT") // they mean nothing to a transactional table
	r.accept("FROM")
	if r.accept("LOCAL") {
		node.FileLocRef = ast.FileLocClient
	}
	if r.is("URL", "S3") {
		r.unsupported("LOAD DATA from " + r.next())
	}
	r.expect("INFILE")
	node.Path = r.string()
	if r.is("COUNT", "IN") {
		r.unsupported("bulk loading")
	}
	node.OnDuplicate = r.duplicateHandling()
	if node.FileLocRef == ast.FileLocClient && node.OnDuplicate == ast.OnDuplicateKeyHandlingError {
		node.OnDuplicate = ast.OnDuplicateKeyHandlingIgnore
	}
	r.expect("INTO", "TABLE")
	node.Table = r.tableName()
	if r.accept("PARTITION") {
		r.require(r.is("("))
		node.Table.PartitionNames = r.names()
	}
	if r.acceptCharsetKeyword() {
		node.Charset = new(r.charsetName())
	}
	var rowTag *string
	if r.accept("ROWS", "IDENTIFIED", "BY") {
		rowTag = new(r.bytes())
	}
	node.FieldsInfo, node.LinesInfo = r.fieldsClause(), r.linesClause()
	if rowTag != nil && node.LinesInfo == nil { // to MySQL the two clauses are one
		node.LinesInfo = &ast.LinesClause{Terminated: rowTag}
	}
	if r.accept("IGNORE") {
		node.IgnoreLines = new(r.number(64))
		r.expectAny("LINES", "ROWS")
	}
	if r.is("(") {
		r.parenthesizedList(func() { r.loadTarget(node) }, true)
	}
	if r.accept("SET") {
		node.ColumnAssignments = listOf(r, r.loadAssignment)
	}
	if r.is("PARALLEL", "MEMORY", "ALGORITHM") {
		r.unsupported("bulk loading")
	}
	return node
}

func (r *reader) duplicateHandling() ast.OnDuplicateKeyHandlingType {
	switch {
	case r.accept("REPLACE"):
		return ast.OnDuplicateKeyHandlingReplace
	case r.accept("IGNORE"):
		return ast.OnDuplicateKeyHandlingIgnore
	}
	return ast.OnDuplicateKeyHandlingError
}

func (r *reader) loadTarget(node *ast.LoadDataStmt) {
	target := &ast.ColumnNameOrUserVar{}
	if r.isUserVariable() {
		target.UserVar = &ast.VariableExpr{Name: r.userVariable()}
	} else {
		target.ColumnName = r.columnName()
		node.Columns = append(node.Columns, target.ColumnName)
	}
	node.ColumnsAndUserVars = append(node.ColumnsAndUserVars, target)
}

func (r *reader) loadAssignment() *ast.Assignment {
	column := r.columnName()
	r.equals()
	return &ast.Assignment{Column: column, Expr: r.valueOrDefault()}
}

// valueOrDefault reads an expression or DEFAULT, and returns its tree.
func (r *reader) valueOrDefault() ast.ExprNode {
	if r.word(r.at+1) != "(" && r.accept("DEFAULT") {
		return &ast.DefaultExpr{}
	}
	return r.expressionTree(r.expression)
}

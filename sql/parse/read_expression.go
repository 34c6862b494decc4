package parse

import (
	"strings"
	"time"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// The rules for expressions have the five levels of MySQL's grammar. They find where each operand ends, and leave
// precedence within a level to TiDB's parser.

// expression reads conditions joined by AND, OR and XOR.
func (r *reader) expression() {
	r.descend()
	for more := true; more; more = r.acceptLogicalOperator() {
		for !r.mode.Has(value.ModeHighNotPrecedence) && r.accept("NOT") {
		}
		r.comparison()
	}
	r.depth--
}

// descend bounds the recursion that no parenthesis marks.
func (r *reader) descend() {
	r.depth++
	if r.depth > maxTreeDepth {
		r.fail(sqlerr.NestedTooDeep.New(maxTreeDepth))
	}
}

func (r *reader) expressions() { r.list(r.expression) }

func (r *reader) expressionOrDefault() {
	if r.is("DEFAULT") && r.word(r.at+1) != "(" {
		r.advance()
	} else {
		r.expression()
	}
}

func (r *reader) acceptLogicalOperator() bool {
	switch r.next() {
	case "AND", "OR", "XOR":
	case "&&":
		r.warn(errDeprecated.New("&&", "AND"))
	case "||":
		r.warn(errDeprecated.New("|| as a synonym for OR", "OR"))
	default:
		return false
	}
	r.advance()
	return true
}

// comparison reads predicates joined by comparison operators, and the IS that may follow.
func (r *reader) comparison() {
	r.predicate()
	for {
		switch operator := r.next(); operator {
		case "=", "<", ">", "<=", ">=", "<>", "!=", "<=>":
			r.advance()
			if r.is("ALL") || r.is("ANY", "SOME") && r.word(r.at+1) == "(" {
				r.require(operator != "<=>")
				r.advance()
				r.subquery()
			} else {
				r.predicate()
			}
		case "IS":
			r.advance()
			r.accept("NOT")
			if r.expectAny("NULL", "TRUE", "FALSE", "UNKNOWN") != "NULL" {
				return
			}
		default:
			return
		}
	}
}

func (r *reader) predicate() {
	from := r.mark()
	r.arithmetic()
	if r.accept("NOT") {
		r.require(r.is("IN", "BETWEEN", "LIKE", "REGEXP", "RLIKE"))
	}
	switch r.next() {
	case "IN":
		r.advance()
		if r.opensQuery(r.at) {
			r.subquery()
		} else {
			r.parenthesized(r.expressions)
		}
	case "BETWEEN":
		r.advance()
		r.arithmetic()
		r.expect("AND")
		r.descend()
		r.predicate()
		r.depth--
	case "LIKE":
		r.advance()
		r.likePattern()
	case "REGEXP", "RLIKE":
		r.advance()
		r.regexpPattern()
	case "SOUNDS":
		if r.skip("SOUNDS", "LIKE") {
			r.soundsLike(r.takeExpression(from))
		}
	case "MEMBER":
		if r.skip("MEMBER", "OF") || r.word(r.at+1) == "(" && r.skip("MEMBER") {
			r.write("MEMBER OF")
			r.parenthesized(r.operand)
		}
	}
}

// likePattern reads a pattern and its ESCAPE, which TiDB's grammar knows only as a string of one byte.
func (r *reader) likePattern() {
	from := r.mark()
	r.operand()
	if !r.skip("ESCAPE") {
		return
	}
	escape := r.expressionTree(r.operand)
	switch e := Bare(escape).(type) {
	case *ast.ColumnNameExpr:
		r.failLater(sqlerr.WrongArguments.New("ESCAPE")) // it may not vary from row to row
	case *Literal:
		isString := e.Value.Kind() == value.KindText || e.Value.Kind() == value.KindBytes
		if isString && e.Form == FormPlain && len(e.Value.Str()) <= 1 {
			r.write("ESCAPE")
			r.writeString(e.Value.Str())
			return
		}
	}
	r.place(&EscapedPattern{Pattern: r.takeExpression(from), Escape: escape})
}

// regexpPattern reads a pattern, in which TiDB's grammar allows no arithmetic.
func (r *reader) regexpPattern() {
	from := r.mark()
	r.operand()
	if end := r.at; r.moreArithmetic() > end {
		r.place(r.takeExpression(from))
	}
}

// soundsLike reads the right side of SOUNDS LIKE, which MySQL defines and shows as a comparison of two SOUNDEX.
func (r *reader) soundsLike(left ast.ExprNode) {
	r.write("(SOUNDEX(")
	r.place(left)
	r.write(") = SOUNDEX(")
	r.arithmetic()
	r.write("))")
}

// arithmetic reads operands joined by the operators on numbers and bits.
func (r *reader) arithmetic() {
	r.operand()
	r.moreArithmetic()
}

// moreArithmetic reads what follows the first operand, and returns the token at which it stopped.
func (r *reader) moreArithmetic() int {
	for {
		switch r.next() {
		case "+", "-":
			r.advance()
			if r.startsInterval() {
				r.interval()
			} else {
				r.operand()
			}
		case "*", "/", "%", "DIV", "MOD", "|", "&", "^", "<<", ">>":
			r.advance()
			r.operand()
		default:
			return r.at
		}
	}
}

// startsInterval tells INTERVAL (1) DAY from the function INTERVAL, which has several arguments.
func (r *reader) startsInterval() bool {
	if !r.is("INTERVAL") {
		return false
	}
	if open := r.at + 1; r.word(open) == "(" && !r.opensQuery(open) {
		for i := open + 1; i < r.after(open)-1; i = r.after(i) {
			if r.word(i) == "," {
				return false
			}
		}
	}
	return true
}

func (r *reader) interval() {
	r.expect("INTERVAL")
	if r.is("(") {
		r.apart(r.expression) // TiDB's parser would see a call of the function
	} else {
		r.expression()
	}
	r.timeUnit()
}

// intervalSum reads "INTERVAL 1 DAY + date", whose date runs to the end of the expression, as in MySQL.
func (r *reader) intervalSum() {
	r.apart(func() {
		r.interval()
		r.expect("+")
		r.apart(r.expression)
	})
}

func (r *reader) timeUnit() {
	r.require(simpleTimeUnits[r.next()] || compoundTimeUnits[r.next()])
	r.advance()
}

// operand reads a primary with its prefixes, its COLLATE and, if that concatenates, "||".
func (r *reader) operand() {
	for more := true; more; more = r.mode.Has(value.ModePipesAsConcat) && r.accept("||") {
		for r.acceptPrefix() {
		}
		r.primary()
		for r.accept("COLLATE") {
			r.nameOrBinary()
		}
	}
}

func (r *reader) acceptPrefix() bool {
	switch r.next() {
	case "+", "-", "~", "BINARY":
	case "!":
		r.warn(errDeprecated.New("!", "NOT"))
	case "NOT":
		r.require(r.mode.Has(value.ModeHighNotPrecedence))
	default:
		return false
	}
	r.advance()
	return true
}

func (r *reader) primary() {
	switch {
	case r.isKind(tokenParam):
		r.param()
	case r.isKind(tokenVariable):
		r.variable()
	case r.acceptLiteral():
	case r.opensQuery(r.at):
		r.subquery()
	case r.is("("):
		r.parenthesized(r.expressions)
	case r.accept("EXISTS"):
		r.subquery()
	case r.accept("CASE"):
		r.caseExpression()
	case r.skip("{"):
		r.odbcEscape()
	case r.startsInterval():
		r.intervalSum()
	case r.acceptBuiltin():
	case r.program != nil && r.acceptLocal():
	default:
		r.columnOrCall()
	}
}

var odbcTypes = map[string]struct {
	keyword string
	code    value.Code
}{"d": {"DATE", value.TypeDate}, "t": {"TIME", value.TypeTime}, "ts": {"TIMESTAMP", value.TypeDateTime}}

func spells(code value.Code, text string) bool {
	_, err := (&value.Context{Zone: time.UTC}).TemporalLiteral(code, text)
	return err == nil
}

// odbcEscape reads the rest of "{kind expression}". It is a date or a time only if its string spells one of that kind.
func (r *reader) odbcEscape() {
	r.require(r.isName())
	kind, temporal := odbcTypes[strings.ToLower(r.unquoted(r.at))]
	r.at++
	if temporal && r.isKind(tokenString) && r.word(r.at+1) == "}" && spells(kind.code, r.unquoted(r.at)) {
		r.write(kind.keyword)
		r.advance()
	} else {
		r.write("(")
		r.expression()
		r.write(")")
	}
	r.require(r.skip("}"))
}

// variable reads a variable, or an assignment to one, which TiDB's grammar does not take as an operand.
func (r *reader) variable() {
	if !r.isUserVariable() || r.word(r.at+1) != ":=" {
		r.advance()
		r.require(r.text(r.at-1) != "@@")
		if r.is(".") && strings.HasPrefix(r.text(r.at-1), "@@") {
			r.unsupported("structured system variables")
		}
		return
	}
	r.apart(func() {
		r.advance()
		r.advance()
		r.expression()
	})
}

func (r *reader) caseExpression() {
	if !r.is("WHEN") {
		r.expression()
	}
	r.require(r.is("WHEN"))
	for r.accept("WHEN") {
		r.expression()
		r.expect("THEN")
		r.expression()
	}
	if r.accept("ELSE") {
		r.expression()
	}
	r.expect("END")
}

// columnOrCall reads a column, with a JSON path if one follows, or a call of a function that has no grammar of its own.
func (r *reader) columnOrCall() {
	if r.isName() && r.word(r.at+1) == "(" {
		name := r.unquoted(r.at)
		r.quotedCallee()
		r.parenthesizedList(func() { r.argument(name) }, true)
		return
	}
	from := r.at
	r.column()
	switch {
	case r.is("(") && r.at == from+3:
		r.parenthesizedList(r.expression, true)
	case r.acceptAny("->", "->>"):
		r.string()
	}
}

// argument reads an argument of an ordinary function. Only a loadable one, which cannot exist, may give it an alias.
func (r *reader) argument(function string) {
	r.expression()
	defer r.discard(r.mark())
	if r.acceptFieldAlias() {
		r.failLater(sqlerr.FunctionParameters.New(function))
	}
}

// quotedCallee passes a function's name in quotes, so that TiDB's parser applies no grammar of its own to the call.
func (r *reader) quotedCallee() {
	r.writeName(r.unquoted(r.at))
	r.at++
}

package parse

import (
	"math"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/value"
)

// A builtin is a function whose calls MySQL's grammar spells out.
type builtin struct {
	// read reads a call, from the function's name on.
	read func(*reader)
	// bare is set if the parentheses may be left out.
	bare bool
	// tight is set if the name is an ordinary one unless "(" touches it, or the sql_mode has IGNORE_SPACE.
	tight bool
}

var builtins = map[string]builtin{}

func init() {
	const tight, bare, many = "tight", "bare", math.MaxInt
	define := func(names, spelling string, read func(*reader)) {
		for name := range strings.FieldsSeq(names) {
			builtins[name] = builtin{read: read, bare: spelling == bare, tight: spelling == tight}
		}
	}
	define("DATABASE SCHEMA USER ROW_COUNT", "", plainCall(0, 0))
	define("ASCII CHARSET COLLATION DATE DAY HOUR MICROSECOND MINUTE MONTH QUARTER REVERSE SECOND TIME YEAR", "",
		plainCall(1, 1))
	define("TIMESTAMP WEEK", "", plainCall(1, 2))
	define("LEFT RIGHT REPEAT TRUNCATE", "", plainCall(2, 2))
	define("FORMAT", "", plainCall(2, 3))
	define("IF REPLACE", "", plainCall(3, 3))
	define("COALESCE GROUPING", "", plainCall(1, many))
	define("INTERVAL", "", plainCall(2, many))
	define("MOD", "", call(arguments(2, 2)))
	define("INSERT", "", call(arguments(4, 4)))
	define("ROW", "", call(arguments(2, many)))
	define("DEFAULT VALUES", "", call((*reader).column))
	define("CURRENT_USER CURRENT_DATE UTC_DATE", bare, call(arguments(0, 0)))
	define("CURDATE SESSION_USER SYSTEM_USER", tight, call(arguments(0, 0)))
	define("CURRENT_TIME CURRENT_TIMESTAMP LOCALTIME LOCALTIMESTAMP UTC_TIME UTC_TIMESTAMP", bare,
		call((*reader).precision))
	define("NOW CURTIME SYSDATE", tight, call((*reader).precision))
	define("DATE_ADD DATE_SUB", tight, call((*reader).dateAndInterval))
	define("ADDDATE SUBDATE", tight, call((*reader).dateAndDays))
	define("TIMESTAMPADD TIMESTAMPDIFF", "", call((*reader).unitAndTwoValues))
	define("EXTRACT", tight, call((*reader).extractArguments))
	define("GET_FORMAT", "", call((*reader).getFormatArguments))
	define("CHAR CHARACTER", "", call((*reader).charArguments))
	define("POSITION", tight, call((*reader).positionArguments))
	define("SUBSTRING SUBSTR MID", tight, call((*reader).substringArguments))
	define("TRIM", tight, call((*reader).trimArguments))
	define("WEIGHT_STRING", "", (*reader).weightString)
	define("CAST", tight, (*reader).cast)
	define("CONVERT", "", (*reader).convert)
	define("JSON_VALUE", "", (*reader).jsonValue)
	define("MATCH", bare, func(r *reader) { r.apart(r.match) })

	define("AVG", "", aggregate((*reader).distinctArgument))
	define("MIN MAX SUM", tight, aggregate((*reader).distinctArgument))
	define("BIT_AND BIT_OR BIT_XOR STD STDDEV STDDEV_POP STDDEV_SAMP VARIANCE VAR_POP VAR_SAMP JSON_ARRAYAGG", tight,
		aggregate((*reader).aggregatedArgument))
	define("JSON_OBJECTAGG", tight, aggregate((*reader).aggregatedPair))
	define("GROUP_CONCAT", tight, aggregate((*reader).groupConcatArguments))
	define("COUNT", tight, (*reader).count)
	define("ST_COLLECT", tight, (*reader).collect)

	define("ROW_NUMBER RANK DENSE_RANK CUME_DIST PERCENT_RANK", "", windowFunction(arguments(0, 0)))
	define("NTILE", "", windowFunction((*reader).stableInteger))
	define("LEAD LAG", "", valueFunction((*reader).leadArguments))
	define("FIRST_VALUE LAST_VALUE", "", valueFunction((*reader).expression))
	define("NTH_VALUE", "", valueFunction((*reader).nthValueArguments))
}

// acceptBuiltin reads a call of a builtin, if one comes next.
func (r *reader) acceptBuiltin() bool {
	if r.next() == "" {
		return false
	}
	function, ok := builtins[r.next()]
	called := r.word(r.at+1) == "(" && (!function.tight || r.touchesNext(r.at) || r.mode.Has(value.ModeIgnoreSpace))
	if !ok || r.isName() && !called {
		return false
	}
	if !called && !function.bare {
		r.at++
		r.reject()
	}
	function.read(r)
	return true
}

// openCall passes a function's name and its "(", which TiDB's lexer too wants to touch.
func (r *reader) openCall() {
	if r.skip("CHARACTER") {
		r.write("CHAR")
	} else {
		r.advance()
	}
	r.copy = append(r.copy, '(')
	r.at++
}

// call is the rule for a call whose arguments have the given rule.
func call(arguments func(*reader)) func(*reader) {
	return func(r *reader) {
		if r.word(r.at+1) != "(" {
			r.advance()
			return
		}
		r.openCall()
		arguments(r)
		r.expect(")")
	}
}

// plainCall is the rule for a call that differs from that of any other function only in how its arguments are counted.
func plainCall(least, most int) func(*reader) {
	read := arguments(least, most)
	return func(r *reader) {
		r.quotedCallee()
		r.parenthesized(func() { read(r) })
	}
}

// arguments is the rule for a number of expressions.
func arguments(least, most int) func(*reader) {
	return func(r *reader) {
		for n := 0; n < least || n < most && r.is(","); n++ {
			if n > 0 {
				r.expect(",")
			}
			r.expression()
		}
	}
}

func (r *reader) precision() {
	switch {
	case r.is(")"):
	case r.stored:
		r.expression()
	default:
		r.number(31)
	}
}

func (r *reader) dateAndInterval() {
	r.expression()
	r.expect(",")
	r.interval()
}

func (r *reader) dateAndDays() {
	r.expression()
	r.expect(",")
	if r.startsInterval() {
		r.interval()
	} else {
		r.expression()
	}
}

func (r *reader) unitAndTwoValues() {
	choose(r, simpleTimeUnits)
	for range 2 {
		r.expect(",")
		r.expression()
	}
}

func (r *reader) extractArguments() {
	r.timeUnit()
	r.expect("FROM")
	r.expression()
}

func (r *reader) getFormatArguments() {
	r.expectAny("DATE", "TIME", "DATETIME", "TIMESTAMP")
	r.expect(",")
	r.expression()
}

func (r *reader) charArguments() {
	r.expressions()
	if r.accept("USING") {
		r.charsetName()
	}
}

func (r *reader) positionArguments() {
	r.arithmetic()
	r.expect("IN")
	r.expression()
}

func (r *reader) substringArguments() {
	r.expression()
	beforeLength := ","
	if r.expectAny(",", "FROM") == "FROM" {
		beforeLength = "FOR"
	}
	r.expression()
	if r.accept(beforeLength) {
		r.expression()
	}
}

func (r *reader) trimArguments() {
	sided := r.acceptAny("LEADING", "TRAILING", "BOTH")
	if !sided || !r.is("FROM") {
		r.expression()
	}
	if sided || r.is("FROM") {
		r.expect("FROM")
		r.expression()
	}
}

func (r *reader) weightString() {
	from := r.mark()
	r.openCall()
	r.expression()
	switch {
	case r.accept("AS"):
		r.expectAny("CHAR", "CHARACTER", "BINARY")
		r.expect("(")
		r.require(r.stored || strings.Trim(r.text(r.at), "0") != "")
		r.number(63)
		r.expect(")")
	case r.is(","): // the form with two lengths and flags, which TiDB's grammar lacks
		r.write(")")
		node := r.takeExpression(from).(*ast.FuncCallExpr)
		for range 3 {
			r.expect(",")
			node.Args = append(node.Args, NewLiteral(value.Uint(r.looseNumber(true))))
		}
		r.expect(")")
		r.discard(from)
		r.place(&FlaggedWeightString{Call: node})
		return
	}
	r.expect(")")
}

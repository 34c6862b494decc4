package format

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/value"
)

// synonyms maps the other names of functions to those that MySQL prints.
var synonyms = map[string]string{
	"adddate": "date_add", "atan2": "atan", "ceil": "ceiling", "character_length": "char_length",
	"current_date": "curdate", "current_time": "curtime", "current_timestamp": "now", "day": "dayofmonth",
	"insert_func": "insert", "lcase": "lower", "localtime": "now", "localtimestamp": "now", "mid": "substr",
	"octet_length": "length", "position": "locate", "power": "pow", "schema": "database", "session_user": "user",
	"sha1": "sha", "subdate": "date_sub", "substring": "substr", "system_user": "user", "ucase": "upper",
}

// FunctionName returns the name by which MySQL refers to the function of a call.
func FunctionName(call *ast.FuncCallExpr) string {
	return cmp.Or(synonyms[call.FnName.L], call.FnName.L)
}

// callForms spells the calls that are not a name and a list, by name and number of
// arguments. In a form, $1 is the first argument, and #1 the same in upper case.
var callForms = map[string]string{
	"bin/1": "conv($1,10,2)", "oct/1": "conv($1,10,8)", "mod/2": "($1 % $2)", "round/1": "round($1,0)",
	"instr/2": "locate($2,$1)", "trim/2": "trim($2 from $1)", "trim/3": "trim($3 $2 from $1)",
	"date/1": "cast($1 as date)", "datediff/2": "(to_days($1) - to_days($2))",
	"weekofyear/1": "week($1,3)", "yearweek/1": "yearweek($1,0)", "extract/2": "extract($1 from $2)",
	"date_add/3": "($1 + interval $2 $3)", "date_sub/3": "($1 - interval $2 $3)",
	"timestampadd/3": "($3 + interval $2 $1)", "timestampdiff/3": "timestampdiff(#1,$2,$3)",
	"get_format/2": "get_format(#1, $2)",
}

var temporalLiterals = map[string]string{
	ast.DateLiteral: "DATE", ast.TimeLiteral: "TIME", ast.TimestampLiteral: "TIMESTAMP",
}

func (p *printer) call(e *ast.FuncCallExpr) {
	name, args := FunctionName(e), e.Args
	form := callForms[name+"/"+strconv.Itoa(len(args))]
	var last value.Value
	if len(args) > 0 {
		if literal, ok := args[len(args)-1].(*parse.Literal); ok {
			last = literal.Value
		}
	}
	switch {
	case e.Schema.L != "", name == "weight_string" && len(args) > 1:
		p.restore(e)
	case form != "":
		p.fill(form, args)
	case temporalLiterals[name] != "":
		p.print(temporalLiterals[name] + parse.QuoteString(last.Str()))
	case name == "convert" && len(args) == 2:
		p.print("convert(", args[0], " using "+parse.CharsetName(last.Str())+")")
	case name == "char_func" && len(args) > 1:
		p.print("char(", args[:len(args)-1], either(last.IsNull(), " using "+parse.CharsetName(last.Str()), ""), ")")
	default:
		p.print(name+"(", args, ")")
	}
}

func (p *printer) fill(form string, args []ast.ExprNode) {
	for {
		i := strings.IndexAny(form, "$#")
		if i < 0 {
			p.print(form)
			return
		}
		p.print(form[:i])
		arg := args[form[i+1]-'1']
		if word := KeywordOf(arg); word != "" {
			p.print(either(form[i] == '#', strings.ToLower(word), word))
		} else {
			p.expression(arg)
		}
		form = form[i+2:]
	}
}

// KeywordOf returns the word that an argument such as DAY or LEADING is, or "".
func KeywordOf(arg ast.ExprNode) string {
	switch arg := arg.(type) {
	case *ast.TimeUnitExpr:
		return arg.Unit.String()
	case *ast.TrimDirectionExpr:
		return arg.Direction.String()
	case *ast.GetFormatSelectorExpr:
		return arg.Selector.String()
	}
	return ""
}

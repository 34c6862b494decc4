package parse

import (
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/format"

	"github.com/percolite/percolite/sql/internal/golden"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

func readLines(t testing.TB, path string) []string {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(string(text), "\n")
}

func TestStatements(t *testing.T) {
	p := New()
	golden.Check(t, "testdata/statements.txt", func(sql string) string { return outcome(p, sql, value.DefaultMode) })
}

func outcome(p *Parser, sql string, mode value.Mode) string {
	statement, err := p.Parse(sql, mode)
	if err != nil {
		e := sqlerr.From(err)
		return fmt.Sprint("error ", e.Code, ": ", e.Message[max(strings.Index(e.Message, "near '"), 0):])
	}
	text := describe(reflect.ValueOf(statement.Node))
	if query, ok := statement.Node.(*ast.SelectStmt); ok && query.From == nil && query.Where == nil {
		var names []string
		for _, field := range query.Fields.Fields {
			names = append(names, FieldName(field))
		}
		text += fmt.Sprintf(" named %q", names)
	}
	return text
}

// describe prints as SQL what reads back that way, and otherwise the fields that are set.
func describe(v reflect.Value) string {
	switch node := v.Interface().(type) {
	case ast.CIStr:
		return node.O
	case *InsertedValue:
		return "new." + node.Column.O
	case *ast.BinaryOperationExpr:
		return describe(reflect.ValueOf(node.L)) + " " + node.Op.String() + " " + describe(reflect.ValueOf(node.R))
	case ast.ExprNode, *ast.SelectStmt, *ast.SetOprStmt,
		*ast.TableName, *ast.ColumnName, *ast.TableRefsClause, *ast.Limit:
		text, _ := restore(node.(ast.Node))
		return text
	case interface{ CompactStr() string }:
		return fmt.Sprint(node)
	}
	var parts []string
	switch v.Kind() {
	case reflect.Interface:
		if clause, ok := v.Interface().(ColumnAlteration); ok {
			return fmt.Sprintf("%T of %s ", clause, clause.Target()) + describe(v.Elem())
		} else if clause, ok := v.Interface().(Alteration); ok {
			return fmt.Sprintf("%T ", clause) + describe(v.Elem())
		}
		return describe(v.Elem())
	case reflect.Pointer:
		return describe(v.Elem())
	case reflect.Slice:
		for i := range v.Len() {
			parts = append(parts, describe(v.Index(i)))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case reflect.Struct:
		for field, content := range v.Fields() {
			if field.IsExported() && !content.IsZero() && (content.Kind() != reflect.Slice || content.Len() > 0) {
				parts = append(parts, field.Name+":"+describe(content))
			}
		}
		return "{" + strings.Join(parts, " ") + "}"
	case reflect.Int:
		return fmt.Sprint(v.Int())
	}
	return fmt.Sprint(v.Interface())
}

func TestModes(t *testing.T) {
	for _, c := range []struct {
		mode      value.Mode
		sql, want string
	}{
		{value.ModeANSIQuotes, `select "a\", 'b' from "t"`, "SELECT `a\\`,'b' FROM `t`"},
		{value.ModeNoBackslashEscapes, `select a like 'x\' from t`, "SELECT `a` LIKE 'x\\\\' ESCAPE '' FROM `t`"},
		{value.ModePipesAsConcat, "select a || b from t", "SELECT CONCAT(`a`, `b`) FROM `t`"},
		{value.ModeIgnoreSpace, "select count (*) from t", "SELECT COUNT(1) FROM `t`"},
	} {
		if got := outcome(New(), c.sql, c.mode); got != c.want {
			t.Errorf("%s under %s: got %s, want %s", c.sql, c.mode, got, c.want)
		}
	}
}

func TestSplit(t *testing.T) {
	for _, c := range [][3]string{
		{"a ';' /* ; */; b; c", "a ';' /* ; */", "b; c"},
		{"a; ; -- done", "a", ""},
		{"a; /*!40101 b */", "a", "/*!40101 b */"},
		{"a '; b", "a '; b", ""},
	} {
		if first, rest := Split(c[0], value.CollationDefault, value.DefaultMode); first != c[1] || rest != c[2] {
			t.Errorf("Split(%q) = %q, %q", c[0], first, rest)
		}
	}
}

func TestLimits(t *testing.T) {
	repeat := strings.Repeat
	for name, c := range map[string]struct {
		sql  string
		code uint16
	}{
		"many comments":     {"select 1" + repeat("/**/", 3_000_000), 0},
		"long OR":           {"select 1" + repeat(" or a = 1", 30_000), 0},
		"long UNION":        {"select 1" + repeat(" union select 1", 15_000), 0},
		"long VALUES":       {"insert into t values (a)" + repeat(",(1)", 300_000), 0},
		"literal VALUES":    {"insert into t values (1)" + repeat(",(1)", 1_100_000), 0},
		"too many rows":     {"insert into t values (1)" + repeat(",(1)", 2_100_000), 3170},
		"other VALUES":      {"insert into t values (a)" + repeat(",(1)", 1_100_000), 3170},
		"many parentheses":  {"select " + repeat("(", 3000) + "1" + repeat(")", 3000), 0},
		"more parentheses":  {"select " + repeat("(", 1_000_000), 1436},
		"deep tree":         {"select 1" + repeat("+1", 20_000), 1436},
		"too many tokens":   {"select " + repeat("~", 9_000_000) + "1", 3170},
		"too many joins":    {"select 1 from t" + repeat(" join t", 30_000), 3170},
		"adjacent strings":  {"select " + repeat("'a' ", 1000), 3170},
		"inner assignments": {"select " + repeat("1+@a:=", 1000) + "1", 0},
		"deep assignments":  {"select " + repeat("1+@a:=", 9000) + "1", 1436},
		"deep CASE":         {"select " + repeat("case ", 100_000), 1436},
		"deep BETWEEN":      {"select 1" + repeat(" between 1 and 1", 100_000), 1436},
		"deep ODBC joins":   {"select 1 from " + repeat("{oj ", 100_000), 1436},
		"many placed nodes": {"select 1" + repeat(", (@a := 1) sounds like b", 20_000), 0},
		"many locks":        {"select 1 from t" + repeat(" for update", 100), 3170},
	} {
		var code uint16
		if _, err := New().Parse(c.sql, value.DefaultMode); err != nil {
			code = sqlerr.From(err).Code
		}
		if code != c.code {
			t.Errorf("%s: got error %d, want %d", name, code, c.code)
		}
	}
}

func TestParameterize(t *testing.T) {
	golden.Check(t, "testdata/parameterize.txt", func(sql string) string {
		var shape Shape
		if !shape.Lift(sql, value.DefaultMode, 0) {
			return "as it stands"
		}
		return fmt.Sprintf("%s %v", shape.Text, shape.Literals)
	})
}

func TestParameterizeDoesNotAllocate(t *testing.T) {
	var shape Shape
	if n := testing.AllocsPerRun(10, func() {
		shape.Lift("UPDATE t SET c = LOWER('x'), d = d + 1.50 WHERE id = -5", value.DefaultMode, 0)
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func sampleStatements(t testing.TB) (statements []string) {
	for _, line := range append(readLines(t, "testdata/statements.txt"), readLines(t, "testdata/parameterize.txt")...) {
		if line != "" && line[0] != '>' && line[0] != '#' {
			statements = append(statements, line)
		}
	}
	return statements
}

// checkText checks that nothing panics, that no placeholder is left in a tree, and
// that a statement parses exactly when its shape does.
func checkText(t *testing.T, p *Parser, sql string, mode value.Mode) {
	defer func() {
		if cause := recover(); cause != nil {
			t.Errorf("%q: panic: %v", sql, cause)
		}
	}()
	first, rest := Split(sql, value.CollationDefault, mode)
	if !strings.HasPrefix(sql, first) || !strings.HasSuffix(sql, rest) {
		t.Errorf("%q: Split gave %q and %q", sql, first, rest)
	}
	statement, err := p.Parse(sql, mode)
	if err == nil {
		text, _ := restore(statement.Node)
		if strings.Contains(text, "`"+tablePlaceholder) && !strings.Contains(sql, tablePlaceholder) {
			t.Errorf("%q: a placeholder is left in %q", sql, text)
		}
		if rows := statement.LiteralRows; rows != nil {
			checkLiteralRows(t, p, rows)
		}
	}
	if shape := new(Shape); shape.Lift(sql, mode, AllOperands) {
		params := shape.Literals
		lifted, liftedErr := p.Parse(string(shape.Text), mode)
		if (err == nil) != (liftedErr == nil) || liftedErr == nil && lifted.Params != len(params) {
			t.Errorf("%q gave %v, and its shape %q with %d values gave %v", sql, err, shape.Text, len(params), liftedErr)
		}
	}
}

// checkLiteralRows checks that the grammar, given the rows, reads the same values.
func checkLiteralRows(t *testing.T, p *Parser, rows *LiteralRows) {
	text := rows.start.sql[rows.start.at:rows.end.at]
	if rows.start.inVersionComment || rows.end.inVersionComment {
		return
	}
	statement, err := p.Parse("INSERT t VALUES (DEFAULT)"+text, rows.start.mode)
	if err != nil {
		t.Errorf("%q: %v", text, err)
		return
	}
	trees := statement.Node.(*ast.InsertStmt).Lists[1:]
	if len(trees) != rows.Count {
		t.Fatalf("%q has %d rows, not %d", text, len(trees), rows.Count)
	}
	for row := range rows.All() {
		for i, got := range row {
			want, unsigned := trees[0][i].(*Literal)
			if unsigned && (!value.Identical(got.Value, want.Value) || got.Form != want.Form ||
				got.Collation != want.Collation) {
				t.Errorf("%q: read %+v, want %+v", text, got, *want)
			}
		}
		trees = trees[1:]
	}
}

// TestSplicedStatements reaches the rules with near misses, which changing single bytes rarely makes.
func TestSplicedStatements(t *testing.T) { checkSplices(t, sampleStatements(t), 10_000) }

func checkSplices(t *testing.T, statements []string, rounds int) {
	random, p := rand.New(rand.NewPCG(1, 2)), New()
	cut := func() (before, middle, after string) {
		s := scanner{sql: statements[random.IntN(len(statements))]}
		var starts []int32
		for t := s.next(); len(starts) == 0 || t.kind != tokenEnd; t = s.next() {
			starts = append(starts, t.start)
		}
		starts = append(starts, int32(len(s.sql)))
		from := random.IntN(len(starts))
		to := min(from+random.IntN(5), len(starts)-1)
		return s.sql[:starts[from]], s.sql[starts[from]:starts[to]], s.sql[starts[to]:]
	}
	for range rounds {
		before, _, after := cut()
		_, middle, _ := cut()
		checkText(t, p, before+" "+middle+" "+after, value.DefaultMode)
	}
}

func FuzzParse(f *testing.F) {
	for _, sql := range sampleStatements(f) {
		f.Add(sql, uint32(value.DefaultMode))
	}
	p := New()
	f.Fuzz(func(t *testing.T, sql string, mode uint32) { checkText(t, p, sql, value.Mode(mode)) })
}

// restore shows the tree that was built, as TiDB's printer spells it.
func restore(node ast.Node) (string, error) {
	var text strings.Builder
	ctx := format.NewRestoreCtx(format.DefaultRestoreFlags, &text)
	ctx.Flags |= format.RestoreStringEscapeBackslash | format.RestoreSpacesAroundBinaryOperation
	err := node.Restore(ctx)
	return text.String(), err
}

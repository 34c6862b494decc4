package parse

import (
	"fmt"
	goscanner "go/scanner"
	gotoken "go/token"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// These are views as format 1 may hold them.
func TestStoredText(t *testing.T) {
	for sql, want := range map[string]string{
		"select now((1 + 1)),ntile((1 + 1)) OVER () ": "SELECT NOW((1 + 1)),NTILE((1 + 1)) OVER ()",
		"select 1 union select 2 for update limit 1":  "SELECT 1 UNION SELECT 2 FOR UPDATE LIMIT 1",
		"select var_pop(distinct 1)":                  "SELECT VAR_POP(DISTINCT 1)",
		"select sum(1) OVER (PARTITION BY a desc )":   "SELECT SUM(1) OVER (PARTITION BY `a` DESC)",
		"select weight_string('a' as CHAR(0))":        "SELECT WEIGHT_STRING('a' AS CHAR(0))",
		"select 1 from t FORCE INDEX ()":              "SELECT 1 FROM `t` FORCE INDEX ()",
	} {
		statement, err := New().ParseStored(sql)
		if err != nil {
			t.Errorf("%s: %v", sql, err)
		} else if got := describe(reflect.ValueOf(statement.Node)); got != want {
			t.Errorf("%s: got %s, want %s", sql, got, want)
		}
		if _, err := New().Parse(sql, value.DefaultMode); !sqlerr.Syntax.Matches(err) {
			t.Errorf("%s, from a client: got %v, want a syntax error", sql, err)
		}
	}
}

// A rule for a compound statement will read its parts so.
func TestStatementsInSequence(t *testing.T) {
	r := &reader{parser: New(), source: source{sql: "set @a = ?; select ? sounds like b into @c; drop table t"}}
	if err := r.tokenize(); err != nil {
		t.Fatal(err)
	}
	var kinds []string
	for more := true; more; more = r.skip(";") {
		kinds = append(kinds, fmt.Sprintf("%T", r.statement()))
	}
	got := fmt.Sprint(kinds, r.params, len(r.copy), r.atEnd())
	if want := "[*parse.Set *parse.SelectInto *ast.DropTableStmt] 2 0 true"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestErrorLine(t *testing.T) {
	got := outcome(New(), "create table t (\n  a int, -- b\n  c int default (1 +\n))", value.DefaultMode)
	if want := "error 1064: near '))' at line 4"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func BenchmarkParse(b *testing.B) {
	for name, sql := range map[string]string{
		"select": "SELECT c FROM sbtest1 WHERE id = 4711",
		"update": "UPDATE stock SET s_quantity = ?, s_ytd = s_ytd + ? WHERE s_i_id = ? AND s_w_id = ?",
		"insert": "INSERT INTO history (h_c_id, h_date, h_amount, h_data) VALUES (1, NOW(), 10.5, 'text')",
		"join":   "SELECT o.id, SUM(l.price * l.n) s FROM orders o JOIN line l ON l.o = o.id GROUP BY o.id LIMIT 9",
	} {
		b.Run(name, func(b *testing.B) {
			p := New()
			for b.Loop() {
				if _, err := p.Parse(sql, value.DefaultMode); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// A rule that asked for a word missing from words.go would never match.
func TestRulesAskOnlyForKeywords(t *testing.T) {
	phrase := regexp.MustCompile(`^"[A-Z][A-Z0-9_ ,]+"$`)
	files, _ := filepath.Glob("read_*.go")
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		var s goscanner.Scanner
		s.Init(gotoken.NewFileSet().AddFile(file, -1, len(text)), text, nil, 0)
		lastName := ""
		for _, kind, literal := s.Scan(); kind != gotoken.EOF; _, kind, literal = s.Scan() {
			if kind == gotoken.IDENT {
				lastName = literal
			}
			if !phrase.MatchString(literal) || lastName == "unsupported" || lastName == "acceptPlain" {
				continue
			}
			for word := range strings.FieldsSeq(strings.ReplaceAll(strings.Trim(literal, `"`), ",", "")) {
				if keywordIndex[word] == 0 {
					t.Errorf("%s asks for %s, which is no keyword", file, word)
				}
			}
		}
	}
}

func TestKeywordsAsNames(t *testing.T) {
	p := New()
	for _, keyword := range keywords[1:] {
		word := keyword.text
		for _, form := range []string{
			"select #, #.#, 1 # from # # join # using (#)", "insert into # (#) values (#)",
			"update # set # = # order by #", "create table # (# int, key # (#))",
			"alter table # add # int after #, drop #", "with # as (select 1) table #",
		} {
			sql := strings.ReplaceAll(form, "#", word)
			if ambiguous[word] && strings.HasPrefix(sql, "select") {
				continue
			}
			if _, err := p.Parse(sql, value.DefaultMode); (err != nil) != keyword.reserved {
				t.Errorf("%s: got %v", sql, err)
			}
		}
	}
}

// ambiguous holds the words that, first in a select list, are options.
var ambiguous = wordSet("SQL_BUFFER_RESULT SQL_NO_CACHE")

// Package testdriver tests a program that embeds the server, and has TiDB's test_driver and a -v flag of its own.
package testdriver

import (
	"flag"
	"testing"

	"github.com/pingcap/tidb/pkg/parser"
	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/test_driver"

	"github.com/percolite/percolite"
)

// Defining the flag would panic if the import had taken its name.
var verbose = flag.Bool("v", false, "a flag of the host's")

func TestHostKeepsItsVerboseFlag(t *testing.T) {
	if err := flag.Set("v", "true"); err != nil || !*verbose || flag.Lookup("glog-v") == nil {
		t.Errorf("-v is not the host's, or glog has lost its own: %v", err)
	}
}

func TestHostAndServerEachGetTheirOwnLiterals(t *testing.T) {
	// A package that is initialized after the server's replaces its hooks.
	ast.NewDecimal = func(string) (any, error) { return "late", nil }
	ast.NewValueExpr = func(v any, _, _ string) ast.ValueExpr {
		literal := &test_driver.ValueExpr{}
		literal.SetValue(v)
		return literal
	}
	const query = "SELECT CONCAT(1.50, x'41', b'1000010', ?, 'c')"
	var got string
	if err := percolite.StartTest(t).DB().QueryRow(query, 7).Scan(&got); err != nil || got != "1.50AB7c" {
		t.Errorf("the server gave %q and %v", got, err)
	}
	stmt, err := parser.New().ParseOneStmt(query, "", "")
	if err != nil {
		t.Fatal(err)
	}
	args := stmt.(*ast.SelectStmt).Fields.Fields[0].Expr.(*ast.FuncCallExpr).Args
	literal, isLiteral := args[0].(*test_driver.ValueExpr)
	if _, isParam := args[3].(*test_driver.ParamMarkerExpr); !isLiteral || !isParam || literal.GetString() != "late" {
		t.Errorf("the host got %T and %T", args[0], args[3])
	}
}

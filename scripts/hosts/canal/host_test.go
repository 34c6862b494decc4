// Package canal tests a program that embeds the server and links go-mysql's canal.
package canal

import (
	"fmt"
	"strings"
	"testing"

	_ "github.com/go-mysql-org/go-mysql/canal"
	"github.com/pingcap/tidb/pkg/parser"
	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite"
)

func TestCanalAndServerEachGetTheirOwnLiterals(t *testing.T) {
	const create = "CREATE TABLE t (a DECIMAL(3, 2) DEFAULT 1.5)"
	var got string
	db := percolite.StartTest(t, create, "INSERT INTO t VALUES ()").DB()
	if err := db.QueryRow("SELECT a + 1 FROM t WHERE a > ?", 1).Scan(&got); err != nil || got != "2.50" {
		t.Errorf("the server gave %q and %v", got, err)
	}
	stmt, err := parser.New().ParseOneStmt(create, "", "")
	if err != nil {
		t.Fatal(err)
	}
	if kind := fmt.Sprintf("%T", stmt.(*ast.CreateTableStmt).Cols[0].Options[0].Expr); !strings.Contains(kind, "canal.") {
		t.Errorf("canal got a %s", kind)
	}
}

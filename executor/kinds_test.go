package executor

import (
	"errors"
	"reflect"
	"testing"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/execute"
)

func TestEveryKindSaysWhoMayRunIt(t *testing.T) {
	for node, k := range startEngine(t, embeddedStore).kinds {
		fields := reflect.ValueOf(k).Elem()
		if k.has(public) != fields.FieldByName("privileges").IsNil() {
			t.Errorf("%v must either be public or name its privileges", node)
		}
		if fields.FieldByName("run").IsNil() == fields.FieldByName("onConnection").IsNil() {
			t.Errorf("%v must have one handler", node)
		}
	}
}

func TestKindWithoutRuleIsRefusedToRoot(t *testing.T) {
	e := startEngine(t, embeddedStore)
	c := connect(t, e, 1)
	if err := e.kinds.of(&ast.RestartStmt{}).authorize(c.frame.Stmt, &ast.RestartStmt{}); !errors.Is(err, errNoRule) {
		t.Errorf("a statement without an entry: %v", err)
	}
	e.kinds[reflect.TypeFor[*ast.DoStmt]()] = &entry[*ast.DoStmt]{run: func(*execute.Request, *ast.DoStmt) error {
		t.Error("an entry without privileges ran")
		return nil
	}}
	c.expect("DO 1", "error 1235")
}

package parse

import (
	"reflect"
	"runtime"
	"strings"
	"sync"

	"github.com/pingcap/tidb/pkg/parser/ast"
)

// TiDB's parser makes its literals through hooks, which are per process. A program that embeds the
// server may have set them too, as go-mysql's canal and TiDB's test_driver do. Each call then goes to
// the hooks of whoever is parsing.

func init() { installHooks() }

// installedHook identifies the function that installHooks left in ast.NewValueExpr.
var installedHook uintptr

// reinstallHooks allows for a package that set the hooks after this one was initialized.
var reinstallHooks = sync.OnceFunc(func() {
	if reflect.ValueOf(ast.NewValueExpr).Pointer() != installedHook {
		installHooks()
	}
})

func installHooks() {
	if theirs := ast.NewValueExpr; theirs == nil {
		ast.NewValueExpr = newLiteral
	} else {
		ast.NewValueExpr = func(v any, charset, collation string) ast.ValueExpr {
			return forCaller(newLiteral, theirs)(v, charset, collation)
		}
	}
	if theirs := ast.NewParamMarkerExpr; theirs == nil {
		ast.NewParamMarkerExpr = newParam
	} else {
		ast.NewParamMarkerExpr = func(offset int) ast.ParamMarkerExpr { return forCaller(newParam, theirs)(offset) }
	}
	ast.NewDecimal = shareHook(newDecimal, ast.NewDecimal)
	ast.NewHexLiteral = shareHook(newHexLiteral, ast.NewHexLiteral)
	ast.NewBitLiteral = shareHook(newBitLiteral, ast.NewBitLiteral)
	installedHook = reflect.ValueOf(ast.NewValueExpr).Pointer()
}

func newParam(offset int) ast.ParamMarkerExpr { return &Param{Index: -1, offset: int32(offset)} }

func shareHook(ours, theirs func(string) (any, error)) func(string) (any, error) {
	if theirs == nil {
		return ours
	}
	return func(text string) (any, error) { return forCaller(ours, theirs)(text) }
}

const (
	ourPackages    = "github.com/percolite/percolite/sql/"
	grammarPackage = "github.com/pingcap/tidb/pkg/parser"
)

// forCaller chooses by the code that called TiDB's parser, since a hook is told nothing else about it.
func forCaller[Hook any](ours, theirs Hook) Hook {
	var stack [24]uintptr
	frames := runtime.CallersFrames(stack[:runtime.Callers(1, stack[:])])
	self, _ := frames.Next()
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		switch {
		case frame.File == self.File, strings.HasPrefix(frame.Function, grammarPackage):
		case strings.HasPrefix(frame.Function, ourPackages):
			return ours
		default:
			return theirs
		}
	}
	return theirs
}

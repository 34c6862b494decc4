package percolite_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const module = "github.com/percolite/percolite"

// layers lists the places in the order in which they may import each other.
var layers = []string{
	"scripts", "cmd", ".", "executor",
	"executor/program", "executor/scheduler",
	"executor/xa",
	"executor/replication", "executor/replica", "executor/replay",
	"executor/admin", "executor/batch", "executor/control", "executor/transfer", "executor/explain",
	"executor/handler",
	"executor/show", "executor/kill", "executor/globals", "executor/metrics", "executor/querylog",
	"executor/perfschema", "executor/infoschema",
	"executor/ddl", "executor/ddl/migrate", "executor/ddl/edit", "executor/ddl/draft", "executor/execute",
	"executor/dml", "executor/write", "executor/session", "executor/transaction", "executor/locks",
	"executor/record", "executor/source",
	"executor/variables", "executor/query",
	"executor/pipeline", "executor/colcache", "executor/vector",
	"executor/spill", "executor/overtaken", "executor/account",
	"executor/stats", "executor/check", "executor/flatfile",
	"executor/usage",
	"sql/wire", "sql/binlog",
	"sql/internal/plantest", "sql/partition",
	"sql/bind", "sql/optimize", "sql/keyrange", "sql/plan",
	"sql/builtin", "sql/builtin/regex", "sql/builtin/xpath", "sql/expr",
	"sql/table", "sql/fulltext", "sql/multivalue", "sql/spatial",
	"sql/format", "sql/catalog", "sql/parse", "sql/sysvar",
	"sql/value", "sql/value/geometry",
	"sql/value/jsonb", "sql/value/collate", "sql/value/collate/codemap",
	"sql/value/temporal", "sql/value/decimal",
	"sql/value/interrupt", "sql/gtid", "sql/sqlerr", "sql/internal/golden",
	"gc", "txn", "kv", "tso",
}

// importers names the only places that may import a path.
var importers = map[string][]string{
	module + "/kv":                  {"cmd", "scripts", "gc", "txn", "kv"},
	"github.com/cockroachdb/pebble": {"scripts", "txn", "kv"},
	"github.com/peterstace":         {"sql/spatial"},
	"vitess.io":                     {"sql/value/collate", "sql/builtin/regex"},
}

func within(path, folder string) bool { return path == folder || strings.HasPrefix(path, folder+"/") }

func layerOf(dir string) int {
	if exact := slices.Index(layers, dir); exact >= 0 || within(dir, "executor") || within(dir, "sql") {
		return exact // each package of executor and sql must have its own place
	}
	return slices.IndexFunc(layers, func(layer string) bool { return within(dir, layer) })
}

func TestImportsPointDown(t *testing.T) {
	err := filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			checkImport(t, filepath.ToSlash(path), imported)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func checkImport(t *testing.T, file, imported string) {
	t.Helper()
	from := layerOf(filepath.ToSlash(filepath.Dir(file)))
	if from < 0 {
		t.Fatalf("%s is in no layer", file)
	}
	if within(imported, module) &&
		layerOf(filepath.ToSlash(filepath.Clean("."+strings.TrimPrefix(imported, module)))) < from {
		t.Errorf("%s imports %s, which is above it", file, imported)
	}
	for prefix, allowed := range importers {
		if within(imported, prefix) && !slices.Contains(allowed, layers[from]) {
			t.Errorf("%s imports %s, which only %v may", file, imported, allowed)
		}
	}
}

func TestEmbeddersDoNotLinkTiKV(t *testing.T) {
	packages, err := exec.CommandContext(t.Context(), "go", "list", "-deps", module).Output()
	if err != nil || !strings.Contains(string(packages), module+"/txn\n") {
		t.Fatalf("listing the root package's dependencies: %v", err)
	}
	for dependency := range strings.Lines(string(packages)) {
		if strings.Contains(dependency, "tikv") {
			t.Errorf("the root package links %s", dependency)
		}
	}
}

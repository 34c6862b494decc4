// Package suites runs the text files under testdata from the tests of the packages that they prove.
//
// Each file has one owner, so `go test ./executor/...` runs it once.
//
// The package is internal to Percolite and makes no promise to other programs.
package suites

import (
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/percolite/percolite/scripts/sqlcheck/sqlrun"
	"github.com/percolite/percolite/scripts/testserver"
	"github.com/percolite/percolite/scripts/txncheck/txnrun"
)

// owners gives, by package under executor, the files that its tests run. A
// scenario that no pattern matches belongs to transaction, and any other file to executor itself.
var owners = map[string][]string{
	"account":     {"cases/account*"},
	"admin":       {"percolite/check_and_backup"},
	"batch":       {"percolite/batch"},
	"check":       {"cases/check_table"},
	"control":     {"cases/*variables", "cases/settings"},
	"ddl":         {"cases/create_*", "cases/engines", "cases/view*"},
	"ddl/draft":   {"cases/*columns", "cases/row_defaults", "*/stored_*"},
	"ddl/edit":    {"cases/rename_*"},
	"ddl/migrate": {"cases/alter*", "cases/column_copies"},
	"dml":         {"cases/insert*", "cases/update_delete*"},
	"execute":     {"cases/cached_plans*", "cases/parameter_*", "cases/prepared_*"},
	"explain":     {"percolite/plans"},
	"infoschema":  {"cases/introspection"},
	"kill":        {"scenarios/kill"},
	"overtaken":   {"scenarios/overtaken-rows"},
	"locks":       {"scenarios/explicit-locks"},
	"handler":     {"cases/handler"},
	"perfschema":  {"cases/digests"},
	"pipeline":    {"cases/query_batches"},
	"program":     {"*/programs", "*/programs_[^e]*"},
	"scheduler":   {"cases/programs_events"},
	"xa":          {"*/xa"},
	"query": {
		"cases/*aggregates", "cases/ctes", "cases/grouping", "cases/join*", "cases/query_*", "cases/set_*",
		"cases/subquer*", "cases/window*", "percolite/shared_tables", "percolite/spilling", "sqllogictest/*",
	},
	"session":  {"percolite/time_travel"},
	"show":     {"cases/show_*"},
	"transfer": {"cases/select_into*", "files/*"},
	"write":    {"cases/foreign_key*", "cases/keys_and_rows", "cases/large_values", "cases/write_*"},
}

// Protocols are the variables under which a server commits in each of its ways.
var Protocols = map[string]map[string]string{
	"one-phase": {},
	"async":     {"tidb_enable_1pc": "OFF"},
	"two-phase": {"tidb_enable_1pc": "OFF", "tidb_enable_async_commit": "OFF"},
}

func ownerOf(file string) string {
	name := filepath.Base(filepath.Dir(file)) + "/" + stem(file)
	for _, owner := range slices.Sorted(maps.Keys(owners)) {
		for _, pattern := range owners[owner] {
			if matches, _ := path.Match(pattern, name); matches {
				return "executor/" + owner
			}
		}
	}
	if strings.HasPrefix(name, "scenarios/") {
		return "executor/transaction"
	}
	return "executor"
}

func stem(file string) string { return strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)) }

// locate returns the root of the repository, and the path from there of the package under test.
func locate(t *testing.T) (root, pkg string) {
	t.Helper()
	here, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	for root = here; root != filepath.Dir(root); root = filepath.Dir(root) {
		if _, err := os.Stat(filepath.Join(root, "go.mod")); err == nil {
			return root, filepath.ToSlash(strings.TrimPrefix(here, root+string(filepath.Separator)))
		}
	}
	t.Fatal("no go.mod above", here)
	return "", ""
}

// Glob returns the files under testdata that match a pattern, and fails if there are none.
func Glob(t *testing.T, pattern string) []string {
	t.Helper()
	root, _ := locate(t)
	files, err := filepath.Glob(filepath.Join(root, "testdata", pattern))
	if err != nil || len(files) == 0 {
		t.Fatalf("no file matches %s: %v", pattern, err)
	}
	return files
}

// Run runs the files of the package under test. The answers in cases and files are MySQL's. Those
// in percolite cover what MySQL lacks, so they were recorded from Percolite and reviewed.
func Run(t *testing.T) {
	_, pkg := locate(t)
	count := 0
	owned := func(pattern string) []string {
		files := slices.DeleteFunc(Glob(t, pattern), func(file string) bool { return ownerOf(file) != pkg })
		count += len(files)
		return files
	}
	each := func(mode, pattern string, args ...string) {
		for _, file := range owned(pattern) {
			t.Run(stem(file)+"/"+mode, func(t *testing.T) {
				SQL(t, append(args, "-port", testserver.Start(t, nil), file)...)
			})
		}
	}
	each("text", "cases/*.txt", "cases")
	each("primed", "cases/*.txt", "cases", "-primed")
	each("prepared", "cases/*.txt", "cases", "-binary")
	each("text", "percolite/*.txt", "cases")
	each("text", "sqllogictest/*.test", "slt")
	if files := owned("files/*.txt"); len(files) > 0 {
		t.Run("files", func(t *testing.T) {
			port := testserver.Start(t, map[string]string{"secure_file_priv": t.TempDir()})
			SQL(t, append([]string{"cases", "-port", port}, files...)...)
		})
	}
	if files := owned("scenarios/*.txt"); len(files) > 0 {
		for name, variables := range Protocols {
			t.Run("scenarios/"+name, func(t *testing.T) {
				Txn(t, append([]string{"scenarios", "-port", testserver.Start(t, variables)}, files...)...)
			})
		}
	}
	if count == 0 {
		t.Fatal("no file belongs to", pkg)
	}
}

// SQL runs sqlcheck, which must pass.
func SQL(t *testing.T, args ...string) {
	t.Helper()
	if total, err := sqlrun.Run(args); err != nil || !total.OK() {
		t.Errorf("%v; error: %v", total, err)
	}
}

// Txn runs txncheck, which must pass.
func Txn(t *testing.T, args ...string) {
	t.Helper()
	if total, err := txnrun.Run(args); err != nil || !total.OK() {
		t.Errorf("%v; error: %v", &total, err)
	}
}

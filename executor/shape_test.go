package executor

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path"
	"path/filepath"
	"strings"
	"testing"
)

// sourceImporter checks the declarations of this module's packages. It leaves out all
// others, so a method that is promoted from another module's type is not seen.
type sourceImporter map[string]*types.Package

const module = "github.com/percolite/percolite/"

func (known sourceImporter) Import(name string) (*types.Package, error) {
	dir, ours := strings.CutPrefix(name, module)
	if known[name] != nil {
		return known[name], nil
	}
	if !ours {
		return nil, fs.ErrNotExist
	}
	sources, err := filepath.Glob(filepath.Join("..", dir, "*.go"))
	if err != nil {
		return nil, err
	}
	positions := token.NewFileSet()
	var files []*ast.File
	for _, source := range sources {
		if strings.HasSuffix(source, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(positions, source, nil, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	config := types.Config{Importer: known, IgnoreFuncBodies: true, Error: func(error) {}}
	known[name], _ = config.Check(name, positions, files, nil) // the errors are about what was left out
	return known[name], nil
}

func eachPackage(t *testing.T, visit func(dir string)) {
	t.Helper()
	must(t, filepath.WalkDir(".", func(dir string, entry fs.DirEntry, err error) error {
		if sources, _ := filepath.Glob(filepath.Join(dir, "*.go")); err == nil && entry.IsDir() && len(sources) > 0 {
			visit(dir)
		}
		return err
	}))
}

func TestNoTypeHasTooManyMethods(t *testing.T) {
	const limit = 60
	importer, most := sourceImporter{}, 0
	eachPackage(t, func(dir string) {
		pkg, err := importer.Import(path.Join(module, "executor", filepath.ToSlash(dir)))
		must(t, err)
		for _, name := range pkg.Scope().Names() {
			if named, ok := pkg.Scope().Lookup(name).(*types.TypeName); ok {
				count := max(types.NewMethodSet(named.Type()).Len(),
					types.NewMethodSet(types.NewPointer(named.Type())).Len())
				most = max(most, count)
				if count > limit {
					t.Errorf("%s.%s has %d methods, with the promoted ones", pkg.Name(), name, count)
				}
			}
		}
	})
	if most == 0 {
		t.Error("no method was found")
	}
}

// provedHere names the file that tests each package which only whole servers can exercise.
var provedHere = map[string]string{
	"record": "replication_test.go", "source": "replication_test.go", "replication": "replication_test.go",
	"replica": "replication_test.go", "replay": "replication_test.go",
	"colcache": "batches_test.go", "querylog": "monitoring_test.go",
}

func TestEveryPackageHasTests(t *testing.T) {
	eachPackage(t, func(dir string) {
		if tests, _ := filepath.Glob(cmp.Or(provedHere[dir], filepath.Join(dir, "*_test.go"))); len(tests) == 0 {
			t.Errorf("%s has no tests", dir)
		}
	})
}

package flatfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/percolite/percolite/sql/sqlerr"
)

var (
	errCannotCreate = sqlerr.Define(1, "HY000", "Can't create/write to file '%s' (OS errno %d - %[2]v)")
	errCannotStat   = sqlerr.Define(13, "HY000", "Can't get stat of '%s' (OS errno %d - %[2]v)")
	errNotRegular   = sqlerr.Define(1085, "HY000",
		"The file '%s' must be in the database directory or be readable by all")
	errFileExists = sqlerr.Define(1086, "HY000", "File '%s' already exists")
	errOutOfReach = sqlerr.Define(1290, "HY000",
		"The MySQL server is running with the --secure-file-priv option so it cannot execute this statement")
)

// A Directory is the value of secure_file_priv: the only place in which SQL reaches the
// server's files. Neither ".." nor a link leads out of it, and if it is empty there is none.
// A name that is not absolute is taken to lie in it.
type Directory string

// Open opens a regular file for reading.
func (d Directory) Open(name string) (file *os.File, err error) {
	err = d.reach(name, errCannotStat, func(root *os.Root, inside string) error {
		// Looking first keeps a named pipe from blocking the statement.
		info, err := root.Stat(inside)
		if err != nil {
			return err
		}
		if !info.Mode().IsRegular() {
			return errNotRegular.New(name)
		}
		file, err = root.Open(inside)
		return err
	})
	return file, err
}

// Create makes a new file, has fill write it, and syncs it. It leaves no file if any of that fails.
func (d Directory) Create(name string, fill func(*os.File) error) (failure error) {
	err := d.reach(name, errCannotCreate, func(root *os.Root, inside string) error {
		file, err := root.OpenFile(inside, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o640)
		if err != nil {
			return err
		}
		failure = errors.Join(fill(file), file.Sync(), file.Close())
		if failure != nil {
			return root.Remove(inside)
		}
		return nil
	})
	return errors.Join(failure, err)
}

// reach calls use with the name's place in the directory, and words the failures of the system as kind.
func (d Directory) reach(name string, kind sqlerr.Kind, use func(root *os.Root, inside string) error) error {
	inside, ok := d.locate(name)
	if !ok {
		return errOutOfReach.New()
	}
	root, err := os.OpenRoot(string(d))
	if err == nil {
		err = errors.Join(use(root, inside), root.Close())
	}
	errno, fromSystem := errors.AsType[syscall.Errno](err)
	_, aboutPath := errors.AsType[*fs.PathError](err)
	switch {
	case errors.Is(err, fs.ErrExist):
		return errFileExists.New(name)
	case fromSystem:
		return kind.New(name, errno)
	case aboutPath: // os.Root's refusal to leave has no name of its own
		return errOutOfReach.New()
	}
	return err
}

// locate takes the directory, by the name it was given or by its real one, off the start of a name.
func (d Directory) locate(name string) (inside string, ok bool) {
	if d == "" || !filepath.IsAbs(name) {
		return name, d != ""
	}
	given, _ := filepath.Abs(string(d))
	resolved, _ := filepath.EvalSymlinks(given)
	for _, directory := range []string{given, resolved} {
		if inside, err := filepath.Rel(directory, name); err == nil && filepath.IsLocal(inside) {
			return inside, true
		}
	}
	return "", false
}

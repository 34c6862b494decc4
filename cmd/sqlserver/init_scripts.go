package main

import (
	"cmp"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/percolite/percolite"
	"github.com/percolite/percolite/sql/parse"
)

// A script is one step of a first start. It starts and stops a server of its own.
type script struct {
	name string
	run  func(percolite.Config) error
}

func sqlScript(name string, read func() (string, error)) script {
	return script{name, func(cfg percolite.Config) (err error) {
		if cfg.InitSQL, err = read(); err != nil {
			return err
		}
		return startAndStop(cfg)
	}}
}

// folderScripts lists, by name, the files of the init directory that the MySQL image would run.
func folderScripts(folder, database string) (scripts []script, err error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	use := ""
	if database != "" {
		use = "USE " + parse.QuoteName(database) + ";\n"
	}
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		extension := filepath.Ext(path)
		switch {
		case extension == ".sql", unpackers[extension] != nil && strings.HasSuffix(path, ".sql"+extension):
			scripts = append(scripts, sqlScript(path, func() (string, error) {
				text, err := readSQL(path)
				return use + text, err
			}))
		case extension == ".sh":
			command, err := shellCommand(path)
			if err != nil {
				return nil, err
			}
			scripts = append(scripts, script{path, func(cfg percolite.Config) error {
				return runBesideServer(cfg, command, database)
			}})
		}
	}
	return scripts, nil
}

var unpackers = map[string]func(io.Reader) (io.Reader, error){
	".gz":  func(in io.Reader) (io.Reader, error) { return gzip.NewReader(in) },
	".bz2": func(in io.Reader) (io.Reader, error) { return bzip2.NewReader(in), nil },
	".xz":  func(in io.Reader) (io.Reader, error) { return xz.NewReader(in) },
	".zst": func(in io.Reader) (io.Reader, error) { return zstd.NewReader(in, zstd.WithDecoderConcurrency(1)) },
}

func readSQL(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	var in io.Reader = file
	if unpack := unpackers[filepath.Ext(path)]; unpack != nil {
		if in, err = unpack(file); err != nil {
			return "", err
		}
	}
	text, err := io.ReadAll(transform.NewReader(in, unicode.BOMOverride(transform.Nop)))
	return string(text), err
}

// sourcing gives a script the functions of the MySQL image's entry point that such scripts call.
const sourcing = `set -eo pipefail
docker_process_sql() {
	MYSQL_PWD=$MYSQL_ROOT_PASSWORD mysql --protocol=socket -uroot --socket="$MYSQL_UNIX_PORT" --comments \
		${MYSQL_DATABASE:+"--database=$MYSQL_DATABASE"} "$@"
}
mysql_note() { echo "$*"; }
mysql_warn() { echo "$*" >&2; }
mysql=(docker_process_sql)
. "$0"`

// shellCommand runs a script that is executable, and sources any other, as the MySQL image does.
func shellCommand(path string) ([]string, error) {
	shell, err := exec.LookPath("bash")
	if err != nil {
		return nil, fmt.Errorf("cannot run %s: %w", path, err)
	}
	if path, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	if _, err := exec.LookPath(path); err == nil {
		return []string{shell, "-c", `"$0"`, path}, nil
	}
	return []string{shell, "-c", sourcing, path}, nil
}

// runBesideServer runs a command while a server listens on its socket, where the client's
// option file may look for it, or else on one that only this user can reach.
func runBesideServer(cfg percolite.Config, command []string, database string) error {
	private, err := os.MkdirTemp("", "percolite-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(private) }()
	cfg.Socket = cmp.Or(cfg.Socket, filepath.Join(private, "setup.sock"))
	server, err := percolite.Start(cfg)
	if err != nil {
		return err
	}
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.Env = append(os.Environ(),
		"MYSQL_UNIX_PORT="+cfg.Socket, "MYSQL_ROOT_PASSWORD="+cfg.RootPassword, "MYSQL_DATABASE="+database)
	return errors.Join(cmd.Run(), server.Close())
}

package main

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/percolite/percolite"
	"github.com/percolite/percolite/sql/parse"
)

// unfinishedSetup is in a data directory while the scripts of its first start run.
const unfinishedSetup = "UNFINISHED-SETUP"

// A script is SQL to run, read when its turn comes.
type script struct {
	name string
	read func() (string, error)
}

// setUpIfNew does for a new data directory what the MySQL image does for a new volume.
// One whose setup failed is refused from then on, so that it never serves half a schema.
func setUpIfNew(cfg percolite.Config, scriptFolder string) error {
	marker := filepath.Join(cfg.Dir, unfinishedSetup)
	if _, err := os.Stat(marker); err == nil {
		return fmt.Errorf("the setup of data directory %s did not finish: empty it and start again", cfg.Dir)
	}
	if scriptFolder == "" || holdsData(cfg.Dir) {
		return nil
	}
	if cfg.RootPassword == "" {
		return errors.New("set MYSQL_ROOT_PASSWORD, or MYSQL_ROOT_PASSWORD_FILE, for the first start")
	}
	scripts, err := setupScripts(scriptFolder)
	if err != nil {
		return err
	}
	cfg.Addr, cfg.Socket, cfg.Metrics, cfg.InitSQL = "", "", nil, ""
	if err := startAndStop(cfg); err != nil {
		return err
	}
	if err := os.WriteFile(marker, nil, 0o600); err != nil {
		return err
	}
	for _, s := range scripts {
		cfg.Logger.Info("setting up", "script", s.name)
		if cfg.InitSQL, err = s.read(); err == nil {
			err = startAndStop(cfg)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return os.Remove(marker)
}

func holdsData(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, "FORMAT"))
	return !errors.Is(err, fs.ErrNotExist)
}

func startAndStop(cfg percolite.Config) error {
	server, err := percolite.Start(cfg)
	if err != nil {
		return err
	}
	return server.Close()
}

// setupScripts lists what the environment asks for, and then the folder's scripts by name.
func setupScripts(folder string) ([]script, error) {
	database, databaseErr := environment("MYSQL_DATABASE")
	user, userErr := environment("MYSQL_USER")
	password, passwordErr := environment("MYSQL_PASSWORD")
	entries, folderErr := os.ReadDir(folder)
	if err := errors.Join(databaseErr, userErr, passwordErr, folderErr); err != nil {
		return nil, err
	}
	if user == "root" || (user == "") != (password == "") {
		return nil, errors.New("MYSQL_USER and MYSQL_PASSWORD go together, and name an account other than root")
	}
	var scripts []script
	if database != "" || user != "" {
		statements := func() (string, error) { return accountSQL(database, user, password), nil }
		scripts = append(scripts, script{"MYSQL_DATABASE and MYSQL_USER", statements})
	}
	use := ""
	if database != "" {
		use = "USE " + parse.QuoteName(database) + "; "
	}
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		switch extension := filepath.Ext(path); {
		case extension == ".sql" || strings.HasSuffix(path, ".sql.gz"):
			scripts = append(scripts, script{path, func() (string, error) {
				text, err := readSQL(path)
				return use + text, err
			}})
		case slices.Contains([]string{".sh", ".bz2", ".xz", ".zst"}, extension): // the MySQL image would run these
			return nil, fmt.Errorf("cannot run %s: only .sql and .sql.gz files are supported", path)
		}
	}
	return scripts, nil
}

func accountSQL(database, user, password string) string {
	quote := func(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
	account := quote(user) + "@'%'"
	statements := []string{"SET sql_mode = 'NO_BACKSLASH_ESCAPES'"}
	if database != "" {
		statements = append(statements, "CREATE DATABASE IF NOT EXISTS "+parse.QuoteName(database))
	}
	if user != "" {
		statements = append(statements, "CREATE USER "+account+" IDENTIFIED BY "+quote(password))
	}
	if user != "" && database != "" {
		// In a grant, a database's name is a pattern.
		exactly := strings.NewReplacer(`\`, `\\`, `_`, `\_`, `%`, `\%`).Replace(database)
		statements = append(statements, "GRANT ALL ON "+parse.QuoteName(exactly)+".* TO "+account)
	}
	return strings.Join(statements, ";")
}

// environment returns a variable, or the contents of the file that NAME_FILE names.
func environment(name string) (string, error) {
	text, path := os.Getenv(name), os.Getenv(name+"_FILE")
	switch {
	case path == "":
		return text, nil
	case text != "":
		return "", fmt.Errorf("both %s and %[1]s_FILE are set", name)
	}
	contents, err := os.ReadFile(path)
	return strings.TrimRight(string(contents), "\r\n"), err
}

func readSQL(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	var in io.Reader = file
	if filepath.Ext(path) == ".gz" {
		if in, err = gzip.NewReader(file); err != nil {
			return "", err
		}
	}
	text, err := io.ReadAll(transform.NewReader(in, unicode.BOMOverride(transform.Nop)))
	return string(text), err
}

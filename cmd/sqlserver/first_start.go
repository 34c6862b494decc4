package main

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/percolite/percolite"
	"github.com/percolite/percolite/sql/parse"
)

// unfinishedSetup is in a data directory while the scripts of its first start run.
const unfinishedSetup = "UNFINISHED-SETUP"

// setUpIfNew does for a new data directory what the MySQL image does for a new volume.
// One whose setup failed is refused from then on, so that it never serves half a schema.
func setUpIfNew(cfg percolite.Config, scriptFolder string, out io.Writer) error {
	marker := filepath.Join(cfg.Dir, unfinishedSetup)
	if _, err := os.Stat(marker); err == nil {
		return fmt.Errorf("the setup of data directory %s did not finish: empty it and start again", cfg.Dir)
	}
	if scriptFolder == "" || holdsData(cfg.Dir) {
		return nil
	}
	isRandom := os.Getenv("MYSQL_RANDOM_ROOT_PASSWORD") != ""
	if isRandom {
		cfg.RootPassword = rand.Text()
	}
	if cfg.RootPassword == "" && !cfg.AllowEmptyPassword {
		return errors.New("set MYSQL_ROOT_PASSWORD, MYSQL_RANDOM_ROOT_PASSWORD or MYSQL_ALLOW_EMPTY_PASSWORD " +
			"for the first start")
	}
	scripts, err := setupScripts(scriptFolder)
	if err != nil {
		return err
	}
	host, err := environment("MYSQL_ROOT_HOST")
	if err != nil {
		return err
	}
	scripts = withRootScripts(scripts, cmp.Or(host, "%"), cfg.RootPassword)
	cfg = withoutClients(cfg)
	if err := startAndStop(cfg); err != nil {
		return err
	}
	if err := os.WriteFile(marker, nil, 0o600); err != nil {
		return err
	}
	if isRandom {
		if _, err := fmt.Fprintln(out, "GENERATED ROOT PASSWORD:", cfg.RootPassword); err != nil {
			return err
		}
	}
	for _, s := range scripts {
		cfg.Logger.Info("setting up", "script", s.name)
		if err := s.run(cfg); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return os.Remove(marker)
}

// withoutClients keeps the socket, for the scripts that need one.
func withoutClients(cfg percolite.Config) percolite.Config {
	cfg.Addr, cfg.MoreAddrs, cfg.Metrics, cfg.InitSQL = "", nil, nil, ""
	return cfg
}

// initialize makes a data directory and returns, as mysqld --initialize does.
func initialize(cfg percolite.Config, withPassword bool, out io.Writer) error {
	if cfg.Dir == "" || holdsData(cfg.Dir) {
		return errors.New("--initialize needs a --datadir that holds no data")
	}
	script := cfg.InitSQL
	cfg = withoutClients(cfg)
	cfg.RootPassword, cfg.InitSQL = "", script
	if withPassword {
		cfg.RootPassword = rand.Text()
		cfg.InitSQL = "DROP USER root@'%';\n" + script
	}
	err := startAndStop(cfg)
	if withPassword && holdsData(cfg.Dir) {
		_, printErr := fmt.Fprintln(out, "A temporary password is generated for root@localhost:", cfg.RootPassword)
		err = errors.Join(err, printErr)
	}
	return err
}

// withRootScripts adds the steps that give root its hosts first, and expire its password last.
// A new store has root@localhost and, if there is a password, root@'%'.
func withRootScripts(scripts []script, host, password string) []script {
	accounts := "root@localhost"
	statements := []string{literalStrings, "DROP USER IF EXISTS root@'%'",
		"DROP USER root@localhost", "CREATE USER root@localhost IDENTIFIED BY " + quote(password)}
	if host != "localhost" {
		accounts += ", root@" + quote(host)
		statements = append(statements, "CREATE USER root@"+quote(host)+" IDENTIFIED BY "+quote(password))
	}
	statements = append(statements, "GRANT ALL ON *.* TO "+accounts+" WITH GRANT OPTION")
	scripts = append([]script{fixedScript("MYSQL_ROOT_HOST", statements...)}, scripts...)
	if os.Getenv("MYSQL_ONETIME_PASSWORD") != "" {
		expire := "ALTER USER IF EXISTS root@" + quote(host) + " PASSWORD EXPIRE"
		scripts = append(scripts, fixedScript("MYSQL_ONETIME_PASSWORD", literalStrings, expire))
	}
	return scripts
}

func fixedScript(name string, statements ...string) script {
	return sqlScript(name, func() (string, error) { return strings.Join(statements, ";"), nil })
}

// literalStrings is the mode that quote writes for.
const literalStrings = "SET sql_mode = 'NO_BACKSLASH_ESCAPES'"

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

func holdsData(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, "FORMAT"))
	return !errors.Is(err, fs.ErrNotExist)
}

func startAndStop(cfg percolite.Config) error {
	cfg.Socket = ""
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
	scripts, folderErr := folderScripts(folder, database)
	if err := errors.Join(databaseErr, userErr, passwordErr, folderErr); err != nil {
		return nil, err
	}
	if user == "root" {
		return nil, errors.New("MYSQL_USER names an account other than root, whose password is MYSQL_ROOT_PASSWORD")
	}
	var first []script
	if (user == "") != (password == "") {
		user = ""
		first = append(first, script{"MYSQL_USER", func(cfg percolite.Config) error {
			cfg.Logger.Warn("MYSQL_USER and MYSQL_PASSWORD go together, so no account is made")
			return nil
		}})
	}
	if database != "" || user != "" {
		first = append(first, fixedScript("MYSQL_DATABASE and MYSQL_USER", accountSQL(database, user, password)...))
	}
	return append(first, scripts...), nil
}

func accountSQL(database, user, password string) []string {
	account := quote(user) + "@'%'"
	statements := []string{literalStrings}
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
	return statements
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

package executor_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"

	"github.com/percolite/percolite"
	"github.com/percolite/percolite/executor"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/value"
)

const fixture = `
	DROP DATABASE IF EXISTS d; DROP DATABASE IF EXISTS fresh; DROP USER IF EXISTS other, fresh;
	CREATE DATABASE d; CREATE USER other; CREATE ROLE IF NOT EXISTS staff;
	CREATE TABLE d.t (a INT PRIMARY KEY, b INT, KEY (b)); INSERT INTO d.t VALUES (1, 1), (2, 2);
	CREATE TABLE d.u (a INT); INSERT INTO d.u VALUES (1);
	CREATE TABLE d.p (a INT) PARTITION BY LIST (a) (PARTITION one VALUES IN (1), PARTITION two VALUES IN (2));
	CREATE VIEW d.v AS SELECT * FROM d.t; CREATE SQL SECURITY INVOKER VIEW d.invoker AS SELECT * FROM d.t;
	CREATE DEFINER = ghost PROCEDURE d.run() SQL SECURITY INVOKER DO 1;
	CREATE DEFINER = ghost FUNCTION d.f() RETURNS INT SQL SECURITY INVOKER RETURN 1; CREATE PROCEDURE d.roots() DO 1;
	CREATE TABLE d.watched (a INT); CREATE DEFINER = ghost TRIGGER d.g AFTER DELETE ON d.watched FOR EACH ROW DO 1;
	CREATE DEFINER = ghost EVENT d.e ON SCHEDULE AT '2037-01-01' DO DO 1;
	GRANT DELETE ON d.t TO other`

// refusals are the errors that say that a privilege is missing.
var refusals = []string{
	"error 1044", "error 1045", "error 1095", "error 1142", "error 1143",
	"error 1227", "error 1345", "error 1356",
	"error 1370",
}

// A privilegeCase is one line of testdata/accounts/privileges.txt.
type privilegeCase struct {
	refusal, statement string
	grants             []string
	fails              bool
}

func readPrivilegeCases(t *testing.T) (cases []privilegeCase) {
	text, err := os.ReadFile(filepath.Join("..", "testdata", "accounts", "privileges.txt"))
	check(t, err)
	for line := range strings.Lines(string(text)) {
		if fields := strings.SplitN(line, "|", 3); len(fields) == 3 && line[0] != '#' {
			c := privilegeCase{
				refusal: strings.TrimSpace(fields[0]),
				grants:  strings.FieldsFunc(strings.TrimSpace(fields[1]), func(r rune) bool { return r == ';' }),
			}
			c.statement, c.fails = strings.CutPrefix(strings.TrimSpace(fields[2]), "! ")
			cases = append(cases, c)
		}
	}
	return cases
}

func TestPrivileges(t *testing.T) {
	mysql.RegisterReaderHandler("empty", func() io.Reader { return strings.NewReader("") })
	s := startServer(t, percolite.Config{})
	for _, c := range readPrivilegeCases(t) {
		s.root.run(fixture)
		other := s.connect(t, "other", "")
		statement := strings.NewReplacer("{other}", other.ask("SELECT CONNECTION_ID()"), "{root}",
			s.root.ask("SELECT CONNECTION_ID()")).Replace(c.statement)
		if c.refusal != "ok" {
			for _, prepared := range []bool{false, true} {
				if got := s.attempt(t, nil, statement, prepared); got != "error "+c.refusal && got != "error 1295" {
					t.Errorf("%s\nwithout privileges: got %q, want error %s", statement, got, c.refusal)
				}
			}
		}
		for i, lacking := range c.grants {
			if got := s.attempt(t, slices.Delete(slices.Clone(c.grants), i, i+1), statement,
				false); !slices.Contains(refusals, got) {
				t.Errorf("%s\nwithout %s: got %q", statement, lacking, got)
			}
		}
		if got := s.attempt(t, c.grants, statement, false); slices.Contains(refusals, got) ||
			strings.HasPrefix(got, "error") != c.fails {
			t.Errorf("%s\nwith its privileges: got %q", statement, got)
		}
		other.close()
	}
	<-s.Done()
}

// attempt runs a statement as a new account with just these grants.
func (s *server) attempt(t *testing.T, grants []string, statement string, prepared bool) string {
	s.root.run("DROP USER IF EXISTS tested; CREATE USER tested")
	for _, grant := range grants {
		// Only with CREATE can a privilege be granted on a table that does not exist.
		privilege, level, _ := strings.Cut(strings.TrimSpace(grant), " ON ")
		if level == "d.fresh" || level == "d.missing" {
			s.root.run("GRANT CREATE, " + privilege + " ON " + level + " TO tested")
			if !slices.ContainsFunc(grants, func(g string) bool { return strings.TrimSpace(g) == "CREATE ON "+level }) {
				s.root.run("REVOKE CREATE ON " + level + " FROM tested")
			}
		} else {
			s.root.run("GRANT " + grant + " TO tested")
		}
	}
	if strings.HasPrefix(statement, "FLASHBACK") { // it needs the grants to be older than the drop
		s.root.run("CREATE TABLE IF NOT EXISTS d.dropped (a INT); DROP TABLE d.dropped")
	}
	c := s.connect(t, "tested", "")
	defer c.close()
	if !prepared {
		return c.ask(statement)
	}
	stmt, err := c.PrepareContext(t.Context(), statement)
	if err != nil {
		return describe(err)
	}
	defer func() { _ = stmt.Close() }()
	return render(stmt.QueryContext(t.Context()))
}

// TestEveryStatementKindHasAPrivilegeCase fails for a kind that the table has and privileges.txt does not.
func TestEveryStatementKindHasAPrivilegeCase(t *testing.T) {
	covered := map[string]bool{}
	for _, c := range readPrivilegeCases(t) {
		stmt, err := parse.New().Parse(strings.NewReplacer("{", "", "}", "").Replace(c.statement), value.DefaultMode)
		check(t, err)
		covered[fmt.Sprintf("%T", stmt.Node)] = true
	}
	kinds := executor.StatementKinds(t)
	if len(kinds) < len(covered) {
		t.Errorf("found only %d kinds of statement in the table: %v", len(kinds), kinds)
	}
	for _, kind := range kinds {
		if !covered[kind] {
			t.Errorf("%s needs a line in privileges.txt", kind)
		}
	}
}

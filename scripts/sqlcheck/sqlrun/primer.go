package sqlrun

import (
	"regexp"
	"strings"

	"github.com/percolite/percolite/scripts/literals"
)

// A primer makes the server cache each statement's shape before the statement
// is checked. It has a connection of its own, with the same database and
// settings, and rolls back all that it does.
type primer struct {
	*session
	// readOnly is set once a change could wait for the checked connection, or leave a trace.
	readOnly bool
	// stopped is set once even a query could.
	stopped bool
	// hasFunctions is set once a query could be a change.
	hasFunctions bool
}

var (
	changesSettings = regexp.MustCompile(
		`(?i)^(SET\s+(SESSION\s+|@@(SESSION\.)?)?(NAMES|CHAR|SQL_MODE|COLLATION|DIV_)|USE\b)`)
	// outlastsRollback matches transactions, whose locks the primer would wait for, and counters.
	outlastsRollback = regexp.MustCompile(`(?i)^(BEGIN|START|XA)\b|AUTOCOMMIT|AUTO_INCREMENT|\bSERIAL\b`)
	locksTables      = regexp.MustCompile(`(?i)^(LOCK|FLUSH)\b`)
	createsFunction  = regexp.MustCompile(`(?i)^CREATE\b.*\bFUNCTION\b`)
	hasEffects       = regexp.MustCompile(
		`(?i)_LOCK\(|SLEEP\(|BENCHMARK\(|OUTFILE|DUMPFILE|FOR (UPDATE|SHARE)|SHARE MODE`)
)

func openPrimer(opt *options, checked *session) (*primer, error) {
	p := &primer{session: &session{timeout: opt.timeout}}
	if err := p.connect(opt.port); err != nil {
		return nil, err
	}
	return p, p.try("USE " + checked.database)
}

// prime returns an error only if the server is lost.
func (p *primer) prime(sql string) error {
	p.readOnly = p.readOnly || outlastsRollback.MatchString(sql)
	p.hasFunctions = p.hasFunctions || createsFunction.MatchString(sql)
	p.stopped = p.stopped || locksTables.MatchString(sql) || p.readOnly && p.hasFunctions
	if changesSettings.MatchString(sql) {
		return p.try(sql)
	}
	queries := strings.HasPrefix(strings.ToUpper(sql), "SELECT")
	if p.stopped || p.readOnly && !queries || hasEffects.MatchString(sql) {
		return nil
	}
	for _, statement := range literals.Primers(sql) {
		if err := p.try("BEGIN", statement, "ROLLBACK"); err != nil {
			return err
		}
	}
	return nil
}

// try runs statements that the server may refuse.
func (p *primer) try(statements ...string) error {
	for _, sql := range statements {
		if _, err := p.exec(sql, false); err != nil && errorNumber(err) == 0 {
			return err
		}
	}
	return nil
}

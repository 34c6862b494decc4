package executor_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/percolite/percolite"
)

func TestMaxConnectionsKeepsOneForAnAdministrator(t *testing.T) {
	s := startServer(t, percolite.Config{Variables: map[string]string{"max_connections": "2"}})
	s.root.run("CREATE USER u")
	s.connect(t, "u", "")
	s.expectLogin(t, "u", "", "Error 1040")
	s.connect(t, "root", "")
	s.expectLogin(t, "root", "", "Error 1040")
	s.root.expect("SHOW GLOBAL STATUS WHERE Variable_name LIKE '%\\_connections'",
		"Connection_errors_max_connections,2;Max_used_connections,3")
	s.root.run("FLUSH STATUS")
	s.root.expect("SHOW STATUS LIKE 'Connection_errors%'", "Connection_errors_max_connections,0")
}

func TestMaxAllowedPacket(t *testing.T) {
	s := startServer(t, percolite.Config{Variables: map[string]string{"max_allowed_packet": "4096"}})
	s.root.expect("SELECT LENGTH('"+strings.Repeat("x", 4000)+"')", "4000")
	s.root.expect("SELECT REPEAT('x', 4097)", "NULL")
	s.root.expect("SELECT LENGTH('"+strings.Repeat("x", 5000)+"')", "error 1153")
}

func TestPreparedStatementsAreCounted(t *testing.T) {
	c := startServer(t, percolite.Config{Variables: map[string]string{"max_prepared_stmt_count": "2"}}).root
	c.run("PREPARE a FROM 'DO 1'; PREPARE b FROM 'DO 1'; PREPARE b FROM 'DO 2'")
	c.expect("SELECT ?", "error 1461", 1)
	c.run("DEALLOCATE PREPARE a")
	c.expect("SELECT ?", "1", 1)
	c.expect("SHOW STATUS LIKE 'Prepared_stmt_count'", "Prepared_stmt_count,1")
}

func TestWhatAConnectionHoldsIsBounded(t *testing.T) {
	c := startServer(t, percolite.Config{}).root
	// All the copies share one string, which keeps the test small.
	c.run("SET @large = REPEAT('x', 60 << 20)", "SET @a = @large, @b = @large, @c = @large")
	c.expect("SET @d = @large", "error 3170")
	c.expect("DO @d := @large", "error 3170")
	c.run("SET @a = NULL", "SET @d = @large")
	c.expect("SELECT @large, @large, @large, @large, @large", "error 3170")
}

func TestLongStatementIsCutInTheProcessList(t *testing.T) {
	c := startServer(t, percolite.Config{}).root

	query := fmt.Sprintf("SELECT LENGTH(info) FROM information_schema.processlist WHERE '%s' <> ''",
		strings.Repeat("x", 100_000))
	c.expect(query, "65535")
}

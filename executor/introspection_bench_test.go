package executor_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/percolite/percolite"
)

// BenchmarkIntrospection asks what ORMs and dump tools ask, of a database with 5,000 tables.
func BenchmarkIntrospection(b *testing.B) {
	c := startServer(b, percolite.Config{}).root
	for n := range 5000 {
		c.run(fmt.Sprintf(`CREATE TABLE t_%d (id INT PRIMARY KEY AUTO_INCREMENT, parent INT, name VARCHAR(40) UNIQUE,
			price DECIMAL(8,2), made DATETIME, FOREIGN KEY (parent) REFERENCES t_%d (id))`, n, max(n-1, 0)))
	}
	for _, query := range [][2]string{
		{"show-tables", "SHOW FULL TABLES"},
		{"one-status", `SHOW TABLE STATUS LIKE 't\_2500'`},
		{"all-statuses", "SHOW TABLE STATUS"},
		{"table-names", "SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE()"},
		{
			"one-tables-columns", "SELECT * FROM information_schema.columns WHERE table_schema = DATABASE() AND " +
				"table_name = 't_2500'",
		},
		{
			"all-columns", "SELECT * FROM information_schema.columns WHERE table_schema = DATABASE() ORDER BY " +
				"table_name, ordinal_position",
		},
		{
			"keys-to-one-table",
			"SELECT * FROM information_schema.key_column_usage WHERE referenced_table_name = 't_2500'",
		},
		{"one-tables-keys", `SELECT k.column_name,
			r.delete_rule FROM information_schema.key_column_usage k
			JOIN information_schema.referential_constraints r
			USING (constraint_schema, constraint_name)
			WHERE k.table_schema = DATABASE() AND k.table_name = 't_2500'`},
		{"all-keys", `SELECT k.column_name,
			c.constraint_type FROM information_schema.key_column_usage k
			JOIN information_schema.table_constraints c
			USING (table_schema, table_name, constraint_name)
			WHERE k.table_schema = DATABASE()`},
		{"correlated", `SELECT (SELECT COUNT(*) FROM information_schema.statistics s WHERE s.table_schema =
			t.table_schema AND s.table_name = t.table_name) FROM information_schema.tables t WHERE t.table_schema =
			DATABASE()`},
	} {
		b.Run(query[0], func(b *testing.B) {
			for b.Loop() {
				if got := c.ask(query[1]); got == "" || strings.HasPrefix(got, "error") {
					b.Fatalf("got %q", got)
				}
			}
		})
	}
}

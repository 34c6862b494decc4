package executor_test

import (
	"testing"

	"github.com/percolite/percolite"
)

func TestBatchShowsItsJobsAndKeepsEachWithinTheLimit(t *testing.T) {
	c := startServer(t, percolite.Config{TxnEntryCountLimit: 50}).root
	c.run("CREATE TABLE t (id INT PRIMARY KEY)")
	for range 2 {
		c.run("INSERT INTO t WITH RECURSIVE n (i) AS (SELECT COUNT(*) + 1 FROM t UNION SELECT i + 1 FROM n WHERE i % " +
			"40 > 0) TABLE n")
	}
	c.expect("DELETE FROM t", "error 8004")
	c.expect("BATCH LIMIT 30 DRY RUN QUERY DELETE FROM t", "SELECT `id` FROM `t` WHERE TRUE ORDER BY `id`")
	c.expect("BATCH LIMIT 30 DRY RUN DELETE FROM t",
		"DELETE FROM `t` WHERE (`id` BETWEEN 1 AND 30);DELETE FROM `t` WHERE (`id` BETWEEN 61 AND 80)")
	c.expect("BATCH LIMIT 30 DELETE FROM t", "3,all succeeded")
	c.expect("SELECT COUNT(*) FROM t", "0")
}

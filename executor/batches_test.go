package executor

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/percolite/percolite/txn"
	"github.com/percolite/percolite/txn/budget"
)

func (c tester) answerOf(sql string) string {
	var out transcript
	_, _, err := c.Query(sql, false, &out)
	return out.answer(err)
}

// expectAsByRows runs a query in batches, and then by rows.
func (c tester) expectAsByRows(sql string) {
	c.t.Helper()
	c.do("SET percolite_gather_min_rows = 1")
	got := c.answerOf(sql)
	c.do("SET percolite_gather_min_rows = 1000000000")
	if want := c.answerOf(sql); got != want || strings.HasPrefix(got, "error") {
		c.t.Fatalf("%s\nin batches %.300s\n   by rows %.300s", sql, got, want)
	}
}

func (c tester) fillSales(rows int) {
	c.do("SET cte_max_recursion_depth = 1000000",
		"CREATE TABLE sale (id INT PRIMARY KEY, shop INT, price DECIMAL(9,2), weight DOUBLE, note VARCHAR(300))",
		fmt.Sprintf("INSERT INTO sale WITH RECURSIVE s (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < %d) "+
			"SELECT 2 * n, NULLIF(n %% 50, 0), n %% 997 / 7, 1e0 / n, REPEAT(MD5(n), 8) FROM s", rows))
	c.answerOf("ANALYZE TABLE sale")
}

var salesReports = []string{
	"SELECT COUNT(*), SUM(price), SUM(weight) FROM sale",
	"SELECT shop, COUNT(*), MAX(note) FROM sale WHERE id > 1000 GROUP BY shop",
	"SELECT COUNT(b.id), SUM(b.price) FROM sale a LEFT JOIN sale b FORCE INDEX (PRIMARY) ON b.id = a.shop",
	"SELECT id FROM sale ORDER BY price DESC, id LIMIT 3",
}

func TestBatchesSeeTheirSnapshots(t *testing.T) {
	stores := map[string]func(testing.TB, txn.Config) (txn.Store, error){"embedded": embeddedStore, "tikv": clusterStore}
	for name, open := range stores {
		t.Run(name, func(t *testing.T) {
			e, random := startEngine(t, open), rand.New(rand.NewPCG(5, 6))
			writer, fresh, old := connect(t, e, 1), connect(t, e, 2), connect(t, e, 3)
			rows, rounds := 9000, 30
			if name == "tikv" {
				rows, rounds = 2000, 5
			}
			writer.fillSales(rows)
			changes := []string{
				"UPDATE sale SET price = price + 1 WHERE id = 2 * %d", "DELETE FROM sale WHERE id = 2 * %d",
				"REPLACE INTO sale (id, shop, note) VALUES (2 * %d + 1, 7, 'z')",
				"UPDATE sale SET shop = 3 WHERE id %% 99 = %d %% 99",
			}
			for round := range rounds {
				if round%4 == 0 {
					old.do("START TRANSACTION WITH CONSISTENT SNAPSHOT")
				}
				writer.do(fmt.Sprintf("SET tidb_enable_1pc = %d", round%2))
				writer.do(fmt.Sprintf(changes[random.IntN(len(changes))], random.IntN(rows)))
				for _, reader := range []tester{old, fresh, old} {
					reader.expectAsByRows(salesReports[random.IntN(len(salesReports))])
				}
			}
			old.do("COMMIT")
			writer.do("ALTER TABLE sale DROP weight", "ALTER TABLE sale ADD weight DOUBLE DEFAULT 2 FIRST")
			fresh.expectAsByRows(salesReports[0])
			writer.do("TRUNCATE sale")
			fresh.expectAsByRows(salesReports[0])
		})
	}
}

func TestBatchesSeeWholeCommits(t *testing.T) {
	e := startEngine(t, embeddedStore)
	writer, reader := connect(t, e, 1), connect(t, e, 2)
	writer.fillSales(17000)
	const total = "SELECT SUM(price) FROM sale"
	want := reader.answerOf(total)
	var writing sync.WaitGroup
	writing.Go(func() {
		for i := 1; i <= 300; i++ {
			writer.do(fmt.Sprintf("SET tidb_enable_1pc = %d, tidb_enable_async_commit = %d", i%2, i/2%2), fmt.Sprintf(
				"UPDATE sale SET price = price + IF(id = %[1]d, 1, -1) WHERE id IN (%[1]d, 34000 - %[1]d)", 2*i))
		}
	})
	for range 100 {
		reader.expect(total, want)
	}
	writing.Wait()
	reader.expect(total, want)
}

func TestBatchesSpillAndGiveBackTheirMemory(t *testing.T) {
	e := startEngine(t, embeddedStore)
	c := connect(t, e, 1)
	c.fillSales(30000)
	// This leaves room for one worker, and for few groups or hashed rows beside it.
	c.do("SET tidb_mem_quota_query = 24 << 20")
	c.expectAsByRows("SELECT COUNT(*), SUM(n), SUM(CRC32(CONCAT(k, w))) FROM (SELECT CONCAT(LEFT(note, 4), " +
		"REPEAT('x', 300)) k, COUNT(*) n, SUM(weight) w FROM sale GROUP BY k) g")
	c.expectAsByRows("SELECT COUNT(*), SUM(a.id - b.id), MAX(b.note) FROM sale a JOIN sale b ON a.note = b.note")
	c.expectAsByRows("SELECT SUM(LENGTH(long_note)) FROM (SELECT REPEAT(note, 40) long_note FROM sale WHERE id < 3000) t")
	c.do("SET tidb_mem_quota_query = DEFAULT")
	sorted := strings.Split(c.answerOf("SELECT LEFT(note, 12) FROM sale ORDER BY note"), ";")
	for i := range sorted[1:] {
		if sorted[i] >= sorted[i+1] {
			t.Fatalf("row %d of a large sort is %s, after %s", i+1, sorted[i+1], sorted[i])
		}
	}

	memory := e.server.Budget
	if memory.Reserved(budget.ScanBuffers) != 0 || memory.Reserved(budget.ColumnCache) == 0 {
		t.Errorf("scans hold %d bytes, and the cache %d",
			memory.Reserved(budget.ScanBuffers), memory.Reserved(budget.ColumnCache))
	}
}

func TestBatchesKeepTheVariablesThatTheyBeganWith(t *testing.T) {
	c := connect(t, startEngine(t, embeddedStore), 1)
	c.fillSales(9000)
	c.do("CREATE FUNCTION renaming(n INT) RETURNS INT DETERMINISTIC BEGIN SET lc_time_names = 'de_DE'; RETURN n; END",
		"SET percolite_gather_min_rows = 1")
	c.expect("SELECT COUNT(renaming(id)) FROM sale WHERE DAYNAME(DATE '2024-01-01' + INTERVAL id * 7 DAY) = 'Monday'",
		"9000")
}

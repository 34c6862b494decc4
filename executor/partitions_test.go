package executor

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/percolite/percolite/txn"
)

func onBothStores(t *testing.T, test func(t *testing.T, e *Engine)) {
	for name, open := range map[string]func(testing.TB, txn.Config) (txn.Store, error){
		"embedded": embeddedStore, "cluster": clusterStore,
	} {
		t.Run(name, func(t *testing.T) { test(t, startEngine(t, open)) })
	}
}

func (c tester) ask(sql string) string {
	var out transcript
	_, _, err := c.Query(sql, false, &out)
	return out.answer(err)
}

// partitionings all have a place for any row of twinColumns.
var partitionings = []string{
	`RANGE (a) (PARTITION p VALUES LESS THAN (-3), PARTITION q VALUES LESS THAN (0), PARTITION r VALUES LESS THAN (4),
		PARTITION s VALUES LESS THAN MAXVALUE)`,
	`RANGE COLUMNS (a, s) (PARTITION p VALUES LESS THAN (0, 'b'), PARTITION q VALUES LESS THAN (0, MAXVALUE),
		PARTITION r VALUES LESS THAN (3, 'C'), PARTITION s VALUES LESS THAN (MAXVALUE, MAXVALUE))`,
	`RANGE (YEAR(d)) SUBPARTITION BY KEY (s) SUBPARTITIONS 2 (PARTITION p VALUES LESS THAN (2020),
		PARTITION q VALUES LESS THAN (2021), PARTITION r VALUES LESS THAN MAXVALUE)`,
	`RANGE (TO_DAYS(d)) (PARTITION p VALUES LESS THAN (TO_DAYS('2020-01-01')),
		PARTITION q VALUES LESS THAN (TO_DAYS('2020-07-01')), PARTITION r VALUES LESS THAN MAXVALUE)`,
	`LIST (a % 3) SUBPARTITION BY HASH (id) SUBPARTITIONS 2 (PARTITION p VALUES IN (NULL, 1, -2),
		PARTITION q VALUES IN (0), PARTITION r VALUES IN (-1, 2))`,
	`LIST COLUMNS (s) (PARTITION p VALUES IN ('a', NULL), PARTITION q VALUES IN ('b', 'd'),
		PARTITION r VALUES IN ('c', ''))`,
	`HASH (a) PARTITIONS 4`, `LINEAR HASH (a + MONTH(d)) PARTITIONS 5`, `KEY (s, a) PARTITIONS 3`, `KEY (d) PARTITIONS 3`,
}

const twinColumns = "(id INT NOT NULL, a INT, s VARCHAR(3), d DATETIME, KEY (id), KEY (a, s), KEY (d DESC), KEY (s))"

// A twinWriter makes up statements for a partitioned table and for its twin without partitions.
type twinWriter struct{ *rand.Rand }

func (w twinWriter) pick(choices ...string) string { return choices[w.IntN(len(choices))] }

func (w twinWriter) value(column string) string {
	switch {
	case w.IntN(12) == 0:
		return "NULL"
	case column == "s":
		return w.pick("'a'", "'A'", "'b'", "'c'", "'C'", "'d'", "''")
	case column == "d":
		return w.pick("'2019-12-31 23:59:59'", "'2020-01-01'", "'2020-06-30 12:00:00'", "'2020-07-01'", "'2020-12-31'",
			"'2021-01-01'", "'2021-01-01 00:00:01'")
	}
	return fmt.Sprint(w.IntN(13) - 6)
}

func (w twinWriter) condition(depth int) string {
	column := w.pick("a", "a", "s", "d", "id")
	switch n := w.IntN(10); {
	case depth > 0 && n < 5:
		return "(" + w.condition(depth-1) + w.pick(" AND ", " AND ", " OR ") + w.condition(depth-1) + ")"
	case n == 5:
		return column + w.pick(" IN (", " NOT IN (") + w.value(column) + ", " + w.value(column) + ")"
	case n == 6:
		return column + w.pick(" BETWEEN ", " NOT BETWEEN ") + w.value(column) + " AND " + w.value(column)
	case n == 7:
		return w.pick("a IS NULL", "d IS NOT NULL", "s LIKE 'c%'", "a < 3.5", "a = '2'", "a >= -0.5e0", "s = 0")
	}
	return column + w.pick(" = ", " = ", " < ", " <= ", " > ", " >= ", " <> ", " <=> ") + w.value(column)
}

func (w twinWriter) statement(id int) string {
	where, column := " WHERE "+w.condition(2), w.pick("a", "s", "d")
	return w.pick(
		"SELECT id FROM $t"+where+" ORDER BY id"+w.pick("", " DESC")+w.pick("", " LIMIT 3", " LIMIT 2, 4 FOR UPDATE"),
		"SELECT a, LOWER(s) FROM $t"+where+w.pick(" ORDER BY a, s", " ORDER BY a DESC, s DESC")+" LIMIT 7",
		"SELECT d FROM $t"+where+" ORDER BY d"+w.pick("", " DESC")+" LIMIT 5",
		"SELECT a, COUNT(*), LOWER(MAX(s)) FROM $t"+where+" GROUP BY a ORDER BY a",
		"SELECT DISTINCT a FROM $t"+w.pick("", where)+" ORDER BY a",
		"SELECT MIN(a), MAX(a), MAX(d), MIN(id) FROM $t"+w.pick("", where),
		"SELECT COUNT(*), SUM(y.id) FROM (SELECT * FROM $t"+where+") x LEFT JOIN $t y ON y."+column+" = x."+column,
		"UPDATE $t SET "+column+" = "+w.value(column)+where+" ORDER BY id LIMIT 2",
		"DELETE FROM $t"+where+" ORDER BY id DESC LIMIT 1",
		w.insert(id),
	)
}

func (w twinWriter) insert(id int) string {
	return fmt.Sprintf("INSERT INTO $t VALUES (%d, %s, %s, %s)", id, w.value("a"), w.value("s"), w.value("d"))
}

// Pruning, merging and moving rows must change no answer.
func TestPartitionsAnswerAsATableWithout(t *testing.T) {
	onBothStores(t, func(t *testing.T, e *Engine) {
		c, w := connect(t, e, 1), twinWriter{rand.New(rand.NewPCG(1, 2))}
		c.do("SET sql_mode = ''", "CREATE TABLE parted "+twinColumns, "CREATE TABLE whole "+twinColumns)
		both := func(sql string) {
			want := c.ask(strings.ReplaceAll(sql, "$t", "whole"))
			if strings.HasPrefix(want, "error") {
				t.Fatalf("%s: %s", sql, want)
			}
			c.expect(strings.ReplaceAll(sql, "$t", "parted"), want)
		}
		id, rounds := -6, 150
		if strings.HasSuffix(t.Name(), "cluster") {
			rounds = 15
		}
		for ; id < 60; id++ {
			both(w.insert(id))
		}
		for _, by := range partitionings {
			c.do("ALTER TABLE parted PARTITION BY " + by)
			for range rounds {
				id++
				both(w.statement(id))
			}
			both("SELECT * FROM $t ORDER BY id")
			c.do("ADMIN CHECK TABLE parted")
			if t.Failed() {
				t.Fatal("partitioned by", by)
			}
		}
	})
}

// fillNumbers gives table t (id, v, ...) the ids from 0, in thousands.
func (c tester) fillNumbers(thousands int) {
	c.t.Helper()
	for i := range thousands {
		c.do(fmt.Sprintf(`INSERT INTO t (id, v) WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 999)
			SELECT %d + i, i FROM n`, 1000*i))
	}
}

// Each change is too large to be made under a lock, so it must carry over what a writer does meanwhile.
func TestPartitionsChangeBesideAWriter(t *testing.T) {
	c := connect(t, startEngine(t, embeddedStore), 1)
	c.do(`CREATE TABLE t (id INT PRIMARY KEY, v INT, KEY (v)) PARTITION BY RANGE (id) (
		PARTITION low VALUES LESS THAN (11000), PARTITION high VALUES LESS THAN MAXVALUE)`)
	c.fillNumbers(12)
	c.do("CREATE TABLE twin LIKE t", "ALTER TABLE twin REMOVE PARTITIONING", "INSERT INTO twin SELECT * FROM t")
	var stop atomic.Bool
	var writing sync.WaitGroup
	writer := connect(t, c.engine, 2)
	writing.Go(func() {
		for i := 0; !stop.Load(); i++ {
			writer.do("BEGIN")
			for _, name := range []string{"t", "twin"} {
				writer.do(fmt.Sprintf("UPDATE %s SET id = -id - 1, v = v + 1 WHERE id IN (%d, -1 - %[2]d)", name, i*7919%12000))
			}
			writer.do("COMMIT")
		}
	})
	for _, change := range []string{
		"REORGANIZE PARTITION low INTO (PARTITION minus VALUES LESS THAN (0), PARTITION low VALUES LESS THAN (11000))",
		"ADD UNIQUE (v, id)", "MODIFY v BIGINT", "PARTITION BY HASH (id) PARTITIONS 3", "ADD PARTITION PARTITIONS 2",
		"COALESCE PARTITION 1",
	} {
		c.do("ALTER TABLE t " + change)
	}
	stop.Store(true)
	writing.Wait()
	const summary = "SELECT COUNT(*), BIT_XOR(CRC32(CONCAT(id, ' ', v))) FROM "
	c.expect(summary+"t", c.ask(summary+"twin"))
	c.do("ADMIN CHECK TABLE t")
}

// BenchmarkDropPartition should take the same time at each size. Run it with a small -benchtime, such as 3x.
func BenchmarkDropPartition(b *testing.B) {
	for _, thousands := range []int{1, 30, 1000} {
		b.Run(fmt.Sprint(thousands, "k"), func(b *testing.B) {
			c := connect(b, startEngine(b, embeddedStore), 1)
			for b.Loop() {
				b.StopTimer()
				c.do("DROP TABLE IF EXISTS t", `CREATE TABLE t (id INT PRIMARY KEY, v INT, KEY (v)) PARTITION BY RANGE (id) (
					PARTITION big VALUES LESS THAN (1000000), PARTITION rest VALUES LESS THAN MAXVALUE)`)
				c.fillNumbers(thousands)
				b.StartTimer()
				c.do("ALTER TABLE t DROP PARTITION big")
			}
		})
	}
}

package executor

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/percolite/percolite/txn/budget"
)

func TestEachUseOfMemoryIsReservedAndGivenBack(t *testing.T) {
	e := startEngine(t, embeddedStore)
	c, memory := connect(t, e, 1), e.server.Budget
	inUse := func(use budget.Use) func() {
		return func() {
			if memory.Reserved(use) == 0 {
				t.Errorf("nothing is reserved for %s", use)
			}
		}
	}
	list := strings.Repeat("1,", 5000)
	c.expectEach("SELECT 1 IN ("+list+"2)", "1", inUse(budget.ParseTrees))
	c.expectEach("SELECT LENGTH(REPEAT('x', 2000000 + RAND() * 0))", "2000000", inUse(budget.Statements))
	c.do("SET @large = REPEAT('x', 1000000)", "PREPARE long_list FROM 'SELECT ? IN ("+list+"2)'")
	inUse(budget.UserVariables)()
	inUse(budget.PreparedStatements)()
	for i := range 200 {
		c.do(fmt.Sprintf("PREPARE p FROM 'SELECT 1 AS c%d LIMIT 0'", i), "EXECUTE p")
	}
	inUse(budget.PlanCaches)()

	cached := memory.Reserved(budget.PlanCaches)
	must(t, c.Reset())
	if memory.Reserved(budget.PlanCaches) >= cached {
		t.Error("the connection's plans stay reserved")
	}
	for use := range budget.UseCount {
		if use != budget.PlanCaches && memory.Reserved(use) != 0 {
			t.Errorf("%d bytes stay reserved for %s", memory.Reserved(use), use)
		}
	}
}

func TestStatementsUnderASpentBudget(t *testing.T) {
	e := startEngine(t, embeddedStore)
	c, memory := connect(t, e, 1), e.server.Budget
	c.do("SET cte_max_recursion_depth = 20000", "CREATE TABLE t (id INT PRIMARY KEY, s VARCHAR(200))")
	others := memory.Open(budget.ParseTrees)
	others.Needs(memory.Limit())

	c.do("INSERT INTO t WITH RECURSIVE s (n) AS (SELECT 1 UNION SELECT n + 1 FROM s WHERE n < 15000) "+
		"SELECT n, REPEAT(MD5(n), 5) FROM s", "CREATE INDEX by_s ON t (s)")
	c.expect("SELECT COUNT(DISTINCT s), MAX(n) FROM (SELECT s, COUNT(*) OVER () AS n FROM t) AS w", "15000,15000")
	c.expect("SET @large = REPEAT('x', 500000)", "error 8176")
	c.expect("SELECT JSON_LENGTH(JSON_ARRAYAGG(s)) FROM t", "error 8176")

	time.AfterFunc(10*time.Millisecond, func() { others.Shrink(0) })
	c.expectEach("SELECT 1 IN ("+strings.Repeat("1,", 5000)+"2)", "1", func() {
		if memory.Reserved(budget.ParseTrees) >= memory.Limit() {
			t.Error("a large statement did not wait for memory")
		}
	})
}

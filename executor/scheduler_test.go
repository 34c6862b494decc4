package executor

import (
	"bytes"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/percolite/percolite/executor/scheduler"
	"github.com/percolite/percolite/txn"
)

// tickAt runs what the schedulers find due at a time of a day that the system's clock has not reached.
func tickAt(t *testing.T, clock string, schedulers ...*scheduler.Scheduler) {
	t.Helper()
	now, err := time.Parse(time.DateTime, "2037-01-01 "+clock)
	must(t, err)
	done := make(chan struct{})
	for _, s := range schedulers {
		go func() {
			s.Tick(t.Context(), now)
			s.Wait()
			done <- struct{}{}
		}()
	}
	for range schedulers {
		<-done
	}
}

func TestEachOccurrenceRunsOnce(t *testing.T) {
	for name, open := range map[string]func(testing.TB, txn.Config) (txn.Store, error){
		"embedded": embeddedStore, "cluster": clusterStore,
	} {
		t.Run(name, func(t *testing.T) {
			e := startEngine(t, open)
			c := connect(t, e, 1000)
			c.do("SET time_zone = '+00:00'", "CREATE TABLE runs (name CHAR(9))",
				`CREATE EVENT often ON SCHEDULE EVERY 1 MINUTE STARTS '2037-01-01 10:00' ENDS '2037-01-01 10:30'
				ON COMPLETION PRESERVE DO INSERT INTO runs VALUES ('often')`,
				"CREATE EVENT once ON SCHEDULE AT '2037-01-01 10:05' DO INSERT INTO runs VALUES ('once')")
			const runs = "SELECT name, COUNT(*) FROM runs GROUP BY name ORDER BY name"
			a, b := e.newScheduler(), e.newScheduler()
			tickAt(t, "09:59:59", a, b)
			c.expect(runs, "")
			for _, clock := range []string{"10:00:00", "10:00:01", "10:01:00"} {
				tickAt(t, clock, a, b)
			}
			c.expect(runs, "often,2")

			tickAt(t, "10:01:00", e.newScheduler()) // a restart within the second
			tickAt(t, "10:00:00", e.newScheduler()) // a clock that has gone back
			c.expect(runs, "often,2")

			c.do("SET GLOBAL super_read_only = ON")
			tickAt(t, "10:02:00", a)
			c.do("SET GLOBAL read_only = OFF", "SET GLOBAL event_scheduler = OFF")
			tickAt(t, "10:05:00", a)
			c.expect(runs, "often,2")

			c.do("SET GLOBAL event_scheduler = ON")
			tickAt(t, "10:10:30", a)
			c.expect(runs, "often,2;once,1")
			tickAt(t, "10:30:00", a, b)
			c.expect(runs, "often,3;once,1")
			c.expect("SELECT event_name, status, last_executed FROM information_schema.events",
				"often,DISABLED,2037-01-01 10:30:00")
		})
	}
}

func TestAnEventThatFailsIsLoggedAndRolledBack(t *testing.T) {
	e := startEngine(t, embeddedStore)
	c := connect(t, e, 1000)
	c.do("SET time_zone = '+00:00'", "CREATE TABLE t (a INT)", "CREATE USER owner",
		"GRANT EVENT, INSERT ON test.* TO owner",
		`CREATE DEFINER = owner EVENT bold ON SCHEDULE AT '2037-01-01 10:00'
		DO BEGIN START TRANSACTION; INSERT INTO t VALUES (1); DELETE FROM t; COMMIT; END`)
	var log bytes.Buffer
	s := e.newScheduler()
	s.Log = slog.New(slog.NewTextHandler(&log, nil))
	tickAt(t, "10:00:00", s)
	if text := log.String(); !strings.Contains(text, "test.bold") || !strings.Contains(text, "DELETE command denied") {
		t.Errorf("the log has %q", text)
	}
	c.expect("SELECT COUNT(*) FROM t FOR UPDATE", "0")
}

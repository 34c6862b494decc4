package txnrun

import "fmt"

// These workloads guard a rule as applications do: a locking read, and then an
// insert. There is no row to lock, so only a kept range holds the rule.

// pick returns one of the ways to write a statement.
func (w *worker) pick(forms ...string) string { return forms[w.IntN(len(forms))] }

// bookings reserves spans of time that must not overlap in a room.
func bookings() workload {
	const rooms, slots = 6, 60
	audit := func(w *worker) {
		both := w.rows(`SELECT a.id, b.id FROM stay a JOIN stay b
			ON a.room = b.room AND a.id < b.id AND a.starts < b.ends AND b.starts < a.ends`)
		w.require(both == nil, "overlapping bookings: %v", both)
	}
	return workload{
		name: "bookings",
		setup: []string{
			"CREATE TABLE room (id INT PRIMARY KEY)",
			"INSERT INTO room VALUES " + tuples(rooms, func(i int) string { return fmt.Sprint(i) }),
			"CREATE TABLE stay (id INT PRIMARY KEY, room INT, starts INT, ends INT, KEY (room, starts), KEY (room, ends))",
		},
		goals: []string{"bookings", "cancellations", "audits"},
		step: func(w *worker) {
			room, starts := w.IntN(rooms), w.IntN(slots)
			ends, changed := starts+1+w.IntN(8), false
			clash := fmt.Sprintf("room = %d AND starts < %d AND ends > %d", room, ends, starts)
			check := w.pick(
				"SELECT id FROM stay WHERE %s FOR UPDATE",
				"SELECT id FROM stay WHERE %s ORDER BY starts DESC LIMIT 1 FOR UPDATE",
				"SELECT id FROM stay WHERE %s LIMIT 1 FOR SHARE",
				"SELECT stay.id FROM room JOIN stay ON room = room.id WHERE %s FOR UPDATE OF stay")
			switch n := w.IntN(10); {
			case n == 0:
				w.transact("audits", func() { audit(w) })
			case n < 4:
				if w.transact("visits", func() { changed = w.do("DELETE FROM stay WHERE %s", clash).affected > 0 }) && changed {
					w.count("cancellations")
				}
			case w.transact("visits", func() {
				if changed = w.rows(check, clash) == nil; changed {
					w.change("INSERT INTO stay VALUES (%d, %d, %d, %d)", w.newID(), room, starts, ends)
				}
			}) && changed:
				w.count("bookings")
			}
		},
		check: audit,
	}
}

// quotas admits at most a few members to each team, by insert or by a move from another.
func quotas() workload {
	const teams, quota = 8, 3
	audit := func(w *worker) {
		over := w.rows("SELECT team, COUNT(*) FROM player GROUP BY team HAVING COUNT(*) > %d", quota)
		w.require(over == nil, "teams over their quota: %v", over)
	}
	return workload{
		name:  "quotas",
		setup: []string{"CREATE TABLE player (id INT PRIMARY KEY, team INT NOT NULL, KEY (team))"},
		goals: []string{"admissions"},
		step: func(w *worker) {
			team, admitted := w.IntN(teams), false
			if w.transact("visits", func() {
				size := w.value("SELECT COUNT(*) FROM player WHERE team = %d FOR UPDATE", team)
				w.require(size <= quota, "team %d has %d members", team, size)
				switch admitted = size < quota; {
				case !admitted:
					w.do("DELETE FROM player WHERE team = %d LIMIT 2", team)
				case w.IntN(3) == 0:
					w.do("UPDATE player SET team = %d WHERE team = %d LIMIT 1", team, w.IntN(teams))
				default:
					w.change("INSERT INTO player VALUES (%d, %d)", w.newID(), team)
				}
			}) && admitted {
				w.count("admissions")
			}
		},
		check: audit,
	}
}

// nextNumbers numbers each customer's invoices from the greatest so far, with no unique key to help.
func nextNumbers() workload {
	const customers = 8
	return workload{
		name:  "next-numbers",
		setup: []string{"CREATE TABLE invoice (id INT PRIMARY KEY, customer INT, n INT, KEY (customer, n))"},
		goals: []string{"invoices"},
		step: func(w *worker) {
			customer := w.IntN(customers)
			w.transact("invoices", func() {
				last := w.value(w.pick(
					"SELECT IFNULL(MAX(n), 0) FROM invoice WHERE customer = %d FOR UPDATE",
					"SELECT IFNULL((SELECT n FROM invoice WHERE customer = %d ORDER BY n DESC LIMIT 1 FOR UPDATE), 0)"), customer)
				w.change("INSERT INTO invoice VALUES (%d, %d, %d)", w.newID(), customer, last+1)
			})
		},
		check: func(w *worker) {
			wrong := w.rows("SELECT customer FROM invoice GROUP BY 1 HAVING COUNT(*) <> MAX(n) OR COUNT(DISTINCT n) <> MAX(n)")
			w.require(wrong == nil, "customers with a number twice or missing: %v", wrong)
		},
	}
}

// copyThenDelete archives a day's events in two statements, beside those who add more. None is lost.
func copyThenDelete() workload {
	const days = 8
	return workload{
		name: "copy-then-delete",
		setup: []string{
			"CREATE TABLE event (id INT PRIMARY KEY, day INT, KEY (day))",
			"CREATE TABLE archive (id INT PRIMARY KEY)",
		},
		goals: []string{"events", "archivings"},
		step: func(w *worker) {
			day := w.IntN(days)
			if w.IntN(4) > 0 {
				w.transact("events", func() { w.change("INSERT INTO event VALUES (%d, %d)", w.newID(), day) })
				return
			}
			var copied, deleted result
			if w.transact("archivings", func() {
				copied = w.do("INSERT INTO archive SELECT id FROM event WHERE day = %d", day)
				deleted = w.do("DELETE FROM event WHERE day = %d", day)
			}) {
				w.require(copied.affected == deleted.affected, "copied %d rows, and deleted %d", copied.affected, deleted.affected)
			}
		},
		check: func(w *worker) {
			kept := w.value("SELECT (SELECT COUNT(*) FROM event) + (SELECT COUNT(*) FROM archive)")
			w.require(kept == w.counts["events"], "%d events are left of %d", kept, w.counts["events"])
		},
	}
}

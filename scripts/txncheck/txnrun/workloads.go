package txnrun

import (
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
)

// bank moves money. Every snapshot holds the same total, by whichever path it is
// read, and the final balances follow from the acknowledged transfers.
func bank() workload {
	const accounts, opening = 12, 1000
	balances := slices.Repeat([]int{opening}, accounts)

	add := func(w *worker, id, amount int) {
		read := fmt.Sprintf("SELECT balance FROM account WHERE id = %d", id)
		if !w.readsAreGuarded() || w.IntN(2) == 0 {
			read += " FOR UPDATE"
		}
		switch w.IntN(4) {
		case 0:
			w.overwrite("UPDATE account SET balance = %d WHERE id = %d", w.value("%s", read)+amount, id)
		case 1:
			balance := w.value("%s", read)
			w.change("DELETE FROM account WHERE id = %d", id)
			w.change("INSERT INTO account VALUES (%d, %d)", id, balance+amount)
		case 2:
			w.do("SAVEPOINT s")
			w.change("UPDATE account SET balance = balance + 7777 WHERE id = %d", id)
			w.do("ROLLBACK TO s")
			fallthrough
		default:
			w.change("UPDATE account SET balance = balance + %d WHERE id = %d", amount, id)
		}
	}
	audit := func(w *worker) {
		rows, total := w.scanBoth("account", "balance"), 0
		for _, row := range rows {
			total += row[1]
		}
		w.require(len(rows) == accounts &&
			total == accounts*opening, "total is %d, want %d: %v", total, accounts*opening, rows)
		if w.err == nil {
			row := rows[w.IntN(accounts)]
			again := w.value("SELECT balance FROM account WHERE id = %d", row[0])
			w.require(again == row[1], "account %d went from %d to %d within one transaction", row[0], row[1], again)
		}
	}
	return workload{
		name: "bank",
		setup: []string{
			"CREATE TABLE account (id INT PRIMARY KEY, balance INT NOT NULL, KEY by_balance (balance))",
			"INSERT INTO account VALUES " + tuples(accounts, func(i int) string { return fmt.Sprint(i, ",", opening) }),
		},
		goals: []string{"transfers", "audits"},
		step: func(w *worker) {
			order, amount := w.Perm(accounts), 1+w.IntN(50)
			from, to := order[0], order[1]
			switch n := w.IntN(10); {
			case n < 3:
				w.transact("audits", func() { audit(w) })
			case n < 4:
				w.abandon(func() { add(w, from, amount) })
			case w.transact("transfers", func() { add(w, from, -amount); add(w, to, amount) }):
				w.locked(func() { balances[from] -= amount; balances[to] += amount })
			}
		},
		check: func(w *worker) {
			w.requireSame("balances against acknowledged transfers", w.scanBoth("account", "balance"), pairs(balances))
		},
	}
}

// counter increments a few hot rows. No increment is lost, and no two see the same value.
func counter() workload {
	const counters = 3
	acknowledged, issued := make([]int, counters), map[[2]int]bool{}
	return workload{
		name: "counter",
		setup: []string{
			"CREATE TABLE counter (id INT PRIMARY KEY, alias INT NOT NULL UNIQUE, n INT NOT NULL)",
			"INSERT INTO counter VALUES " + tuples(counters, func(i int) string { return fmt.Sprint(i, ",", i, ",0") }),
		},
		goals: []string{"increments"},
		step: func(w *worker) {
			id, n := w.IntN(counters), 0
			where := fmt.Sprintf("%s = %d", []string{"id", "alias", "id + 0"}[w.IntN(3)], id)
			if w.transact("increments", func() {
				switch style := w.IntN(4); {
				case style == 0:
					w.do("INSERT INTO counter VALUES (%d, %d, 0) ON DUPLICATE KEY UPDATE n = n + 1", id, id)
				case style == 1:
					w.change("UPDATE counter SET n = %d WHERE %s", w.value("SELECT n FROM counter WHERE %s FOR UPDATE", where)+1,
						where)
				case style == 2 && w.readsAreGuarded():
					seen := w.value("SELECT n FROM counter WHERE %s", where)
					w.overwrite("UPDATE counter SET n = %d WHERE %s", seen+1, where)
				default:
					w.change("UPDATE counter SET n = n + 1 WHERE %s", where)
				}
				n = w.value("SELECT n FROM counter WHERE id = %d", id)
			}) {
				w.locked(func() {
					w.require(!issued[[2]int{id, n}], "two committed increments took counter %d to %d", id, n)
					issued[[2]int{id, n}] = true
					acknowledged[id]++
				})
			}
		},
		check: func(w *worker) {
			w.requireSame("counters against acknowledged increments", w.scan("counter", "n"), pairs(acknowledged))
		},
	}
}

// uniqueKeys has workers race for a few seats under a unique index, each with rows of
// its own. No seat is ever held twice, and the table ends as acknowledged.
func uniqueKeys() workload {
	const seats, rowsEach = 10, 2
	held := map[int]int{} // row id to seat
	audit := func(w *worker) [][]int {
		rows, taken := w.scanBoth("claim", "seat"), map[int]bool{}
		for _, row := range rows {
			w.require(!taken[row[1]], "seat %d is held twice: %v", row[1], rows)
			taken[row[1]] = true
		}
		return rows
	}
	return workload{
		name:  "unique-keys",
		setup: []string{"CREATE TABLE claim (id INT PRIMARY KEY, seat INT NOT NULL, UNIQUE KEY by_seat (seat))"},
		goals: []string{"claims", "moves", "releases", "audits"},
		step: func(w *worker) {
			id, seat, holds := w.id*rowsEach+w.IntN(rowsEach), w.IntN(seats), false
			w.locked(func() { _, holds = held[id] })
			insert := func() { w.change("INSERT INTO claim VALUES (%d, %d)", id, seat) }
			remove := func() { w.change("DELETE FROM claim WHERE id = %d", id) }
			var seated bool
			switch n := w.IntN(5); {
			case n == 0:
				w.transact("audits", func() { audit(w) })
			case !holds:
				seated = w.transact("claims", insert, errDuplicate)
			case n == 1:
				seated = w.transact("moves", func() { remove(); insert() }, errDuplicate)
			case n == 2:
				seated = w.transact("moves", func() { w.do("UPDATE claim SET seat = %d WHERE id = %d", seat, id) }, errDuplicate)
			case w.transact("releases", remove):
				w.locked(func() { delete(held, id) })
			}
			if seated {
				w.locked(func() { held[id] = seat })
			}
		},
		check: func(w *worker) {
			var want [][]int
			for _, id := range slices.Sorted(maps.Keys(held)) {
				want = append(want, []int{id, held[id]})
			}
			w.requireSame("claims against those acknowledged", audit(w), want)
		},
	}
}

// foreignKeys adds children while their parents are deleted. A parent's id is never
// used again, so an orphan, once made, stays to be found.
func foreignKeys() workload {
	var live [3]atomic.Int64 // the parents being fought over; 0 for none
	audit := func(w *worker) {
		for _, table := range []string{"restricted", "cascaded"} {
			orphans := w.rows("SELECT c.id, c.parent FROM %s c LEFT JOIN parent p ON p.id = c.parent WHERE p.id IS NULL", table)
			w.require(orphans == nil, "orphans in %s: %v", table, orphans)
		}
	}
	return workload{
		name: "foreign-keys",
		setup: []string{
			"CREATE TABLE parent (id INT PRIMARY KEY)",
			"CREATE TABLE restricted (id INT PRIMARY KEY, parent INT NOT NULL, FOREIGN KEY (parent) REFERENCES parent (id))",
			"CREATE TABLE cascaded (id INT PRIMARY KEY, parent INT NOT NULL, FOREIGN KEY (parent) REFERENCES parent (id) ON " +
				"DELETE CASCADE)",
		},
		goals: []string{"parents", "children", "deletions", "audits"},
		step: func(w *worker) {
			slot, id := &live[w.IntN(len(live))], w.newID()
			switch parent, n := slot.Load(), w.IntN(10); {
			case parent == 0:
				if w.transact("parents", func() { w.change("INSERT INTO parent VALUES (%d)", id) }) {
					slot.CompareAndSwap(0, int64(id))
				}
			case n < 6:
				table := []string{"restricted", "cascaded"}[n%2]
				w.transact("children", func() { w.change("INSERT INTO %s VALUES (%d, %d)", table, id, parent) }, errNoParent)
			case n < 7:
				w.transact("audits", func() { audit(w) })
			case w.transact("deletions", func() {
				w.do("DELETE FROM restricted WHERE parent = %d", parent)
				w.do("DELETE FROM parent WHERE id = %d", parent)
			}, errHasChild):
				slot.CompareAndSwap(parent, 0)
			}
		},
		check: audit,
	}
}

// readYourCommit gives each worker a row that only counts up. Once a value has been
// acknowledged or read, no later read on any connection may return a smaller one.
func readYourCommit(workers int) workload {
	floor, written := make([]int, workers), make([]int, workers)
	read := func(w *worker, id int) {
		var least int
		w.locked(func() { least = floor[id] })
		c := w.second
		begin := []string{"", "BEGIN", "START TRANSACTION WITH CONSISTENT SNAPSHOT"}[c.IntN(3)]
		if begin != "" {
			c.do("%s", begin)
		}
		n := c.value("SELECT n FROM register WHERE id = %d", id)
		c.require(n >= least, "read %d from row %d after %d was acknowledged or read", n, id, least)
		if begin != "" {
			c.do("COMMIT")
		}
		w.locked(func() { floor[id] = max(floor[id], n) })
		w.count("reads")
	}
	return workload{
		name: "read-your-commit",
		setup: []string{
			"CREATE TABLE register (id INT PRIMARY KEY, n INT NOT NULL)",
			"INSERT INTO register VALUES " + tuples(workers, func(i int) string { return fmt.Sprint(i, ",0") }),
		},
		goals: []string{"writes", "reads"},
		step: func(w *worker) {
			// Nobody else writes this row, so nothing may abort.
			n := written[w.id] + 1
			update := func() { w.change("UPDATE register SET n = %d WHERE id = %d", n, w.id) }
			if w.IntN(2) == 0 {
				update()
				w.count("writes")
			} else {
				w.require(w.transact("writes", update), "the only writer of row %d was aborted", w.id)
			}
			if w.err == nil {
				written[w.id] = n
				w.locked(func() { floor[w.id] = n })
				read(w, w.id)
				read(w, w.IntN(workers))
			}
		},
		check: func(w *worker) {
			w.requireSame("rows against acknowledged writes", w.scan("register", "n"), pairs(written))
		},
	}
}

// jobQueue takes jobs with SKIP LOCKED. Each is done exactly once. Job 0, at the
// head of the queue, stays locked throughout, so a server that waits gets nowhere.
func jobQueue() workload {
	const next = "SELECT id FROM job ORDER BY id LIMIT 2 FOR UPDATE SKIP LOCKED"
	var (
		queued [][]int
		pinned atomic.Bool
	)
	work := func(w *worker) (jobs [][]int) {
		jobs = w.rows(next)
		for _, job := range jobs {
			w.require(job[0] != 0, "SKIP LOCKED returned job 0, which is locked")
			w.change("DELETE FROM job WHERE id = %d", job[0])
			w.change("INSERT INTO done VALUES (%d, %d)", w.newID(), job[0])
		}
		return jobs
	}
	return workload{
		name: "job-queue",
		setup: []string{
			"CREATE TABLE job (id INT PRIMARY KEY)",
			"CREATE TABLE done (id INT PRIMARY KEY, job INT NOT NULL)",
			"INSERT INTO job VALUES (0)",
		},
		goals: []string{"queued", "batches done"},
		step: func(w *worker) {
			if w.id == 0 && !pinned.Load() {
				w.second.do("BEGIN")
				w.second.value("SELECT id FROM job WHERE id = 0 FOR UPDATE")
				pinned.Store(true)
			}
			var jobs [][]int
			switch id, n := w.newID(), w.IntN(10); {
			case n < 6 || !pinned.Load():
				if w.transact("queued", func() { w.change("INSERT INTO job VALUES (%d)", id) }) {
					w.locked(func() { queued = append(queued, []int{id}) })
				}
			case n < 7:
				w.abandon(func() { work(w) })
			case w.transact("polls", func() { jobs = work(w) }) && jobs != nil:
				w.count("batches done")
			}
		},
		check: func(w *worker) {
			for left, more := len(queued), true; more && left > 0; left-- {
				w.transact("polls", func() { more = work(w) != nil })
			}
			slices.SortFunc(queued, slices.Compare)
			w.requireSame("jobs done against jobs queued", w.rows("SELECT job FROM done ORDER BY job"), queued)
		},
	}
}

// writeSkew lets a guard leave only while the other guard of the post stays.
// Any serial order keeps every post manned; snapshot isolation does not.
func writeSkew() workload {
	const posts = 3
	onDuty := func(w *worker, post int) int {
		n := w.value("SELECT SUM(on_duty) FROM guard WHERE id IN (%d, %d)", 2*post, 2*post+1)
		w.require(n > 0, "write skew: both guards left post %d", post)
		return n
	}
	return workload{
		name: "write-skew",
		setup: []string{
			"CREATE TABLE guard (id INT PRIMARY KEY, on_duty INT NOT NULL)",
			"INSERT INTO guard VALUES " + tuples(2*posts, func(i int) string { return fmt.Sprint(i, ",1") }),
		},
		goals: []string{"departures"},
		step: func(w *worker) {
			id, leaves := w.IntN(2*posts), false
			if w.transact("shifts", func() {
				leaves = onDuty(w, id/2) == 2
				w.do("UPDATE guard SET on_duty = %t WHERE id = %d", !leaves, id)
			}) && leaves {
				w.count("departures")
			}
		},
		check: func(w *worker) {
			for post := range posts {
				onDuty(w, post)
			}
		},
	}
}

// phantom books a room only after finding no booking for it, through an index or by
// a full scan. There is no row to lock, so only a guarded range prevents two bookings.
func phantom() workload {
	const rooms = 4
	bookings := func(w *worker, room int) [][]int {
		where := []string{"room = %d", "room > %d - 1 AND room < %[1]d + 1", "room + 0 = %d"}[w.IntN(3)]
		rows := w.rows("SELECT id FROM booking WHERE "+where, room)
		w.require(len(rows) <= 1, "phantom: room %d has bookings %v", room, rows)
		return rows
	}
	return workload{
		name:  "phantom",
		setup: []string{"CREATE TABLE booking (id INT PRIMARY KEY, room INT NOT NULL, KEY by_room (room))"},
		goals: []string{"bookings"},
		step: func(w *worker) {
			room, free := w.IntN(rooms), false
			if w.transact("visits", func() {
				rows := bookings(w, room)
				if free = rows == nil; free {
					w.change("INSERT INTO booking VALUES (%d, %d)", w.newID(), room)
				} else {
					w.do("DELETE FROM booking WHERE id = %d", rows[0][0])
				}
			}) && free {
				w.count("bookings")
			}
		},
		check: func(w *worker) {
			for room := range rooms {
				bookings(w, room)
			}
		},
	}
}

package txnrun

import (
	"fmt"
	"slices"
	"sync"
	"time"
)

const (
	ledgerAccounts = 50
	bulkRows       = 4000
)

// Every transaction adds a row to entry. The other tables must follow from those rows:
// a balance is the sum of its entries, and bulk carries the tag of the last entry of amount 0.
func ledgerSetup() []string {
	return []string{
		"CREATE TABLE account (id INT PRIMARY KEY, balance INT NOT NULL, KEY by_balance (balance))",
		"CREATE TABLE entry (id INT AUTO_INCREMENT PRIMARY KEY, tag INT NOT NULL, payer INT NOT NULL, payee INT NOT NULL, " +
			"amount INT NOT NULL, UNIQUE KEY by_tag (tag))",
		"CREATE TABLE bulk (id INT PRIMARY KEY, tag INT NOT NULL, twin INT NOT NULL, KEY by_tag (tag))",
		"CREATE TABLE ticket (id INT AUTO_INCREMENT PRIMARY KEY)",
		"INSERT INTO account VALUES " + tuples(ledgerAccounts, func(i int) string { return fmt.Sprint(i, ",0") }),
		insertBulk(0),
	}
}

func insertBulk(tag int) string {
	return "INSERT INTO bulk VALUES " + tuples(bulkRows, func(i int) string { return fmt.Sprint(i, ",", tag, ",", i+tag) })
}

// A fate is what the clients know of a change.
type fate int

const (
	absent  fate = iota // never sent to commit, or refused
	inDoubt             // sent, and not answered
	present             // acknowledged, or found after a restart
)

type entry struct {
	row  []int // id, tag, payer, payee, amount
	fate fate
}

// A passingIndex is created and dropped under load.
type passingIndex struct {
	table, column string
	fate          fate
}

// A ledger is the clients' record of all rounds, to hold the restarted server against.
type ledger struct {
	// Under load, each of these belongs to one task.
	indexes        []passingIndex
	lastTicket     int64
	bulkCommitTook time.Duration

	// A listener hears when a bulk COMMIT is about to be sent, and how long the last one took.
	bulkCommitStarts chan time.Duration

	mu                        sync.Mutex
	entries                   []entry // by tag; 0 is unused
	seen                      map[int]bool
	commits, bulkCommits, ddl int
}

func newLedger() *ledger {
	return &ledger{
		indexes: []passingIndex{{table: "entry", column: "payee"}, {table: "bulk", column: "twin"}},
		entries: make([]entry, 1),
		seen:    map[int]bool{},

		bulkCommitStarts: make(chan time.Duration),
	}
}

func (l *ledger) locked(f func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	f()
}

func (l *ledger) acknowledged() (n int) {
	l.locked(func() { n = l.commits })
	return n
}

func (l *ledger) summary() string {
	doubts := 0
	for _, e := range l.entries {
		if e.fate == inDoubt {
			doubts++
		}
	}
	return fmt.Sprintf("so far %d commits (%d bulk) and %d index changes; %d in doubt", l.commits, l.bulkCommits, l.ddl,
		doubts)
}

// commit runs body and adds its entry, in one transaction.
func (l *ledger) commit(c *client, payer, payee, amount int, body func(tag int)) {
	var tag int
	l.locked(func() { tag, l.entries = len(l.entries), append(l.entries, entry{}) })
	c.do("BEGIN")
	body(tag)
	id := c.change("INSERT INTO entry (tag, payer, payee, amount) VALUES (%d, %d, %d, %d)", tag, payer, payee,
		amount).insertID
	if c.err != nil {
		return
	}
	if amount == 0 {
		l.announceBulkCommit()
		defer func(start time.Time) { l.bulkCommitTook = time.Since(start) }(time.Now())
	}
	c.do("COMMIT")
	l.locked(func() {
		e := entry{row: []int{int(id), tag, payer, payee, amount}}
		if c.err == nil {
			e.fate = present
			l.commits++
			if amount == 0 {
				l.bulkCommits++
			}
		} else if errorNumber(c.err) == 0 {
			e.fate = inDoubt
		}
		l.entries[tag] = e
	})
}

func (l *ledger) announceBulkCommit() {
	select {
	case l.bulkCommitStarts <- min(l.bulkCommitTook, time.Second):
	default:
	}
}

func (l *ledger) transfer(c *client) {
	order, amount := c.Perm(ledgerAccounts), 1+c.IntN(50)
	l.commit(c, order[0], order[1], amount, func(int) {
		c.change("UPDATE account SET balance = balance - %d WHERE id = %d", amount, order[0])
		c.change("UPDATE account SET balance = balance + %d WHERE id = %d", amount, order[1])
	})
}

func (l *ledger) rewriteBulk(c *client) {
	time.Sleep(time.Duration(c.IntN(200)) * time.Millisecond)
	l.commit(c, 0, 0, 0, func(tag int) {
		if c.IntN(2) == 0 {
			c.do("UPDATE bulk SET tag = %d, twin = id + %d", tag, tag)
		} else {
			c.do("DELETE FROM bulk")
			c.do("%s", insertBulk(tag))
		}
	})
}

func (l *ledger) toggleIndex(c *client) {
	time.Sleep(time.Duration(c.IntN(400)) * time.Millisecond)
	index := &l.indexes[c.IntN(len(l.indexes))]
	after := absent
	if index.fate == present {
		c.do("DROP INDEX by_%s ON %s", index.column, index.table)
	} else {
		c.do("CREATE INDEX by_%[1]s ON %[2]s (%[1]s)", index.column, index.table)
		after = present
	}
	if c.err == nil {
		index.fate = after
		l.locked(func() { l.ddl++ })
	} else if errorNumber(c.err) == 0 {
		index.fate = inDoubt
	}
}

// takeTicket commits a generated id and deletes its row, so that only the counter remembers it.
func (l *ledger) takeTicket(c *client) {
	id := c.change("INSERT INTO ticket VALUES (NULL)").insertID
	c.require(id > l.lastTicket, "AUTO_INCREMENT gave %d after %d was committed", id, l.lastTicket)
	l.lastTicket = max(l.lastTicket, id)
	c.do("DELETE FROM ticket")
	time.Sleep(5 * time.Millisecond)
}

func (l *ledger) watchEntries(c *client) {
	l.saw(c.rows("SELECT tag FROM entry ORDER BY id DESC LIMIT 8"))
}

func (l *ledger) watchBulk(c *client) {
	l.saw(c.rows("SELECT tag FROM bulk WHERE id = %d AND tag > 0", c.IntN(bulkRows)))
	time.Sleep(time.Millisecond)
}

// saw notes tags that a reader was shown. They must outlive any crash.
func (l *ledger) saw(tags [][]int) {
	l.locked(func() {
		for _, row := range tags {
			l.seen[row[0]] = true
		}
	})
}

// verify checks a restarted, idle server, and settles whatever was in doubt.
func (l *ledger) verify(db target) error {
	c, err := newClient(db, 0, 0)
	if err != nil {
		return err
	}
	defer c.close()
	balances, bulkTag := l.verifyEntries(c)
	c.requireSame("balances against the entries", c.scanBoth("account", "balance"), pairs(balances))
	c.requireSame("bulk against its last entry", c.scanBoth("bulk", "tag"), pairs(slices.Repeat([]int{bulkTag}, bulkRows)))
	c.scanBoth("entry", "tag")
	l.verifyIndexes(c)
	l.takeTicket(c)
	l.verifyNoLocks(c)
	return c.err
}

// verifyEntries checks which transactions survived, and returns what they add up to.
func (l *ledger) verifyEntries(c *client) (balances []int, bulkTag int) {
	balances = make([]int, ledgerAccounts)
	stored := map[int]bool{}
	for _, row := range c.rows("SELECT id, tag, payer, payee, amount FROM entry FORCE INDEX (PRIMARY)") {
		tag, payer, payee, amount := row[1], row[2], row[3], row[4]
		if tag < 0 || tag >= len(l.entries) || l.entries[tag].fate == absent || !slices.Equal(row, l.entries[tag].row) {
			c.require(false, "entry %v is stored, but was never committed", row)
			continue
		}
		stored[tag] = true
		balances[payer] -= amount
		balances[payee] += amount
		if amount == 0 {
			bulkTag = max(bulkTag, tag)
		}
	}
	for tag, e := range l.entries {
		c.require(stored[tag] || e.fate != present, "acknowledged entry %v is lost", e.row)
		c.require(stored[tag] || !l.seen[tag], "the entry tagged %d was seen by a reader, and is lost", tag)
		if l.entries[tag].fate = absent; stored[tag] {
			l.entries[tag].fate = present
		}
	}
	return balances, bulkTag
}

func (l *ledger) verifyIndexes(c *client) {
	for i, index := range l.indexes {
		found := present
		if c.scanBoth(index.table, index.column); c.forgive(errNoSuchIndex) {
			found = absent
		}
		c.require(index.fate == found ||
			index.fate == inDoubt, "the last acknowledged change to index by_%s is lost", index.column)
		l.indexes[i].fate = found
	}
}

// verifyNoLocks commits writes to the keys that the killed transactions may have locked,
// and leaves the data as it was.
func (l *ledger) verifyNoLocks(c *client) {
	for _, sign := range []string{"+", "-"} {
		c.do("UPDATE account SET balance = balance %s 1", sign)
		c.do("UPDATE bulk SET twin = twin %s 1", sign)
	}
	for tag := max(1, len(l.entries)-200); tag < len(l.entries); tag++ {
		if l.entries[tag].fate == absent {
			c.change("INSERT INTO entry (tag, payer, payee, amount) VALUES (%d, 0, 0, 1)", tag)
			c.change("DELETE FROM entry WHERE tag = %d", tag)
		}
	}
}

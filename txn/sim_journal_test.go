package txn_test

import (
	"fmt"
	"io"
	"strings"

	"github.com/percolite/percolite/txn"
)

// noteInJournal is called for each write. Seeds that are multiples of four keep no journals, and so have async commits.
func (s *session) noteInJournal(key int) error {
	if s.seed%4 == 0 {
		return nil
	}
	note := fmt.Sprintf("%d wrote %d;", s.record.startTS%1000, key)
	s.journal += note
	return s.tx.Journal().Append([]byte(note))
}

// readJournals adds a line for each new journal.
func readJournals(follower *txn.JournalFollower, lines []byte) ([]byte, error) {
	err := follower.Read(func(commitTS uint64, journal io.Reader) (bool, error) {
		notes, err := io.ReadAll(journal)
		lines = fmt.Appendf(lines, "%d: %s\n", commitTS, notes)
		return true, err
	})
	return lines, err
}

// followJournals does what the binary log does: its state is all that it has read, which it saves now and then.
// What it has once read, and might have sent to a replica, must come again after any crash.
func (a *actor) followJournals() {
	follower, lines, err := a.store.FollowJournals()
	for ; err == nil && a.turn(); a.expect("following the journals", err) {
		if lines, err = readJournals(follower, lines); err != nil || a.dead() {
			continue
		}
		a.noteFollowed(string(lines))
		if a.oneIn(3) {
			err = follower.Save(lines)
		}
	}
}

func (s *simulation) noteFollowed(lines string) {
	s.mu.Lock()
	earlier := s.followed
	s.followed = lines
	s.mu.Unlock()
	if !strings.HasPrefix(lines, earlier) {
		s.failf("journal: a follower had\n%sand later has\n%s", earlier, lines)
	}
}

// checkJournals requires those of exactly the committed transactions, in their order.
func (m *model) checkJournals(store *txn.Embedded) {
	follower, lines, err := store.FollowJournals()
	if err == nil {
		lines, err = readJournals(follower, lines)
	}
	m.noteFollowed(string(lines))
	var want []byte
	for _, r := range m.commits {
		if r.journal != "" {
			want = fmt.Appendf(want, "%d: %s\n", r.commitTS, r.journal)
		}
	}
	if err != nil || string(lines) != string(want) {
		m.failf("journal: the commits are\n%sand their journals\n%s(%v)", want, lines, err)
	}
}

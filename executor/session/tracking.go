package session

import (
	"cmp"
	"strings"

	"github.com/percolite/percolite/sql/sysvar"
	"github.com/percolite/percolite/sql/wire"
)

// A tracker knows what has changed since the client was last told of the session's state.
type tracker struct {
	// other is set by a user variable, a temporary table or a prepared statement.
	schema, other bool
	// transaction and characteristics are as the client knows them.
	transaction, characteristics string
}

const noTransaction = "________"

// NoteStateChange records a change that only session_track_state_change reports.
func (s *Session) NoteStateChange() { s.tracker.other = true }

// TakeChanges returns what the session_track variables ask to report, and forgets it.
func (s *Session) TakeChanges() (changes []wire.Change) {
	t := &s.tracker
	if assigned := s.Vars.TakeAssigned(); len(assigned) > 0 || t.schema || t.other {
		changes = s.stateChanges(assigned)
		t.schema, t.other = false, false
	}
	if s.Vars.TrackTransactions {
		changes = s.appendTransactionChanges(changes)
	}
	return changes
}

func (s *Session) stateChanges(assigned []*sysvar.Variable) (changes []wire.Change) {
	changed := s.tracker.schema || s.tracker.other
	for _, v := range assigned {
		changed = changed || v.Name != "session_track_state_change"
		if listsVariable(s.Vars.Named("session_track_system_variables").Str(), v.Name) {
			changes = append(changes, wire.Change{Kind: wire.VariableChanged, Name: v.Name, Value: v.Show(s.Vars.Get(v))})
		}
	}
	if s.tracker.schema && s.Vars.Named("session_track_schema").Int() != 0 {
		changes = append(changes, wire.Change{Kind: wire.SchemaChanged, Value: s.database})
	}
	if changed && s.Vars.Named("session_track_state_change").Int() != 0 {
		changes = append(changes, wire.Change{Kind: wire.StateChanged})
	}
	return changes
}

func listsVariable(list, name string) bool {
	for listed := range strings.SplitSeq(list, ",") {
		if listed = strings.TrimSpace(listed); listed == "*" || strings.EqualFold(listed, name) {
			return true
		}
	}
	return false
}

func (s *Session) appendTransactionChanges(changes []wire.Change) []wire.Change {
	t := &s.tracker
	if s.outermost.returnsRows {
		s.tx.NoteRowsSent()
	}
	if state := s.tx.TrackedState(); state != cmp.Or(t.transaction, noTransaction) {
		t.transaction = state
		changes = append(changes, wire.Change{Kind: wire.TransactionChanged, Value: state})
	}
	if s.Vars.Named("session_track_transaction_info").Str() == "CHARACTERISTICS" {
		if statements := s.tx.Characteristics(); statements != t.characteristics {
			t.characteristics = statements
			changes = append(changes, wire.Change{Kind: wire.CharacteristicsChanged, Value: statements})
		}
	}
	return changes
}

package wire

import "github.com/go-mysql-org/go-mysql/mysql"

// A Change is one item of session tracking, by which a driver or proxy follows a session's state.
type Change struct {
	Kind ChangeKind
	// Name is that of a system variable. Other kinds have none.
	Name, Value string
}

// A ChangeKind is the protocol's number for a tracker.
type ChangeKind byte

// The trackers.
const (
	VariableChanged        ChangeKind = mysql.SESSION_TRACK_SYSTEM_VARIABLES
	SchemaChanged          ChangeKind = mysql.SESSION_TRACK_SCHEMA
	StateChanged           ChangeKind = mysql.SESSION_TRACK_STATE_CHANGE
	GTIDsChanged           ChangeKind = mysql.SESSION_TRACK_GTIDS
	CharacteristicsChanged ChangeKind = mysql.SESSION_TRACK_TRANSACTION_CHARACTERISTICS
	TransactionChanged     ChangeKind = mysql.SESSION_TRACK_TRANSACTION_STATE
)

// encodeChanges returns what follows the message of an OK packet, without its length.
func encodeChanges(changes []Change) []byte {
	var block, item []byte
	for _, change := range changes {
		switch item = item[:0]; change.Kind {
		case VariableChanged:
			item = appendCounted(appendCounted(item, change.Name), change.Value)
		case StateChanged:
			item = append(item, '1')
		case GTIDsChanged:
			item = appendCounted(append(item, 0), change.Value) // the only encoding is text
		default:
			item = appendCounted(item, change.Value)
		}
		block = appendCounted(append(block, byte(change.Kind)), string(item))
	}
	return block
}

package transaction

import "strings"

// TrackedState spells the transaction's state as session_track_transaction_info does.
func (c *Control) TrackedState() string {
	state := []byte("________")
	mark := func(position int, letter byte, holds bool) {
		if holds {
			state[position] = letter
		}
	}
	mark(0, 'I', c.open)
	mark(0, 'T', c.explicit)
	mark(2, 'R', c.open && c.read)
	mark(4, 'W', c.open && c.wrote)
	mark(6, 'S', c.open && c.sentRows)
	mark(7, 'L', c.locks.HasTableLocks())
	return string(state)
}

// NoteRowsSent records that the client has had a result set in this transaction.
func (c *Control) NoteRowsSent() { c.sentRows = c.open }

// Characteristics returns the statements that would begin the same transaction on another connection.
func (c *Control) Characteristics() string {
	asked := c.next
	if c.open {
		asked = c.asked
	}
	var statements, options []string
	if asked.Isolation != "" {
		statements = append(statements, "SET TRANSACTION ISOLATION LEVEL "+strings.ReplaceAll(asked.Isolation, "-", " "))
	}
	if asked.ConsistentSnapshot {
		options = append(options, " WITH CONSISTENT SNAPSHOT")
	}
	if asked.ReadOnly {
		options = append(options, " READ ONLY")
	} else if asked.ReadWrite {
		options = append(options, " READ WRITE")
	}
	if c.explicit {
		statements = append(statements, "START TRANSACTION"+strings.Join(options, ","))
	} else if options != nil {
		statements = append(statements, "SET TRANSACTION"+options[0])
	}
	if statements == nil {
		return ""
	}
	return strings.Join(statements, "; ") + ";"
}

// then returns the choices of SET TRANSACTION with those of the START TRANSACTION that follows it.
func (c Choices) then(start Choices) Choices {
	start.Isolation = c.Isolation
	if !start.ReadOnly && !start.ReadWrite {
		start.ReadOnly, start.ReadWrite = c.ReadOnly, c.ReadWrite
	}
	return start
}

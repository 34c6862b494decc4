package wire

import "github.com/percolite/percolite/sql/sqlerr"

var (
	errNoMemory          = sqlerr.Define(1041, "HY000", "Out of memory: the server has no room for a large packet now")
	errBadHandshake      = sqlerr.Define(1043, "08S01", "Bad handshake")
	errAccessDenied      = sqlerr.Define(1045, "28000", "Access denied for user '%.48s'@'%.64s' (using password: %s)")
	errUnknownCommand    = sqlerr.Define(1047, "08S01", "Unknown command")
	errCursorFull        = sqlerr.Define(1114, "HY000", "The table 'cursor' is full")
	errPacketTooLarge    = sqlerr.Define(1153, "08S01", "Got a packet bigger than 'max_allowed_packet' bytes")
	errPacketsOutOfOrder = sqlerr.Define(1156, "08S01", "Got packets out of order")
	errUncompress        = sqlerr.Define(1157, "08S01", "Couldn't uncompress communication packet")
	errUnknownStatement  = sqlerr.Define(1243, "HY000", "Unknown prepared statement handler (%d) given to %s")
	errNoCursor          = sqlerr.Define(1421, "HY000", "The statement (%d) has no open cursor.")
	errPasswordPolicy    = sqlerr.Define(1819, "HY000", "Your password does not satisfy the current policy requirements")
	errMalformedPacket   = sqlerr.Define(1835, "HY000", "Malformed communication packet.")
	errInactive          = sqlerr.Define(4031, "HY000", "The client was disconnected by the server because of "+
		"inactivity. See wait_timeout and interactive_timeout for configuring this behavior.")
	errLongDataTooLarge = sqlerr.Define(1105, "HY000", "Parameter of prepared statement which is set through "+
		"mysql_send_long_data() is longer than 'max_allowed_packet' bytes")
)

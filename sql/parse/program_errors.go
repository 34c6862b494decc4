package parse

import "github.com/percolite/percolite/sql/sqlerr"

// ErrViewHasVariable refuses the query of a view.
var ErrViewHasVariable = sqlerr.Define(1351, "HY000", "View's SELECT contains a variable or parameter")

// The errors of a stored program's text.
var (
	errNestedDefinition   = sqlerr.Define(1303, "2F003", "Can't create a %s from within another stored routine")
	errNoSuchLabel        = sqlerr.Define(1308, "42000", "%s with no matching label: %s")
	errLabelTaken         = sqlerr.Define(1309, "42000", "Redefining label %s")
	errEndLabel           = sqlerr.Define(1310, "42000", "End-label %s without match")
	errMisplacedReturn    = sqlerr.Define(1313, "42000", "RETURN is only allowed in a FUNCTION")
	errNotInProgram       = sqlerr.Define(1314, "0A000", "%s is not allowed in stored procedures")
	errNoSuchCondition    = sqlerr.Define(1319, "42000", "Undefined CONDITION: %s")
	errNoReturn           = sqlerr.Define(1320, "42000", "No RETURN found in FUNCTION %s")
	errCursorInto         = sqlerr.Define(1323, "42000", "Cursor SELECT must not have INTO")
	errNoSuchCursor       = sqlerr.Define(1324, "42000", "Undefined CURSOR: %s")
	errDuplicateParameter = sqlerr.Define(1330, "42000", "Duplicate parameter: %s")
	errDuplicateVariable  = sqlerr.Define(1331, "42000", "Duplicate variable: %s")
	errDuplicateCondition = sqlerr.Define(1332, "42000", "Duplicate condition: %s")
	errDuplicateCursor    = sqlerr.Define(1333, "42000", "Duplicate cursor: %s")
	errNotInFunction      = sqlerr.Define(1336, "0A000", "%s is not allowed in stored function or trigger")
	errLateVariable       = sqlerr.Define(1337, "42000",
		"Variable or condition declaration after cursor or handler declaration")
	errLateCursor       = sqlerr.Define(1338, "42000", "Cursor declaration after handler declaration")
	errNestedDrop       = sqlerr.Define(1357, "HY000", "Can't drop or alter a %s from within another stored routine")
	errRowIsFixed       = sqlerr.Define(1362, "HY000", "Updating of %s row is not allowed in %strigger")
	errNoSuchRow        = sqlerr.Define(1363, "HY000", "There is no %s row in on %s trigger")
	errBadState         = sqlerr.Define(1407, "42000", "Bad SQLSTATE: '%s'")
	errDuplicateHandler = sqlerr.Define(1413, "42000", "Duplicate handler declared in the same block")
	errRowsFromFunction = sqlerr.Define(1415, "0A000", "Not allowed to return a result set from a %s")
	errCommitInFunction = sqlerr.Define(1422, "HY000",
		"Explicit or implicit commit is not allowed in stored function or trigger.")
	errAutocommitInFunction = sqlerr.Define(1445, "HY000",
		"Not allowed to set autocommit from a stored function or trigger")
	errQuoteVariable = sqlerr.Define(1453, "42000", "Variable '%s' must be quoted with `...`, or renamed")
	errNestedEvent   = sqlerr.Define(1576, "HY000", "Recursion of EVENT DDL statements is forbidden when body is present")
	errDuplicateItem = sqlerr.Define(1641, "42000", "Duplicate condition information item '%s'")
	errSignalOfCode  = sqlerr.Define(1646, "HY000", "SIGNAL/RESIGNAL can only use a CONDITION defined with SQLSTATE")
)

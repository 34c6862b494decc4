package parse

import (
	"errors"
	"strconv"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/charset"
	"github.com/pingcap/tidb/pkg/parser/mysql"
	"github.com/pingcap/tidb/pkg/parser/terror"

	"github.com/percolite/percolite/sql/sqlerr"
)

var (
	errEmptyQuery    = sqlerr.Define(1065, "42000", "Query was empty")
	errUndeclared    = sqlerr.Define(1327, "42000", "Undeclared variable: %s")
	errViewClause    = sqlerr.Define(1350, "HY000", "View's SELECT contains a '%s' clause")
	errTableFunction = sqlerr.Define(3667, "42000", "Every table function must have an alias")
	errMisplacedInto = sqlerr.Define(3954, "HY000", "Misplaced INTO clause, INTO is not allowed inside subqueries, and must be placed at end of UNION clauses.")
	errMultipleInto  = sqlerr.Define(3953, "HY000", "Multiple INTO clauses in one query block.")
	errDeprecated    = sqlerr.Define(1287, "HY000", "'%s' is deprecated and will be removed in a future release. Please use %s instead")
	errNational      = sqlerr.Define(3720, "HY000", "NATIONAL/NCHAR/NVARCHAR implies the character set UTF8MB3, which will be replaced by UTF8MB4 in a future release. Please consider using CHAR(x) CHARACTER SET UTF8MB4 in order to be unambiguous.")
	errDelayed       = sqlerr.Define(3005, "HY000", "%s DELAYED is no longer supported. The statement was converted to %[1]s.")
)

// numberedError translates those of the grammar's errors that have one of
// MySQL's numbers. It returns nil for a plain syntax error.
func numberedError(err error) error {
	numbered, ok := errors.AsType[*terror.Error](err)
	if !ok {
		return nil
	}
	code, message := uint16(numbered.Code()), numbered.GetMsg()
	switch code {
	case mysql.ErrSyntax, mysql.ErrParse:
		return nil
	case mysql.ErrInvalidYearColumnLength:
		message = "Invalid display width. Use YEAR instead."
	case mysql.ErrUnknownCharacterSet:
		_, name, _ := strings.Cut(strings.TrimSuffix(message, "'"), "'")
		if known, _ := charset.GetCharsetInfo(name); known != nil {
			return sqlerr.Unsupported("character set " + known.Name)
		}
	}
	state, ok := mysql.MySQLState[code]
	if !ok {
		state = mysql.DefaultMySQLState
	}
	return &sqlerr.Error{Code: code, State: state, Message: message}
}

// unreadBytes returns how much of its text the grammar had left when it gave
// up. It tells that only through its message, which quotes the rest, or the
// start of a long rest and then its length.
func unreadBytes(err error) int {
	_, rest, _ := strings.Cut(err.Error(), ` near "`)
	end := max(strings.LastIndexByte(rest, '"'), 0)
	if _, length, long := strings.Cut(rest[end:], "(total length "); long {
		n, _ := strconv.Atoi(strings.TrimSuffix(length, ")"))
		return n
	}
	return end
}

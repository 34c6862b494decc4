package parse

import (
	"errors"

	"github.com/pingcap/tidb/pkg/parser/mysql"
	"github.com/pingcap/tidb/pkg/parser/terror"

	"github.com/percolite/percolite/sql/sqlerr"
)

var (
	errEmptyQuery     = sqlerr.Define(1065, "42000", "Query was empty")
	errFieldSeparator = sqlerr.Define(1083, "42000",
		"Field separator argument is not what is expected; check the manual")
	errUndeclared      = sqlerr.Define(1327, "42000", "Undeclared variable: %s")
	errViewClause      = sqlerr.Define(1350, "HY000", "View's SELECT contains a '%s' clause")
	errAlterAlgorithm  = sqlerr.Define(1800, "HY000", "Unknown ALGORITHM '%s'")
	errAlterLock       = sqlerr.Define(1801, "HY000", "Unknown LOCK type '%s'")
	errYearWidth       = sqlerr.Define(1818, "HY000", "Invalid display width. Use YEAR instead.")
	errTableFunction   = sqlerr.Define(3667, "42000", "Every table function must have an alias")
	errMultipleInto    = sqlerr.Define(3953, "HY000", "Multiple INTO clauses in one query block.")
	errEngineAttribute = sqlerr.Define(3981, "HY000", "Storage engine 'InnoDB' does not support ENGINE_ATTRIBUTE.")
	errMisplacedInto   = sqlerr.Define(3954, "HY000",
		"Misplaced INTO clause, INTO is not allowed inside subqueries, and must be placed at end of UNION clauses.")

	errDeprecated = sqlerr.Define(1287, "HY000",
		"'%s' is deprecated and will be removed in a future release. Please use %s instead")
	errDelayed = sqlerr.Define(3005, "HY000",
		"%s DELAYED is no longer supported. The statement was converted to %[1]s.")
	errNational = sqlerr.Define(3720, "HY000",
		"NATIONAL/NCHAR/NVARCHAR implies the character set UTF8MB3, which will be replaced by UTF8MB4 in a future "+
			"release. Please consider using CHAR(x) CHARACTER SET UTF8MB4 in order to be unambiguous.")
)

// numberedError translates those errors of TiDB's parser that have one of
// MySQL's numbers. It returns nil for a plain syntax error.
func numberedError(err error) error {
	numbered, ok := errors.AsType[*terror.Error](err)
	if !ok {
		return nil
	}
	code, message := uint16(numbered.Code()), numbered.GetMsg()
	if code == mysql.ErrSyntax || code == mysql.ErrParse {
		return nil
	}
	state, ok := mysql.MySQLState[code]
	if !ok {
		state = mysql.DefaultMySQLState
	}
	return &sqlerr.Error{Code: code, State: state, Message: message}
}

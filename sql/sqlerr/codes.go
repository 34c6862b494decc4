package sqlerr

// Names and syntax.
var (
	NoDatabaseSelected = Define(1046, "3D000", "No database selected")
	UnknownDatabase    = Define(1049, "42000", "Unknown database '%s'")
	TableExists        = Define(1050, "42S01", "Table '%s' already exists")
	UnknownTable       = Define(1051, "42S02", "Unknown table '%s'")
	UnknownColumn      = Define(1054, "42S22", "Unknown column '%s' in '%s'")
	DuplicateColumn    = Define(1060, "42S21", "Duplicate column name '%s'")
	Syntax             = Define(1064, "42000", "You have an error in your SQL syntax; check the manual that "+
		"corresponds to your MySQL server version for the right syntax to use near '%.80s' at line %d")
	NotUniqueTable     = Define(1066, "42000", "Not unique table/alias: '%s'")
	InvalidDefault     = Define(1067, "42000", "Invalid default value for '%s'")
	MisplacedAggregate = Define(1111, "HY000", "Invalid use of group function")
	UnknownCharset     = Define(1115, "42000", "Unknown character set: '%s'")
	TooManyColumns     = Define(1117, "42000", "Too many columns")
	NoSuchTable        = Define(1146, "42S02", "Table '%s.%s' doesn't exist")
	NoSuchKey          = Define(1176, "42000", "Key '%s' doesn't exist in table '%s'")
	UnknownVariable    = Define(1193, "HY000", "Unknown system variable '%s'")
	WrongArguments     = Define(1210, "HY000", "Incorrect arguments to %s")
	WrongUsage         = Define(1221, "HY000", "Incorrect usage of %s and %s")
	FunctionParameters = Define(1583, "42000", "Incorrect parameters in the call to native function '%s'")
	ColumnCountsDiffer = Define(1222, "21000", "The used SELECT statements have a different number of columns")
	NotSupported       = Define(1235, "42000", "This version of Percolite doesn't yet support '%s'")
	OperandColumns     = Define(1241, "21000", "Operand should contain %d column(s)")
	CollationMismatch  = Define(1253, "42000", "COLLATION '%s' is not valid for CHARACTER SET '%s'")
	UnknownCollation   = Define(1273, "HY000", "Unknown collation: '%s'")
	DoesNotExist       = Define(1305, "42000", "%s %s does not exist")
	WrongObject        = Define(1347, "HY000", "'%s.%s' is not %s")
	ColumnListLength   = Define(1353, "HY000", "In definition of view, derived table or common table expression, "+
		"SELECT list and column names list have different column counts")
	TooManyParameters  = Define(1390, "HY000", "Prepared statement contains too many placeholders")
	TooBigScale        = Define(1425, "42000", "Too big scale %d specified for column '%s'. Maximum is %d.")
	TooBigPrecision    = Define(1426, "42000", "Too-big precision %d specified for '%s'. Maximum is %d.")
	ScaleOverPrecision = Define(1427, "42000",
		"For float(M,D), double(M,D) or decimal(M,D), M must be >= D (column '%s').")
	DisplayWidth         = Define(1439, "42000", "Display width out of range for column '%s' (max = %d)")
	UnknownPlugin        = Define(1524, "HY000", "Plugin '%s' is not loaded")
	WrongArgumentCount   = Define(1582, "42000", "Incorrect parameter count in the call to native function '%s'")
	UnknownExplainFormat = Define(1791, "HY000", "Unknown EXPLAIN format name: '%s'")
	LockedTwice          = Define(3569, "HY000", "Table %s appears in multiple locking clauses.")
	MisplacedWindow      = Define(3593, "HY000", "You cannot use the window function '%s' in this context.'")
)

// Data.
var (
	NullInColumn      = Define(1048, "23000", "Column '%s' cannot be null")
	DuplicateEntry    = Define(1062, "23000", "Duplicate entry '%.192s' for key '%s'")
	ColumnOutOfRange  = Define(1264, "22003", "Out of range value for column '%s' at row %d")
	DataTruncated     = Define(1265, "01000", "Data truncated for column '%s' at row %d")
	TruncatedValue    = Define(1292, "22007", "Truncated incorrect %s value: '%.128s'")
	IncorrectValue    = Define(1292, "22007", "Incorrect %s value: '%.128s'")
	UnknownTimeZone   = Define(1298, "HY000", "Unknown or incorrect time zone: '%s'")
	ResultTooLarge    = Define(1301, "HY000", "Result of %s() was larger than max_allowed_packet (%d) - truncated")
	NoDefault         = Define(1364, "HY000", "Field '%s' doesn't have a default value")
	DivisionByZero    = Define(1365, "22012", "Division by 0")
	IncorrectConstant = Define(1525, "HY000", "Incorrect %s value: '%.128s'")
	UnknownLocale     = Define(1649, "HY000", "Unknown locale: '%.64s'")
	CounterExhausted  = Define(1467, "HY000", "Failed to read auto-increment value from storage engine")
	UnknownThread     = Define(1094, "HY000", "Unknown thread id: %d")
	ValueOutOfRange   = Define(1690, "22003", "%s value is out of range in '%s'")
	ValueForGenerated = Define(3105, "HY000",
		"The value specified for generated column '%s' in table '%s' is not allowed.")
	CheckViolated = Define(3819, "HY000", "Check constraint '%s' is violated.")
)

// Execution.
var (
	TooManyConnections     = Define(1040, "08004", "Too many connections")
	Unknown                = Define(1105, "HY000", "%s")
	Interrupted            = Define(1317, "70100", "Query execution was interrupted")
	TableDefinitionChanged = Define(1412, "HY000", "Table definition has changed, please retry transaction")
	NestedTooDeep          = Define(1436, "HY000", "Thread stack overrun: the statement nests deeper than %d levels")
	LocalFilesOff          = Define(3948, "42000",
		"Loading local data is disabled; this must be enabled on both the client and server sides")
	MemoryQuota = Define(8175, "HY000", "Your query has been cancelled due to exceeding the allowed "+
		"memory limit for a single SQL query. Please try narrowing your query scope or increase the "+
		"tidb_mem_quota_query limit and try again.")
	ServerMemory = Define(8176, "HY000",
		"Your query has been cancelled because the server has no memory left for it. Try again later")
)

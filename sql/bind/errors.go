package bind

import "github.com/percolite/percolite/sql/sqlerr"

// Names.
var (
	errAmbiguous          = sqlerr.Define(1052, "23000", "Column '%s' in %s is ambiguous")
	errNoTablesUsed       = sqlerr.Define(1096, "HY000", "No tables used")
	errUnknownTableIn     = sqlerr.Define(1109, "42S02", "Unknown table '%s' in %s")
	errWrongColumnName    = sqlerr.Define(1166, "42000", "Incorrect column name '%s'")
	errIllegalReference   = sqlerr.Define(1247, "42S22", "Reference '%s' not supported (%s)")
	errDerivedNeedsAlias  = sqlerr.Define(1248, "42000", "Every derived table must have its own alias")
	errTableInGlobalOrder = sqlerr.Define(1250, "42000",
		"Table '%s' from one of the SELECTs cannot be used in global ORDER clause")
	errLeadingSpaces      = sqlerr.Define(1466, "HY000", "Leading spaces are removed from name '%s'")
	errUnknownLockedTable = sqlerr.Define(3568, "HY000", "Unresolved table name %s in locking clause.")
)

// The shape of a query.
var (
	errTooManyTables   = sqlerr.Define(1116, "HY000", "Too many tables; MySQL can only use %d tables in a join")
	errTooManyColumns  = sqlerr.Define(1117, "HY000", "Too many columns")
	errMisplacedOption = sqlerr.Define(1234, "42000", "Incorrect usage/placement of '%s'")
	errExpandsTooFar   = sqlerr.Define(1235, "42000", "This version of Percolite doesn't yet support 'views and "+
		"common table expressions that expand to more than %d terms'")
	errUnionCollations = sqlerr.Define(1271, "HY000", "Illegal mix of collations for operation 'UNION'")
	errSelectNesting   = sqlerr.Define(1473, "HY000", "Too high level of nesting for select")
	errNotPartitioned  = sqlerr.Define(1747, "HY000", "PARTITION () clause on non partitioned table")
	errEmptyRow        = sqlerr.Define(3942, "HY000",
		"Each row of a VALUES clause must have at least one column, unless when used as source in an INSERT statement.")
	errDefaultInValues = sqlerr.Define(3943, "HY000",
		"A VALUES clause cannot use DEFAULT values, unless used as a source in an INSERT statement.")
)

// Grouping.
var (
	errNotInGroupBy = sqlerr.Define(1055, "42000", "Expression #%d of %s is not in GROUP BY clause and "+
		"contains nonaggregated column '%s' which is not functionally dependent on columns in GROUP BY clause; this is "+
		"incompatible with sql_mode=only_full_group_by")
	errCannotGroupOn = sqlerr.Define(1056, "42000", "Can't group on '%s'")
	errNotAggregated = sqlerr.Define(1140, "42000", "In aggregated query without GROUP BY, expression #%d of %s "+
		"contains nonaggregated column '%s'; this is incompatible with sql_mode=only_full_group_by")
	errAggregateOverUnion = sqlerr.Define(3028, "HY000",
		"Expression #%d of ORDER BY contains aggregate function and applies to a UNION, EXCEPT or INTERSECT")
	errAggregateOverRows = sqlerr.Define(3029, "HY000",
		"Expression #%d of ORDER BY contains aggregate function and applies to the result of a non-aggregated query")
	errOrderNotDistinct = sqlerr.Define(3065, "HY000", "Expression #%d of ORDER BY clause is not in SELECT list, "+
		"references column '%s' which is not in SELECT list; this is incompatible with DISTINCT")
	errGroupingArgument = sqlerr.Define(3602, "HY000", "Argument #%d of GROUPING function is not in GROUP BY")
)

// Recursion.
var (
	errRecursionNeedsUnion = sqlerr.Define(3573, "HY000", "Recursive Common Table Expression '%s' should contain a UNION")
	errRecursionNeedsSeed  = sqlerr.Define(3574, "HY000", "Recursive Common Table Expression '%s' should have one or "+
		"more non-recursive query blocks followed by one or more recursive ones")
	errRecursionAggregates = sqlerr.Define(3575, "HY000", "Recursive Common Table Expression '%s' can contain "+
		"neither aggregation nor window functions in recursive query block")
	errRecursionOuterJoin = sqlerr.Define(3576, "HY000", "In recursive query block of Recursive Common Table "+
		"Expression '%s', the recursive table must neither be in the right argument of a LEFT JOIN, nor be forced to be "+
		"non-first with join order hints")
	errRecursionNotOnce = sqlerr.Define(3577, "HY000", "In recursive query block of Recursive Common Table "+
		"Expression '%s', the recursive table must be referenced only once, and not in any subquery")
)

// Windows.
var (
	errNoSuchWindow    = sqlerr.Define(3579, "HY000", "Window name '%s' is not defined.")
	errWindowCycle     = sqlerr.Define(3580, "HY000", "There is a circularity in the window dependency graph.")
	errChildPartitions = sqlerr.Define(3581, "HY000", "A window which depends on another cannot define partitioning.")
	errParentHasFrame  = sqlerr.Define(3582, "HY000",
		"Window '%s' has a frame definition, so cannot be referenced by another window.")
	errChildReorders = sqlerr.Define(3583, "HY000",
		"Window '%s' cannot inherit '%s' since both contain an ORDER BY clause.")
	errFrameStart = sqlerr.Define(3584, "HY000", "Window '%s': frame start cannot be UNBOUNDED FOLLOWING.")
	errFrameEnd   = sqlerr.Define(3585, "HY000", "Window '%s': frame end cannot be UNBOUNDED PRECEDING.")
	errFrameBound = sqlerr.Define(3586, "HY000",
		"Window '%s': frame start or end is negative, NULL or of non-integral type")
	errRangeOrder = sqlerr.Define(3587, "HY000", "Window '%s' with RANGE N PRECEDING/FOLLOWING frame requires "+
		"exactly one ORDER BY expression, of numeric or temporal type")
	errRangeOverTime = sqlerr.Define(3588, "HY000",
		"Window '%s' with RANGE frame has ORDER BY expression of datetime type. Only INTERVAL bound value allowed.")
	errRangeOverNumber = sqlerr.Define(3589, "HY000",
		"Window '%s' with RANGE frame has ORDER BY expression of numeric type, INTERVAL bound value not allowed.")
	errBoundNotConstant = sqlerr.Define(3590, "HY000", "Window '%s' has a non-constant frame bound.")
	errDuplicateWindow  = sqlerr.Define(3591, "HY000", "Window '%s' is defined twice.")
	errWindowByPosition = sqlerr.Define(3592, "HY000",
		"Window '%s': ORDER BY or PARTITION BY uses legacy position indication which is not supported, use expression.")
	errWindowAlias = sqlerr.Define(3594, "HY000",
		"You cannot use the alias '%s' of an expression containing a window function in this context.'")
	errWindowInWindow = sqlerr.Define(3595, "HY000",
		"You cannot nest a window function in the specification of window '%s'.")
	errIntervalInRows = sqlerr.Define(3596, "HY000", "Window '%s': INTERVAL can only be used with RANGE frames.")
	errTooManyWindows = sqlerr.Define(4100, "HY000", "Too many windows in SELECT: %d. Maximum allowed is %d. Use "+
		"named windows to share windows between window functions.")
)

// Changing data.
var (
	errTargetIsRead     = sqlerr.Define(1093, "HY000", "You can't specify target table '%s' for update in FROM clause")
	errColumnTwice      = sqlerr.Define(1110, "42000", "Column '%s' specified twice")
	errValueCount       = sqlerr.Define(1136, "21S01", "Column count doesn't match value count at row %d")
	errValuesDeprecated = sqlerr.Define(1287, "HY000", "'VALUES function' is deprecated and will be removed in a "+
		"future release. Please use an alias (INSERT INTO ... VALUES (...) AS alias) and replace VALUES(col) in the ON "+
		"DUPLICATE KEY UPDATE clause with alias.col instead")
	errTableNotUpdatable = sqlerr.Define(1288, "HY000", "The target table %s of the %s is not updatable")
	errKeyUpdatedTwice   = sqlerr.Define(1706, "HY000",
		"Primary key/partition key update is not allowed since the table is updated both as '%s' and '%s'.")
	errDefaultIsComputed = sqlerr.Define(3773, "HY000", "DEFAULT function cannot be used with default value expressions")
)

// Views.
var (
	errColumnNotUpdatable = sqlerr.Define(1348, "HY000", "Column '%s' is not updatable")
	errViewOfTemporary    = sqlerr.Define(1352, "HY000", "View's SELECT refers to a temporary table '%s'")
	errCannotMerge        = sqlerr.Define(1354, "HY000",
		"View merge algorithm can't be used here for now (assumed undefined algorithm)")
	errInvalidView = sqlerr.Define(1356, "HY000", "View '%s.%s' references invalid table(s) or column(s) or "+
		"function(s) or definer/invoker of view lack rights to use them")
	errCheckNotUpdatable = sqlerr.Define(1368, "HY000", "CHECK OPTION on non-updatable view '%s.%s'")
	errJoinViewTables    = sqlerr.Define(1393, "HY000",
		"Can not modify more than one base table through a join view '%s.%s'")
	errJoinViewColumns = sqlerr.Define(1394, "HY000", "Can not insert into join view '%s.%s' without fields list")
	errJoinViewDelete  = sqlerr.Define(1395, "HY000", "Can not delete from join view '%s.%s'")
	errViewReadsTarget = sqlerr.Define(1443, "HY000",
		"The definition of table '%s' prevents operation %s on table '%s'.")
	errViewRecursion = sqlerr.Define(1462, "HY000", "`%s`.`%s` contains view recursion")
	errNotInsertable = sqlerr.Define(1471, "HY000", "The target table %s of the INSERT is not insertable-into")
)

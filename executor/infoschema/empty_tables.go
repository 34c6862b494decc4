package infoschema

// emptyTables list things that Percolite does not have. Tools read them all the same.
var emptyTables = []systemTable{
	{database: InformationSchema, name: "FILES", columns: `FILE_ID:int, FILE_NAME, FILE_TYPE, TABLESPACE_NAME,
		TABLE_CATALOG, TABLE_SCHEMA, TABLE_NAME, LOGFILE_GROUP_NAME, LOGFILE_GROUP_NUMBER:int, ENGINE, FULLTEXT_KEYS,
		DELETED_ROWS, UPDATE_COUNT, FREE_EXTENTS:int, TOTAL_EXTENTS:int, EXTENT_SIZE:int, INITIAL_SIZE:int,
		MAXIMUM_SIZE:int, AUTOEXTEND_SIZE:int, CREATION_TIME, LAST_UPDATE_TIME, LAST_ACCESS_TIME, RECOVER_TIME,
		TRANSACTION_COUNTER, VERSION:int, ROW_FORMAT, TABLE_ROWS, AVG_ROW_LENGTH, DATA_LENGTH, MAX_DATA_LENGTH,
		INDEX_LENGTH, DATA_FREE:int, CREATE_TIME, UPDATE_TIME, CHECK_TIME, CHECKSUM, STATUS, EXTRA`},
	{database: InformationSchema, name: "TABLESPACES_EXTENSIONS", columns: "TABLESPACE_NAME, ENGINE_ATTRIBUTE:json"},
	{
		database: InformationSchema, name: "OPTIMIZER_TRACE",
		columns: "QUERY, TRACE, MISSING_BYTES_BEYOND_MAX_MEM_SIZE:int32, INSUFFICIENT_PRIVILEGES:int32",
	},
	{database: InformationSchema, name: "RESOURCE_GROUPS", columns: `RESOURCE_GROUP_NAME, RESOURCE_GROUP_TYPE,
		RESOURCE_GROUP_ENABLED:int32, VCPU_IDS:bytes, THREAD_PRIORITY:int32`},
	{
		database: MySQLSchema, name: "proxies_priv",
		columns: "Host, User, Proxied_host, Proxied_user, With_grant:int32, Grantor, Timestamp:timestamp",
	},
}

package infoschema

// emptyTables list things that Percolite does not have. Tools read them all the same.
var emptyTables = []systemTable{
	{database: InformationSchema, name: "FILES", columns: `FILE_ID:int, FILE_NAME, FILE_TYPE, TABLESPACE_NAME,
		TABLE_CATALOG, TABLE_SCHEMA, TABLE_NAME, LOGFILE_GROUP_NAME, LOGFILE_GROUP_NUMBER:int, ENGINE, FULLTEXT_KEYS,
		DELETED_ROWS, UPDATE_COUNT, FREE_EXTENTS:int, TOTAL_EXTENTS:int, EXTENT_SIZE:int, INITIAL_SIZE:int,
		MAXIMUM_SIZE:int, AUTOEXTEND_SIZE:int, CREATION_TIME, LAST_UPDATE_TIME, LAST_ACCESS_TIME, RECOVER_TIME,
		TRANSACTION_COUNTER, VERSION:int, ROW_FORMAT, TABLE_ROWS, AVG_ROW_LENGTH, DATA_LENGTH, MAX_DATA_LENGTH,
		INDEX_LENGTH, DATA_FREE:int, CREATE_TIME, UPDATE_TIME, CHECK_TIME, CHECKSUM, STATUS, EXTRA`},
	{
		database: InformationSchema, name: "COLUMN_STATISTICS",
		columns: "SCHEMA_NAME, TABLE_NAME, COLUMN_NAME, HISTOGRAM:json",
	},
	{
		database: InformationSchema, name: "COLUMN_PRIVILEGES",
		columns: "GRANTEE, " + ofTable + "COLUMN_NAME, PRIVILEGE_TYPE, IS_GRANTABLE",
	},
	{database: InformationSchema, name: "TABLESPACES_EXTENSIONS", columns: "TABLESPACE_NAME, ENGINE_ATTRIBUTE:json"},
	{
		database: InformationSchema, name: "OPTIMIZER_TRACE",
		columns: "QUERY, TRACE, MISSING_BYTES_BEYOND_MAX_MEM_SIZE:int32, INSUFFICIENT_PRIVILEGES:int32",
	},
	{database: InformationSchema, name: "RESOURCE_GROUPS", columns: `RESOURCE_GROUP_NAME, RESOURCE_GROUP_TYPE,
		RESOURCE_GROUP_ENABLED:int32, VCPU_IDS:bytes, THREAD_PRIORITY:int32`},
	{database: InformationSchema, name: "APPLICABLE_ROLES", columns: ofRole},
	{database: InformationSchema, name: "ADMINISTRABLE_ROLE_AUTHORIZATIONS", columns: ofRole},
	{database: InformationSchema, name: "ENABLED_ROLES", columns: "ROLE_NAME, ROLE_HOST, IS_DEFAULT, IS_MANDATORY"},
	{
		database: InformationSchema, name: "ROLE_TABLE_GRANTS",
		columns: ofGrantor + ofTable + "PRIVILEGE_TYPE, IS_GRANTABLE",
	},
	{
		database: InformationSchema, name: "ROLE_COLUMN_GRANTS",
		columns: ofGrantor + ofTable + "COLUMN_NAME, PRIVILEGE_TYPE, IS_GRANTABLE",
	},
	{database: InformationSchema, name: "ROLE_ROUTINE_GRANTS", columns: ofGrantor + `SPECIFIC_CATALOG, SPECIFIC_SCHEMA,
		SPECIFIC_NAME, ROUTINE_CATALOG, ROUTINE_SCHEMA, ROUTINE_NAME, PRIVILEGE_TYPE, IS_GRANTABLE`},
	{
		database: MySQLSchema, name: "columns_priv",
		columns: "Host, Db, User, Table_name, Column_name, Timestamp:timestamp, Column_priv",
	},
	{
		database: MySQLSchema, name: "proxies_priv",
		columns: "Host, User, Proxied_host, Proxied_user, With_grant:int32, Grantor, Timestamp:timestamp",
	},
	{database: MySQLSchema, name: "role_edges", columns: "FROM_HOST, FROM_USER, TO_HOST, TO_USER, WITH_ADMIN_OPTION"},
	{database: MySQLSchema, name: "default_roles", columns: "HOST, USER, DEFAULT_ROLE_HOST, DEFAULT_ROLE_USER"},
	{
		database: MySQLSchema, name: "help_topic",
		columns: "help_topic_id:uint, name, help_category_id:uint, description:text, example:text, url:text",
	},
}

const (
	ofRole    = "USER, HOST, GRANTEE, GRANTEE_HOST, ROLE_NAME, ROLE_HOST, IS_GRANTABLE, IS_DEFAULT, IS_MANDATORY"
	ofGrantor = "GRANTOR, GRANTOR_HOST, GRANTEE, GRANTEE_HOST, "
)

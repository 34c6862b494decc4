package infoschema

// A HelpTopic is an answer of the HELP statement.
type HelpTopic struct{ Name, Description, Example string }

// HelpTopics describe, by name, what Percolite adds to MySQL. MySQL's own manual has the rest.
var HelpTopics = []HelpTopic{
	{
		"ADMIN CHECK TABLE",
		"Syntax:\nADMIN CHECK TABLE tbl_name [, tbl_name] ...\n\n" +
			"Compares each table's rows with its indexes, and fails at the first difference.\n",
		"ADMIN CHECK TABLE account;\n",
	},
	{
		"AS OF TIMESTAMP",
		"Syntax:\nSELECT ... FROM tbl_name AS OF TIMESTAMP expr\nSTART TRANSACTION READ ONLY AS OF TIMESTAMP expr\n\n" +
			"Reads the rows and the schema of a past moment, as far back as tidb_gc_life_time.\n",
		"SELECT * FROM account AS OF TIMESTAMP NOW() - INTERVAL 5 MINUTE;\n",
	},
	{
		"BACKUP",
		"Syntax:\nBACKUP DATABASE * TO 'local://dir' [INCREMENTAL FROM 'local://dir']\n\n" +
			"Writes a consistent copy of the embedded store while the server runs.\n",
		"BACKUP DATABASE * TO 'local://monday';\n",
	},
	{
		"BATCH",
		"Syntax:\nBATCH [ON col_name] LIMIT row_count [DRY RUN] statement\n\n" +
			"Splits a DELETE, UPDATE or INSERT ... SELECT into a transaction for each range of a column.\n" +
			"It is not atomic: a failure reports how far it got.\n",
		"BATCH ON id LIMIT 10000 DELETE FROM event WHERE at < '2020-01-01';\n",
	},
	{
		"BEGIN",
		"Syntax:\nBEGIN [PESSIMISTIC | OPTIMISTIC]\n\n" +
			"Starts a transaction. A pessimistic one locks rows as InnoDB does. An optimistic one takes\n" +
			"no locks until COMMIT, which fails with error 9007 if another has changed its rows.\n",
		"BEGIN OPTIMISTIC;\n",
	},
	{
		"FLASHBACK TABLE",
		"Syntax:\nFLASHBACK TABLE tbl_name [TO new_name]\n\n" +
			"Brings back a table that was dropped or truncated within tidb_gc_life_time.\n",
		"FLASHBACK TABLE account TO old_account;\n",
	},
}

var helpTables = []systemTable{{
	MySQLSchema, "help_topic", "help_topic_id:uint, name, help_category_id:uint, description:text, example:text, url:text",
	func(l *Lister) error {
		for id, topic := range HelpTopics {
			l.Add(id, topic.Name, 0, topic.Description, topic.Example, "")
		}
		return nil
	},
}}

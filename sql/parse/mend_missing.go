package parse

import "strings"

// missingFeatures names the feature that a statement belongs to by its first
// words. The options of CREATE and ALTER that precede the object's kind are left out.
var missingFeatures = byPrefix(map[string]string{
	"stored procedures":  "CALL, CREATE PROCEDURE, ALTER PROCEDURE, SHOW CREATE PROCEDURE, SHOW PROCEDURE CODE",
	"stored functions":   "CREATE FUNCTION, CREATE AGGREGATE, ALTER FUNCTION, SHOW CREATE FUNCTION, SHOW FUNCTION CODE",
	"triggers":           "CREATE TRIGGER, SHOW CREATE TRIGGER",
	"events":             "CREATE EVENT, ALTER EVENT, SHOW CREATE EVENT",
	"XA transactions":    "XA",
	"SIGNAL":             "SIGNAL, RESIGNAL",
	"GET DIAGNOSTICS":    "GET DIAGNOSTICS, GET CURRENT, GET STACKED",
	"HANDLER":            "HANDLER",
	"LOAD XML":           "LOAD XML",
	"IMPORT TABLE":       "IMPORT TABLE",
	"CLONE":              "CLONE",
	"RESET PERSIST":      "RESET PERSIST",
	"SHOW ENGINE":        "SHOW ENGINE",
	"ALTER INSTANCE":     "ALTER INSTANCE",
	"LOCK INSTANCE":      "LOCK INSTANCE, UNLOCK INSTANCE",
	"key caches":         "CACHE INDEX, LOAD INDEX",
	"plugins":            "INSTALL PLUGIN, UNINSTALL PLUGIN, INSTALL COMPONENT, UNINSTALL COMPONENT",
	"federated servers":  "CREATE SERVER, ALTER SERVER, DROP SERVER",
	"resource groups":    "CREATE RESOURCE, ALTER RESOURCE, DROP RESOURCE, SET RESOURCE GROUP",
	"full-text indexes":  "CREATE FULLTEXT",
	"spatial data types": "CREATE SPATIAL, DROP SPATIAL",
	"tablespaces": "CREATE TABLESPACE, ALTER TABLESPACE, DROP TABLESPACE, CREATE UNDO, ALTER UNDO, DROP UNDO, " +
		"CREATE LOGFILE, ALTER LOGFILE, DROP LOGFILE",
	"the binary log": "BINLOG, PURGE BINARY, RESET BINARY, SHOW BINARY LOGS, SHOW BINLOG",
	"replication": "CHANGE REPLICATION, START REPLICA, STOP REPLICA, RESET REPLICA, SHOW REPLICAS, SHOW RELAYLOG, " +
		"START GROUP_REPLICATION, STOP GROUP_REPLICATION, FLUSH RELAY",
})

func byPrefix(features map[string]string) map[string]string {
	inverse := map[string]string{}
	for feature, prefixes := range features {
		for prefix := range strings.SplitSeq(prefixes, ", ") {
			inverse[prefix] = feature
		}
	}
	return inverse
}

// refuseMissingFeature answers 1235, where the grammar would report a syntax error.
func (m *mender) refuseMissingFeature() {
	prefix, next := strings.ToUpper(m.text(0)), m.objectKind()
	for i := next; i < next+3; i++ {
		if feature, missing := missingFeatures[prefix]; missing {
			m.unsupported(feature)
		}
		if m.kind(i) != tokenWord {
			return
		}
		prefix += " " + strings.ToUpper(m.text(i))
	}
}

// objectKind returns the index of the word, such as TABLE, that says what a statement defines.
func (m *mender) objectKind() int {
	i := 1
	if !m.isAny(0, "CREATE", "ALTER", "DROP") {
		return i
	}
	i = m.skip(m.skip(m.skip(i, "OR", "REPLACE"), "TEMPORARY"), "UNIQUE")
	if m.follows(i, "ALGORITHM", "=") {
		i += 3
	}
	if m.follows(i, "DEFINER", "=") {
		i = m.skip(i+3, "(", ")")
		if m.kind(i) == tokenVariable {
			i++
		}
	}
	if m.follows(i, "SQL", "SECURITY") {
		i += 3
	}
	return i
}

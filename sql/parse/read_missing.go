package parse

import "strings"

// missingFeatures names the feature that a statement belongs to by its first words.
var missingFeatures = byPrefix(map[string]string{
	"loadable functions":          "CREATE AGGREGATE",
	"SHOW ... CODE":               "SHOW PROCEDURE CODE, SHOW FUNCTION CODE",
	"IMPORT TABLE":                "IMPORT TABLE",
	"CLONE":                       "CLONE",
	"ALTER INSTANCE":              "ALTER INSTANCE",
	"LOCK INSTANCE":               "LOCK INSTANCE, UNLOCK INSTANCE",
	"key caches":                  "CACHE INDEX, LOAD INDEX",
	"plugins":                     "INSTALL PLUGIN, UNINSTALL PLUGIN, INSTALL COMPONENT, UNINSTALL COMPONENT",
	"federated servers":           "CREATE SERVER, ALTER SERVER, DROP SERVER",
	"resource groups":             "CREATE RESOURCE, ALTER RESOURCE, DROP RESOURCE, SET RESOURCE GROUP",
	"dropping a reference system": "DROP SPATIAL",
	"tablespaces": "CREATE TABLESPACE, ALTER TABLESPACE, DROP TABLESPACE, CREATE UNDO, ALTER UNDO, DROP UNDO, " +
		"CREATE LOGFILE, ALTER LOGFILE, DROP LOGFILE",
	"group replication":           "START GROUP_REPLICATION, STOP GROUP_REPLICATION",
	"statements on the relay log": "SHOW RELAYLOG, FLUSH RELAY",
	"RESTART":                     "RESTART",
	"RESTORE":                     "RESTORE",
	"SHOW PROFILE":                "SHOW PROFILE",
	"SHOW PARSE_TREE":             "SHOW PARSE_TREE",
})

// byPrefix inverts the table. The first words of an entry get an entry too, with no feature.
func byPrefix(features map[string]string) map[string]string {
	inverse := map[string]string{}
	for feature, prefixes := range features {
		for prefix := range strings.SplitSeq(prefixes, ", ") {
			inverse[prefix] = feature
			for end := strings.LastIndexByte(prefix, ' '); end >= 0; end = strings.LastIndexByte(prefix[:end], ' ') {
				inverse[prefix[:end]] = ""
			}
		}
	}
	return inverse
}

// refuseMissingFeature answers 1235 if a verb, and the words from token next on, start a statement that we lack.
func (r *reader) refuseMissingFeature(verb string, next int) {
	for prefix, i := verb, next; ; i++ {
		feature, started := missingFeatures[prefix]
		if !started {
			return
		}
		if feature != "" {
			r.unsupported(feature)
		}
		r.furthest = max(r.furthest, i)
		prefix += " " + r.word(i)
	}
}

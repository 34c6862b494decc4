package locks

import "strings"

// Object returns what a named lock is on, as performance_schema.metadata_locks has it.
func Object(lockName string) (kind, database, name string) {
	switch subject := lockName[1:]; lockName[:1] {
	case tableLockPrefix:
		database, name, _ = strings.Cut(subject, "\x00")
		return "TABLE", database, name
	case databaseLockPrefix:
		return "SCHEMA", subject, ""
	case userLockPrefix:
		return "USER LEVEL LOCK", "", subject
	case commitLockName:
		return "COMMIT", "", ""
	}
	return "GLOBAL", "", ""
}

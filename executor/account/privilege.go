package account

import (
	"encoding/json"
	"fmt"
	"slices"
)

// Privileges is a set of privileges.
type Privileges uint64

// The privileges, in the order of the columns of mysql.user.
const (
	Select Privileges = 1 << iota
	Insert
	Update
	Delete
	Create
	Drop
	Reload
	Shutdown
	Process
	File
	GrantOption
	References
	Index
	Alter
	ShowDatabases
	Super
	CreateTemporaryTables
	LockTables
	Execute
	ReplicationSlave
	ReplicationClient
	CreateView
	ShowView
	CreateRoutine
	AlterRoutine
	CreateUser
	Event
	Trigger
	CreateTablespace
	CreateRole
	DropRole

	// MySQL calls the rest dynamic.
	AllowNonexistentDefiner
	ApplicationPasswordAdmin
	BackupAdmin
	BinlogAdmin
	ConnectionAdmin
	FlushPrivileges
	FlushStatus
	FlushTables
	FlushUserResources
	ReplicationSlaveAdmin
	RoleAdmin
	SessionVariablesAdmin
	SetAnyDefiner
	ShowRoutine
	SystemUser
	SystemVariablesAdmin
	XARecoverAdmin
	endOfPrivileges
)

// The privileges that can be granted at each level.
const (
	AllPrivileges    = endOfPrivileges - 1
	staticPrivileges = AllowNonexistentDefiner - 1
	columnLevel      = Select | Insert | Update | References
	TableLevel       = columnLevel | Delete | Create | Drop | GrantOption | Index | Alter |
		CreateView | ShowView | Trigger
	DatabaseLevel = TableLevel | CreateTemporaryTables | LockTables | Execute | CreateRoutine | AlterRoutine | Event
)

// firstPrivileges are those that format 1 knew.
const firstPrivileges = staticPrivileges | AllowNonexistentDefiner | BackupAdmin | ConnectionAdmin | FlushPrivileges |
	FlushStatus | FlushTables | SessionVariablesAdmin | SetAnyDefiner | ShowRoutine | SystemUser | SystemVariablesAdmin

var privilegeNames = []string{
	"SELECT", "INSERT", "UPDATE", "DELETE", "CREATE", "DROP", "RELOAD", "SHUTDOWN", "PROCESS", "FILE", "GRANT OPTION",
	"REFERENCES", "INDEX", "ALTER", "SHOW DATABASES", "SUPER", "CREATE TEMPORARY TABLES", "LOCK TABLES", "EXECUTE",
	"REPLICATION SLAVE", "REPLICATION CLIENT", "CREATE VIEW", "SHOW VIEW", "CREATE ROUTINE", "ALTER ROUTINE",
	"CREATE USER",
	"EVENT", "TRIGGER", "CREATE TABLESPACE", "CREATE ROLE", "DROP ROLE",
	"ALLOW_NONEXISTENT_DEFINER", "APPLICATION_PASSWORD_ADMIN", "BACKUP_ADMIN", "BINLOG_ADMIN", "CONNECTION_ADMIN",
	"FLUSH_PRIVILEGES", "FLUSH_STATUS", "FLUSH_TABLES", "FLUSH_USER_RESOURCES", "REPLICATION_SLAVE_ADMIN",
	"ROLE_ADMIN", "SESSION_VARIABLES_ADMIN", "SET_ANY_DEFINER", "SHOW_ROUTINE", "SYSTEM_USER",
	"SYSTEM_VARIABLES_ADMIN", "XA_RECOVER_ADMIN",
}

func privilegeNamed(name string) (Privileges, bool) {
	i := slices.Index(privilegeNames, name)
	return 1 << max(i, 0), i >= 0
}

// Names spells the privileges as GRANT does.
func (p Privileges) Names() []string {
	var names []string
	for i, name := range privilegeNames {
		if p&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}

// Dynamic keeps those that have no column in mysql.user.
func (p Privileges) Dynamic() Privileges { return p &^ staticPrivileges }

// MarshalJSON stores names, so that the bits are free to change.
func (p Privileges) MarshalJSON() ([]byte, error) { return json.Marshal(p.Names()) }

// UnmarshalJSON reverses MarshalJSON.
func (p *Privileges) UnmarshalJSON(data []byte) error {
	var names []string
	if err := json.Unmarshal(data, &names); err != nil {
		return err
	}
	for _, name := range names {
		privilege, known := privilegeNamed(name)
		if !known {
			return fmt.Errorf("unknown privilege %q", name)
		}
		*p |= privilege
	}
	return nil
}

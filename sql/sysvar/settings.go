package sysvar

import (
	"time"

	"github.com/percolite/percolite/sql/value"
)

// Settings hold, in typed form, the variables that the engine reads often.
type Settings struct {
	Mode                  value.Mode
	Zone                  *time.Location
	DivPrecisionIncrement int
	// Client and Results stand for their character sets; Results is zero for NULL.
	Client, Connection, Results, Server value.Collation

	Autocommit, ReadOnly, Optimistic bool
	// Isolation is one of the four levels below.
	Isolation                                    string
	OnePhaseCommit, AsyncCommit                  bool
	ChainTransactions, ReleaseAfterTransaction   bool
	RetryLimit                                   int
	RowLockWait, MetadataLockWait                time.Duration
	ForeignKeyChecks, SafeUpdates, Notes         bool
	BigSelects                                   bool
	AutoIncrementStep, AutoIncrementOffset       uint64
	InsertID, SelectLimit                        uint64
	MaxExecutionTime                             time.Duration
	MemoryQuota                                  int64
	LeastGathered                                uint64
	MaxAllowedPacket                             int
	IdleTimeout, NetReadTimeout, NetWriteTimeout time.Duration
	LongQueryTime                                time.Duration
	TrackTransactions                            bool
	MinExaminedRows                              uint64
	Replication                                  Replication

	// The rest are global only. DefaultPlugin is empty for the server's own choice.
	DefaultPlugin                             string
	MaxConnections, MaxPreparedStatements     int
	GeneralLog, LogsUnindexed, LowerCaseNames bool
	ServerReadOnly, SlowQueryLog              bool
	GCRunInterval, GCLifeTime, GCMaxWaitTime  time.Duration
}

// The values of transaction_isolation.
const (
	ReadUncommitted = "READ-UNCOMMITTED"
	ReadCommitted   = "READ-COMMITTED"
	RepeatableRead  = "REPEATABLE-READ"
	Serializable    = "SERIALIZABLE"
)

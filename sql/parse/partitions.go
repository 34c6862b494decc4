package parse

import "github.com/pingcap/tidb/pkg/parser/ast"

// PartitionBy is the clause of CREATE or ALTER TABLE.
type PartitionBy struct {
	PartitionScheme
	// Sub is SUBPARTITION BY, or nil.
	Sub         *PartitionScheme
	Definitions []*PartitionDef
}

// A PartitionScheme is what follows PARTITION BY or SUBPARTITION BY.
type PartitionScheme struct {
	// Method is "RANGE", "LIST", "HASH" or "KEY".
	Method string
	// OldHash is ALGORITHM=1.
	Linear, OldHash bool
	// Function is nil for KEY and for the COLUMNS forms, which have Columns.
	Function ast.ExprNode
	Columns  []string
	// Count is the number after PARTITIONS or SUBPARTITIONS, or 0.
	Count int
}

// A PartitionDef defines a partition or a subpartition.
type PartitionDef struct {
	Name string
	// Method is "RANGE" for VALUES LESS THAN, "LIST" for VALUES IN, and otherwise empty.
	Method string
	// Values are tuples, in which nil is MAXVALUE.
	Values        [][]ast.ExprNode
	Options       []*ast.TableOption
	Subpartitions []*PartitionDef
}

// Repartition is PARTITION BY in ALTER TABLE or, if By is nil, REMOVE PARTITIONING.
type Repartition struct {
	alteration
	By *PartitionBy
}

// ChangePartitions is the only clause of its ALTER TABLE.
type ChangePartitions struct {
	alteration
	// Operation is "ADD", "DROP", "TRUNCATE", "COALESCE", "REORGANIZE" or "REBUILD".
	Operation string
	// Names is nil for ALL.
	Names       []string
	Count       int
	Definitions []*PartitionDef
}

// ExchangePartition is ALTER TABLE ... EXCHANGE PARTITION.
type ExchangePartition struct {
	statement
	Table, With *ast.TableName
	Partition   string
	Validate    bool
}

// PartitionMaintenance is ALTER TABLE with ANALYZE, CHECK, OPTIMIZE or REPAIR PARTITION.
type PartitionMaintenance struct {
	statement
	// Operation is one of those words, in lower case.
	Operation string
	Table     *ast.TableName
	// Names is nil for ALL.
	Names []string
	// Unlogged is NO_WRITE_TO_BINLOG.
	Unlogged bool
}

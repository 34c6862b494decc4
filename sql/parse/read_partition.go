package parse

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/sqlerr"
)

var (
	errPartitionSyntax = sqlerr.Define(1064, "42000", "%s near '%.80s' at line %d")
	errZeroPartitions  = sqlerr.Define(1504, "HY000", "Number of %s = 0 is not an allowed value")
)

// rejectBecause ends the reading with a syntax error that has a reason of its own.
func (r *reader) rejectBecause(reason string) {
	offset := len(r.sql)
	if !r.isKind(tokenEnd) {
		offset = int(r.tokens[r.at].start)
	}
	r.fail(errPartitionSyntax.New(reason, r.sql[offset:], 1+strings.Count(r.sql[:offset], "\n")))
}

// partitionBy reads the clause, if it comes next.
func (r *reader) partitionBy() *PartitionBy {
	if !r.accept("PARTITION", "BY") {
		return nil
	}
	by := &PartitionBy{}
	if r.is("RANGE", "LIST") {
		by.PartitionScheme = r.valueScheme()
	} else {
		by.PartitionScheme = r.hashScheme(true)
	}
	by.Count = r.partitionCount("PARTITIONS")
	if r.accept("SUBPARTITION", "BY") {
		by.Sub = new(r.hashScheme(false))
		by.Sub.Count = r.partitionCount("SUBPARTITIONS")
	}
	if r.is("(") {
		by.Definitions = r.partitionDefinitions()
		r.checkPartitionShapes(by)
	}
	return by
}

func (r *reader) valueScheme() PartitionScheme {
	scheme := PartitionScheme{Method: r.expectAny("RANGE", "LIST")}
	if r.acceptAny("COLUMNS", "FIELDS") {
		r.parenthesized(func() { scheme.Columns = listOf(r, r.name) })
	} else {
		r.parenthesized(func() { scheme.Function = r.expressionTree(r.arithmetic) })
	}
	return scheme
}

func (r *reader) hashScheme(columnsOptional bool) PartitionScheme {
	scheme := PartitionScheme{Linear: r.accept("LINEAR")}
	scheme.Method = r.expectAny("HASH", "KEY")
	if scheme.Method == "HASH" {
		r.parenthesized(func() { scheme.Function = r.expressionTree(r.arithmetic) })
		return scheme
	}
	if r.accept("ALGORITHM", "=") {
		scheme.OldHash = r.boundedNumber(1, 2, true) == 1
	}
	r.parenthesizedList(func() { scheme.Columns = append(scheme.Columns, r.name()) }, columnsOptional)
	return scheme
}

func (r *reader) partitionNumber() int {
	if r.isNumber() && !r.isKind(tokenInteger) {
		r.rejectBecause("Only integers allowed as number here")
	}
	return int(min(r.looseNumber(true), math.MaxInt32))
}

func (r *reader) partitionCount(keyword string) int {
	if !r.accept(keyword) {
		return 0
	}
	count := r.partitionNumber()
	if count == 0 {
		r.failLater(errZeroPartitions.New(strings.ToLower(keyword)))
	}
	return count
}

// checkPartitionShapes raises the errors that MySQL counts as ones of syntax.
func (r *reader) checkPartitionShapes(by *PartitionBy) {
	if by.Count != 0 && by.Count != len(by.Definitions) {
		r.rejectBecause("Wrong number of partitions defined, mismatch with previous setting")
	}
	for _, def := range by.Definitions {
		subs := len(def.Subpartitions)
		switch {
		case def.Method == "" && by.Method == "RANGE":
			r.rejectBecause("Syntax error: RANGE PARTITIONING requires definition of VALUES LESS THAN for each partition")
		case def.Method == "" && by.Method == "LIST":
			r.rejectBecause("Syntax error: LIST PARTITIONING requires definition of VALUES IN for each partition")
		case def.Method == by.Method && len(def.Values[0]) < len(by.Columns):
			r.rejectBecause("Inconsistency in usage of column lists for partitioning")
		case def.Method == "LIST" && by.Method == "LIST" && len(by.Columns) < 2 && len(def.Values[0]) > 1:
			r.rejectBecause(rowInListOfValues)
		case by.Sub != nil && by.Sub.Count != 0 && subs != 0 && subs != by.Sub.Count:
			r.rejectBecause(wrongSubpartitions)
		}
	}
}

const (
	rowInListOfValues  = "Row expressions in VALUES IN only allowed for multi-field column partitioning"
	wrongSubpartitions = "Wrong number of subpartitions defined, mismatch with previous setting"
)

func (r *reader) partitionDefinitions() (defs []*PartitionDef) {
	r.parenthesizedList(func() {
		defs = append(defs, r.partitionDefinition())
		if len(defs[len(defs)-1].Subpartitions) != len(defs[0].Subpartitions) {
			r.rejectBecause(wrongSubpartitions)
		}
	}, false)
	return defs
}

func (r *reader) partitionDefinition() *PartitionDef {
	r.expect("PARTITION")
	def := &PartitionDef{Name: r.name()}
	switch {
	case r.accept("VALUES", "LESS", "THAN", "MAXVALUE"):
		def.Method, def.Values = "RANGE", [][]ast.ExprNode{{nil}}
	case r.accept("VALUES", "LESS", "THAN"):
		def.Method, def.Values = "RANGE", [][]ast.ExprNode{r.partitionTuple(true)}
	case r.accept("VALUES", "IN"):
		def.Method, def.Values = "LIST", r.partitionList()
	}
	def.Options = r.partitionOptions()
	if r.is("(") {
		r.parenthesizedList(func() {
			r.expect("SUBPARTITION")
			sub := &PartitionDef{Name: r.nameOrString()}
			sub.Options = r.partitionOptions()
			def.Subpartitions = append(def.Subpartitions, sub)
		}, false)
	}
	return def
}

func (r *reader) partitionList() (tuples [][]ast.ExprNode) {
	if !r.follows("(", "(") {
		return slices.Collect(slices.Chunk(r.partitionTuple(false), 1))
	}
	r.parenthesizedList(func() { tuples = append(tuples, r.partitionTuple(false)) }, false)
	if len(tuples[0]) == 1 {
		r.rejectBecause(rowInListOfValues)
	}
	return tuples
}

func (r *reader) partitionTuple(allowsMaxValue bool) (tuple []ast.ExprNode) {
	r.parenthesizedList(func() {
		switch {
		case !r.is("MAXVALUE"):
			tuple = append(tuple, r.expressionTree(r.arithmetic))
		case allowsMaxValue:
			r.advance()
			tuple = append(tuple, nil)
		default:
			r.rejectBecause("Cannot use MAXVALUE as value in VALUES IN")
		}
	}, false)
	return tuple
}

func (r *reader) partitionOptions() (options []*ast.TableOption) {
	for {
		if r.accept("STORAGE") {
			r.require(r.is("ENGINE"))
		}
		switch {
		case r.accept("NODEGROUP"):
			r.optionalEquals()
			options = append(options,
				&ast.TableOption{Tp: ast.TableOptionNodegroup, StrValue: strconv.Itoa(r.partitionNumber())})
		case r.is("ENGINE", "COMMENT", "TABLESPACE", "MAX_ROWS", "MIN_ROWS", "DATA", "INDEX"):
			options = r.tableOption(options)
		default:
			return options
		}
	}
}

// repartition reads PARTITION BY or REMOVE PARTITIONING, if ALTER TABLE ends with one.
func (r *reader) repartition(node *AlterTable) {
	if by := r.partitionBy(); by != nil || r.accept("REMOVE", "PARTITIONING") {
		node.Alterations = append(node.Alterations, &Repartition{By: by})
	}
}

// partitionCommand reads a clause that must be the last of its ALTER TABLE, and may follow only ALGORITHM,
// LOCK and VALIDATION. It returns the statement that the two make, or nil if there is no such clause.
func (r *reader) partitionCommand(node *AlterTable) ast.StmtNode {
	verb := r.next()
	if !r.is("ADD", "DROP", "TRUNCATE", "COALESCE", "REORGANIZE", "REBUILD", "EXCHANGE", "ANALYZE", "CHECK",
		"OPTIMIZE", "REPAIR", "DISCARD", "IMPORT") || !r.follows(verb, "PARTITION") {
		return nil
	}
	r.advance()
	r.require(node.Alterations == nil)
	r.advance()
	switch verb {
	case "DISCARD", "IMPORT":
		r.unsupported("tablespaces")
	case "EXCHANGE":
		return r.exchangePartition(node.Table)
	case "ANALYZE", "CHECK", "OPTIMIZE", "REPAIR":
		return r.partitionMaintenance(node.Table, verb)
	}
	node.Alterations = []Alteration{r.changePartitions(verb)}
	return node
}

func (r *reader) changePartitions(verb string) *ChangePartitions {
	change := &ChangePartitions{Operation: verb}
	if verb != "DROP" && verb != "TRUNCATE" {
		r.acceptUnlogged()
	}
	switch {
	case verb == "DROP":
		change.Names = listOf(r, r.name)
	case verb == "TRUNCATE", verb == "REBUILD":
		change.Names = r.partitionNamesOrAll()
	case verb == "COALESCE", verb == "ADD" && r.accept("PARTITIONS"):
		change.Count = r.partitionNumber()
	case r.atEnd():
	case verb == "REORGANIZE":
		change.Names = listOf(r, r.name)
		r.expect("INTO")
		change.Definitions = r.partitionDefinitions()
	default:
		change.Definitions = r.partitionDefinitions()
	}
	return change
}

func (r *reader) partitionNamesOrAll() []string {
	if r.accept("ALL") {
		return nil
	}
	return listOf(r, r.name)
}

func (r *reader) exchangePartition(table *ast.TableName) *ExchangePartition {
	node := &ExchangePartition{Table: table, Partition: r.name()}
	r.expect("WITH", "TABLE")
	node.With = r.tableName()
	node.Validate = r.accept("WITH", "VALIDATION") || !r.accept("WITHOUT", "VALIDATION")
	return node
}

func (r *reader) partitionMaintenance(table *ast.TableName, verb string) *PartitionMaintenance {
	node := &PartitionMaintenance{Operation: strings.ToLower(verb), Table: table}
	node.Unlogged = verb != "CHECK" && r.acceptUnlogged()
	node.Names = r.partitionNamesOrAll()
	for verb == "CHECK" && (r.acceptAny("QUICK", "FAST", "MEDIUM", "EXTENDED", "CHANGED") || r.accept("FOR", "UPGRADE")) ||
		verb == "REPAIR" && r.acceptAny("QUICK", "EXTENDED", "USE_FRM") {
	}
	return node
}

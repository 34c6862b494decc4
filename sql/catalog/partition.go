package catalog

import (
	"bytes"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/percolite/percolite/sql/sqlerr"
)

// ErrUnknownPartition takes the names of the partition and of the table.
var ErrUnknownPartition = sqlerr.Define(1735, "HY000", "Unknown partition '%s' in table '%s'")

// A Partitioning divides a table's rows among fragments. A fragment is a subpartition, or a partition
// that has none. It has a range of keys to itself, which holds its rows and their index entries just as a
// table's does. The table's own range has only the counters.
type Partitioning struct {
	By Scheme
	// Sub divides each partition again, or is nil.
	Sub        *Scheme `json:",omitempty"`
	Partitions []Partition
	// Fragments are in the order of their partitions, which all have the same number of them.
	Fragments []Fragment

	compile    sync.Once
	compiled   any
	compileErr error
}

// A PartitionMethod says how a value chooses a partition.
type PartitionMethod string

// The methods, as SQL spells them.
const (
	ByRange PartitionMethod = "RANGE"
	ByList  PartitionMethod = "LIST"
	ByHash  PartitionMethod = "HASH"
	ByKey   PartitionMethod = "KEY"
)

// A Scheme is a PARTITION BY or SUBPARTITION BY clause.
type Scheme struct {
	Method PartitionMethod
	Linear bool `json:",omitempty"`
	// Function is an expression in SQL. It is empty for KEY, and for the COLUMNS forms.
	Function string `json:",omitempty"`
	// Columns are those that the clause lists, or that Function reads.
	Columns []string
	// OnPrimaryKey is set by KEY (), whose Columns follow the primary key, and OldHash by ALGORITHM=1.
	OnPrimaryKey bool `json:",omitempty"`
	OldHash      bool `json:",omitempty"`
	// Named is set if the definition lists the partitions, and Counted if it gives their number.
	Named   bool `json:",omitempty"`
	Counted bool `json:",omitempty"`
}

// HasValues reports whether each partition says which values it holds.
func (s *Scheme) HasValues() bool { return s.Method == ByRange || s.Method == ByList }

// A Partition is immutable once it is in a [Partitioning].
type Partition struct {
	Name string
	// Values has one tuple for LESS THAN, and any number for IN.
	Values [][]PartitionValue `json:",omitempty"`
}

// A PartitionValue is a constant as the definition gave it, so that it can be read again for a column of another type.
type PartitionValue struct {
	Kind PartitionValueKind
	Text []byte `json:",omitempty"`
}

// A PartitionValueKind says how the Text of a [PartitionValue] is read.
type PartitionValueKind uint8

// The kinds.
const (
	PartitionNull PartitionValueKind = iota
	PartitionMaxValue
	PartitionInteger
	PartitionText
	PartitionBytes
)

// A Fragment is the part of a table that one range of keys holds.
type Fragment struct {
	// ID takes the place of the table's in its keys. In a draft, zero asks for a new range.
	ID uint64
	// Subpartition is its name, if it is one.
	Subpartition     string           `json:",omitempty"`
	PartitionOptions PartitionOptions `json:",omitzero"`
	// Unvalidated is set if it may hold rows that belong elsewhere, and ForeignRowIDs if its
	// hidden row ids may recur in other fragments. EXCHANGE PARTITION causes both.
	Unvalidated   bool `json:",omitempty"`
	ForeignRowIDs bool `json:",omitempty"`
}

// PartitionOptions change nothing but what SHOW and information_schema say.
type PartitionOptions struct {
	Comment   string `json:",omitempty"`
	MaxRows   uint64 `json:",omitempty"`
	MinRows   uint64 `json:",omitempty"`
	NodeGroup string `json:",omitempty"`
}

// Clone returns a copy that may be changed, or nil if p is nil.
func (p *Partitioning) Clone() *Partitioning {
	if p == nil {
		return nil
	}
	clone := &Partitioning{By: p.By, Partitions: slices.Clone(p.Partitions), Fragments: slices.Clone(p.Fragments)}
	if p.Sub != nil {
		clone.Sub = new(*p.Sub)
	}
	return clone
}

// Compiled returns what compile did the first time. The definition must not change afterwards.
func (p *Partitioning) Compiled(compile func() (any, error)) (any, error) {
	p.compile.Do(func() { p.compiled, p.compileErr = compile() })
	return p.compiled, p.compileErr
}

// Schemes lists By and, if there is one, Sub.
func (p *Partitioning) Schemes() []*Scheme {
	if p.Sub == nil {
		return []*Scheme{&p.By}
	}
	return []*Scheme{&p.By, p.Sub}
}

// Reads reports whether the place of a row depends on a column. p may be nil.
func (p *Partitioning) Reads(column string) bool {
	isColumn := func(name string) bool { return strings.EqualFold(name, column) }
	return p != nil &&
		slices.ContainsFunc(p.Schemes(), func(s *Scheme) bool { return slices.ContainsFunc(s.Columns, isColumn) })
}

// IsUnvalidated reports whether any row may be in the wrong fragment. p may be nil.
func (p *Partitioning) IsUnvalidated() bool {
	return p != nil && slices.ContainsFunc(p.Fragments, func(f Fragment) bool { return f.Unvalidated })
}

// Width is the number of fragments in each partition.
func (p *Partitioning) Width() int { return len(p.Fragments) / len(p.Partitions) }

// PartitionOf returns the partition that has a fragment.
func (p *Partitioning) PartitionOf(fragment int) *Partition { return &p.Partitions[fragment/p.Width()] }

// FindPartition returns the position of a partition, ignoring case, or -1.
func (p *Partitioning) FindPartition(name string) int {
	return slices.IndexFunc(p.Partitions, func(part Partition) bool { return strings.EqualFold(part.Name, name) })
}

// SelectFragments returns, in order, the positions of the fragments in the named partitions and subpartitions.
func (t *Table) SelectFragments(names []string) ([]int, error) {
	p, found := t.Partitioning, make(map[string]bool, len(names))
	for _, name := range names {
		found[strings.ToLower(name)] = false
	}
	var selected []int
	for i, fragment := range p.Fragments {
		for _, name := range [...]string{p.PartitionOf(i).Name, fragment.Subpartition} {
			if _, wanted := found[strings.ToLower(name)]; wanted && name != "" {
				found[strings.ToLower(name)] = true
				selected = append(selected, i)
			}
		}
	}
	for _, name := range names {
		if !found[strings.ToLower(name)] {
			return nil, ErrUnknownPartition.New(name, t.Name)
		}
	}
	return slices.Compact(selected), nil
}

// FragmentCount is the number of ranges that hold the table's rows.
func (t *Table) FragmentCount() int {
	if t.Partitioning == nil {
		return 1
	}
	return len(t.Partitioning.Fragments)
}

// Fragment returns a table without partitions whose keys are those of one fragment, so that whatever
// reads or writes a table can do the same to a fragment. A table without partitions is its own only fragment.
func (t *Table) Fragment(position int) *Table {
	if t.Partitioning == nil {
		return t
	}
	fragment := *t
	fragment.ID, fragment.Partitioning, fragment.partOf = t.Partitioning.Fragments[position].ID, nil, t
	return &fragment
}

// Fragments yields each [Table.Fragment] with its position.
func (t *Table) Fragments() iter.Seq2[int, *Table] {
	return func(yield func(int, *Table) bool) {
		for i := 0; i < t.FragmentCount() && yield(i, t.Fragment(i)); i++ {
		}
	}
}

// Whole returns the table that t is a fragment of.
func (t *Table) Whole() *Table {
	if t.partOf != nil {
		return t.partOf
	}
	return t
}

// RangeIDs lists the ids that the table's keys begin with: its own, and those of its fragments.
func (t *Table) RangeIDs() []uint64 {
	ids := []uint64{t.ID}
	if t.Partitioning != nil {
		for _, fragment := range t.Partitioning.Fragments {
			ids = append(ids, fragment.ID)
		}
	}
	return ids
}

func (p *Partitioning) checkKinds() error {
	if p == nil {
		return nil
	}
	if len(p.Partitions) == 0 || len(p.Fragments) == 0 || len(p.Fragments)%len(p.Partitions) != 0 {
		return errRecordDamaged
	}
	for _, scheme := range p.Schemes() {
		if !slices.Contains([]PartitionMethod{ByRange, ByList, ByHash, ByKey}, scheme.Method) {
			return fmt.Errorf("%w: unknown method of partitioning %q", errUnknownDefinition, scheme.Method)
		}
	}
	return nil
}

// A fragmentIndex finds the fragments of a published schema by their ids. It is filled at its first use.
type fragmentIndex struct {
	fill sync.Once
	byID map[uint64]fragmentPlace
}

type fragmentPlace struct {
	table    *Table
	position int
}

// OwnerOfRange returns the table or fragment whose keys begin with id, or nil.
func (s *Schema) OwnerOfRange(id uint64) *Table {
	if t := s.TableByID(id); t != nil {
		return t
	}
	s.fragments.fill.Do(s.indexFragments)
	if place, found := s.fragments.byID[id]; found {
		return place.table.Fragment(place.position)
	}
	return nil
}

func (s *Schema) indexFragments() {
	s.fragments.byID = map[uint64]fragmentPlace{}
	for e := range s.byID.values() {
		// Looking at the record first spares most tables their decoding.
		if !bytes.Contains(e.record, []byte(`"Partitioning":`)) {
			continue
		}
		for position, id := range e.table().RangeIDs()[1:] {
			s.fragments.byID[id] = fragmentPlace{e.table(), position}
		}
	}
}

// MoveTable replaces old with t, which has another id. The range of old is left to whoever has taken it over.
func (ch *Change) MoveTable(old, t *Table) {
	ch.Schema().remove(old.ID)
	ch.keep(ch.txn.Delete(tableKey(old.ID)))
	ch.PutTable(t)
}

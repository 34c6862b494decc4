package draft

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/partition"
	"github.com/percolite/percolite/sql/sqlerr"
)

// MySQL's limits on partitioning.
const (
	maxFragments        = 8192
	maxPartitionColumns = 16
)

// ErrMixedEngines is raised by EXCHANGE PARTITION too.
var ErrMixedEngines = sqlerr.Define(1497, "HY000",
	"The mix of handlers in the partitions is not allowed in this version of MySQL")

var (
	errEngineLacks    = sqlerr.Define(1178, "42000", "The storage engine for the table doesn't support %s")
	errValuesRequired = sqlerr.Define(1479, "HY000",
		"Syntax error: %s PARTITIONING requires definition of VALUES %s for each partition")
	errValuesMisplaced = sqlerr.Define(1480, "HY000", "Only %s PARTITIONING can use VALUES %s in partition definition")
	errUndefined       = sqlerr.Define(1492, "HY000", "For %s partitions each partition must be defined")
	errManyPartitions  = sqlerr.Define(1499, "HY000", "Too many partitions (including subpartitions) were defined")
	errSubpartitions   = sqlerr.Define(1500, "HY000",
		"It is only possible to mix RANGE/LIST partitioning with HASH/KEY partitioning for subpartitioning")
	errPartitionedKey = sqlerr.Define(1506, "HY000",
		"Foreign keys are not yet supported in conjunction with partitioning")
	errPartitionTwice     = sqlerr.Define(1517, "HY000", "Duplicate partition name %s")
	errTemporaryPartition = sqlerr.Define(1562, "HY000", "Cannot create temporary table with partitions")
	errPartitionName      = sqlerr.Define(1567, "HY000", "Incorrect partition name%.0s")
	errFieldTwice         = sqlerr.Define(1652, "HY000", "Duplicate partition field name '%s'")
	errTupleSize          = sqlerr.Define(1653, "HY000", "Inconsistency in usage of column lists for partitioning")
	errManyFields         = sqlerr.Define(1655, "HY000", "Too many fields in 'list of partition fields'")
	errManyValues         = sqlerr.Define(1657, "HY000",
		"Cannot have more than one value for this type of %s partitioning")
	errReadByPartitioning = sqlerr.Define(3855, "HY000",
		"Column '%s' has a partitioning function dependency and cannot be dropped or renamed.")
	errPrefixInKey = sqlerr.Define(6123, "HY000",
		"Column '%s.%s.%s' having prefix key part '%[3]s(%d)' in the PARTITION BY KEY() clause is not supported.")

	partitionComment = commentLimit{1024,
		sqlerr.Define(1793, "HY000", "Comment for table partition '%s' is too long (max = %d)")}
)

var valuesKeyword = map[catalog.PartitionMethod]string{catalog.ByRange: "LESS THAN", catalog.ByList: "IN"}

// setPartitioning gives the draft the partitioning of a clause, or none if that is nil.
func (b *Builder) setPartitioning(d *Draft, by *parse.PartitionBy) error {
	d.Partitioning = nil
	if by == nil {
		return nil
	}
	p := &catalog.Partitioning{By: schemeOf(&by.PartitionScheme)}
	d.Partitioning, d.partitionFunctions = p, []ast.ExprNode{by.Function}
	width, listed := 1, 0
	if by.Definitions != nil {
		listed = len(by.Definitions[0].Subpartitions)
	}
	if by.Sub != nil {
		p.Sub, d.partitionFunctions = new(schemeOf(by.Sub)), append(d.partitionFunctions, by.Sub.Function)
		width = cmp.Or(listed, by.Sub.Count, 1)
	}
	if by.Sub != nil && !p.By.HasValues() {
		return errSubpartitions.New()
	}
	if len(p.By.Columns) > maxPartitionColumns || p.Sub != nil && len(p.Sub.Columns) > maxPartitionColumns {
		return errManyFields.New()
	}
	if p.By.Method == catalog.ByRange && by.Function != nil && slices.ContainsFunc(by.Definitions, hasTuple) {
		return errManyValues.New(p.By.Method)
	}
	return b.insertPartitions(p, 0, width, by.Definitions, max(by.Count, 1))
}

func hasTuple(def *parse.PartitionDef) bool { return def.Method == "RANGE" && len(def.Values[0]) > 1 }

func schemeOf(s *parse.PartitionScheme) catalog.Scheme {
	return catalog.Scheme{
		Method: catalog.PartitionMethod(s.Method), Linear: s.Linear, OldHash: s.OldHash, Columns: s.Columns,
		OnPrimaryKey: s.Function == nil && s.Columns == nil, Counted: s.Count != 0,
	}
}

// insertPartitions adds, at a position, the partitions that defs define or else count that are numbered.
// Each has width fragments.
func (b *Builder) insertPartitions(
	p *catalog.Partitioning, position, width int, defs []*parse.PartitionDef, count int,
) error {
	switch {
	case defs == nil && p.By.HasValues():
		return errUndefined.New(p.By.Method)
	case int64(len(p.Fragments))+int64(cmp.Or(len(defs), count))*int64(width) > maxFragments:
		return errManyPartitions.New()
	case defs != nil:
		p.By.Named = true
	default:
		for i := range count {
			defs = append(defs, &parse.PartitionDef{Name: "p" + strconv.Itoa(position+i)})
		}
	}
	var partitions []catalog.Partition
	var fragments []catalog.Fragment
	for _, def := range defs {
		values, err := b.partitionValues(&p.By, def)
		if err != nil {
			return err
		}
		partitions = append(partitions, catalog.Partition{Name: def.Name, Values: values})
		if fragments, err = b.appendFragments(fragments, p, def, width); err != nil {
			return err
		}
	}
	p.Partitions = slices.Insert(p.Partitions, position, partitions...)
	p.Fragments = slices.Insert(p.Fragments, position*width, fragments...)
	return b.checkPartitionEngines(defs)
}

func (b *Builder) partitionValues(
	scheme *catalog.Scheme, def *parse.PartitionDef,
) (tuples [][]catalog.PartitionValue, err error) {
	switch method := catalog.PartitionMethod(def.Method); {
	case method == "" && scheme.HasValues():
		return nil, errValuesRequired.New(scheme.Method, valuesKeyword[scheme.Method])
	case method != "" && method != scheme.Method:
		return nil, errValuesMisplaced.New(method, valuesKeyword[method])
	}
	size := max(len(scheme.Columns), 1)
	if scheme.Function != "" {
		size = 1
	}
	for _, written := range def.Values {
		if len(written) != size {
			return nil, errTupleSize.New()
		}
		tuple := make([]catalog.PartitionValue, size)
		for i, e := range written {
			if tuple[i], err = b.partitionValue(e); err != nil {
				return nil, err
			}
			if tuple[i].Kind == catalog.PartitionNull && scheme.Method == catalog.ByRange {
				return nil, errNullBound.New()
			}
		}
		tuples = append(tuples, tuple)
	}
	return tuples, nil
}

// appendFragments appends those of one partition. A subpartition has the options of its partition, and then its own.
func (b *Builder) appendFragments(
	fragments []catalog.Fragment, p *catalog.Partitioning, def *parse.PartitionDef, width int,
) ([]catalog.Fragment, error) {
	if def.Subpartitions != nil && p.Sub == nil {
		return nil, errSubpartitions.New()
	}
	for i := range width {
		fragment, options := catalog.Fragment{}, def.Options
		if def.Subpartitions != nil {
			p.Sub.Named = true
			fragment.Subpartition = def.Subpartitions[i].Name
			options = slices.Concat(options, def.Subpartitions[i].Options)
		} else if p.Sub != nil {
			fragment.Subpartition = def.Name + "sp" + strconv.Itoa(i)
		}
		if err := b.applyPartitionOptions(&fragment.PartitionOptions, def.Name, options); err != nil {
			return nil, err
		}
		fragments = append(fragments, fragment)
	}
	return fragments, nil
}

func (b *Builder) applyPartitionOptions(to *catalog.PartitionOptions, name string, options []*ast.TableOption) error {
	for _, option := range options {
		var err error
		switch option.Tp {
		case ast.TableOptionComment:
			to.Comment, err = b.fitComment(option.StrValue, name, partitionComment)
		case ast.TableOptionMaxRows:
			to.MaxRows = option.UintValue
		case ast.TableOptionMinRows:
			to.MinRows = option.UintValue
		case ast.TableOptionNodegroup:
			to.NodeGroup = option.StrValue
		case ast.TableOptionIndexDirectory:
			err = errEngineLacksOption.New(name)
		case ast.TableOptionDataDirectory:
			err = checkDirectory(b, &Draft{}, option)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// checkPartitionEngines refuses any engine but InnoDB, which alone has partitions.
func (b *Builder) checkPartitionEngines(defs []*parse.PartitionDef) error {
	named := map[string]bool{}
	for _, def := range defs {
		options, probe := slices.Clone(def.Options), &Draft{}
		for _, sub := range def.Subpartitions {
			options = append(options, sub.Options...)
		}
		for _, option := range options {
			if option.Tp != ast.TableOptionEngine {
				continue
			}
			if err := b.setEngine(probe, option.StrValue); err != nil {
				return err
			}
		}
		named[probe.Engine] = true
	}
	switch {
	case len(named) > 1:
		return ErrMixedEngines.New()
	case !named[""]:
		return errEngineLacks.New("native partitioning")
	}
	return nil
}

// buildPartitioning checks the partitioning against the finished columns and indexes.
func (b *Builder) buildPartitioning(d *Draft) error {
	p := d.Partitioning
	switch {
	case p == nil:
		return nil
	case d.Temporary:
		return errTemporaryPartition.New()
	case d.Engine != "":
		return errEngineLacks.New("native partitioning")
	case len(d.ForeignKeyDrafts) > 0 || d.Old != nil && len(b.Children(d)) > 0:
		return errPartitionedKey.New()
	case slices.ContainsFunc(d.Indexes, func(index *catalog.Index) bool { return index.Kind == catalog.FullTextIndex }):
		return catalog.ErrNoFullText.New()
	case slices.ContainsFunc(d.Columns, func(c *catalog.Column) bool { return c.Type.IsGeometry() }):
		return errEngineLacks.New("GEOMETRY")
	}
	for i, scheme := range p.Schemes() {
		var written ast.ExprNode
		if d.partitionFunctions != nil {
			written = d.partitionFunctions[i]
		}
		if err := b.buildScheme(d, scheme, written); err != nil {
			return err
		}
	}
	if err := checkPartitionNames(p); err != nil {
		return err
	}
	if _, err := partition.Compile(&d.Table); err != nil {
		return err
	}
	return partition.CheckUniqueKeys(&d.Table)
}

// buildScheme sets a scheme's Function and Columns. written is the function if the statement gives it.
func (b *Builder) buildScheme(d *Draft, scheme *catalog.Scheme, written ast.ExprNode) error {
	switch {
	case written != nil || scheme.Function != "":
		return b.buildPartitionFunction(d, scheme, written)
	case scheme.OnPrimaryKey:
		return d.takePrimaryKey(scheme)
	}
	for i, name := range scheme.Columns {
		if slices.ContainsFunc(scheme.Columns[:i], func(other string) bool { return strings.EqualFold(other, name) }) {
			return errFieldTwice.New(name)
		}
	}
	return nil
}

func (d *Draft) takePrimaryKey(scheme *catalog.Scheme) error {
	key := d.EffectivePrimaryKey()
	if key == nil {
		return partition.ErrNoSuchColumn.New()
	}
	scheme.Columns = nil
	for _, part := range key.Parts {
		name := d.Columns[part.Column].Name
		if part.Prefix != 0 {
			return errPrefixInKey.New(d.Database, d.Name, name, part.Prefix)
		}
		scheme.Columns = append(scheme.Columns, name)
	}
	return nil
}

func checkPartitionNames(p *catalog.Partitioning) error {
	var names []string
	for _, part := range p.Partitions {
		names = append(names, part.Name)
	}
	for i := 0; p.Sub != nil && i < len(p.Fragments); i++ {
		names = append(names, p.Fragments[i].Subpartition)
	}
	seen := make(map[string]bool, len(names))
	for _, name := range names {
		if err := CheckName(name, errPartitionName); err != nil {
			return err
		}
		if seen[strings.ToLower(name)] {
			return errPartitionTwice.New(name)
		}
		seen[strings.ToLower(name)] = true
	}
	return nil
}

// checkPartitionColumns refuses to drop or rename a column that a partitioning which stays names.
func (a *alterer) checkPartitionColumns() error {
	d := a.Draft
	if d.Partitioning == nil || a.Repartitions {
		return nil
	}
	for _, scheme := range d.Partitioning.Schemes() {
		for _, name := range scheme.Columns {
			position := d.Successor(d.Old.Columns[d.Old.FindColumn(name)])
			if !scheme.OnPrimaryKey && (position < 0 || !strings.EqualFold(d.ColumnDrafts[position].Name, name)) {
				return errReadByPartitioning.New(name)
			}
		}
	}
	return nil
}

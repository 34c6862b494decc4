package draft

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

const primaryName = "PRIMARY"

// MySQL's limits on indexes.
const (
	maxIndexes    = 64
	maxIndexParts = 16
	maxKeySize    = 3072
)

var (
	errDuplicateIndexName = sqlerr.Define(1061, "42000", "Duplicate key name '%s'")
	errTwoPrimaryKeys     = sqlerr.Define(1068, "42000", "Multiple primary key defined")
	errTooManyIndexes     = sqlerr.Define(1069, "42000", "Too many keys specified; max %d keys allowed")
	errTooManyParts       = sqlerr.Define(1070, "42000", "Too many key parts specified; max %d parts allowed")
	errKeyTooLong         = sqlerr.Define(1071, "42000", "Specified key was too long; max key length is %d bytes")
	errNoKeyColumn        = sqlerr.Define(1072, "42000", "Key column '%s' doesn't exist in table")
	errBadPrefix          = sqlerr.Define(1089, "HY000", "Incorrect prefix key; the used key part isn't a string, "+
		"the used length is longer than the key part, or the storage engine doesn't support unique prefix keys")
	errCannotIndex = sqlerr.Define(1167, "42000", "The used storage engine can't index column '%s'")
	errNeedsPrefix = sqlerr.Define(1170, "42000",
		"BLOB/TEXT column '%s' used in key specification without a key length")
	errNullInPrimaryKey = sqlerr.Define(1171, "42000",
		"All parts of a PRIMARY KEY must be NOT NULL; if you need NULL in a key, use UNIQUE instead")
	errZeroPrefix     = sqlerr.Define(1391, "HY000", "Key part '%s' length cannot be 0")
	errRedundantIndex = sqlerr.Define(1831, "HY000",
		"Duplicate index '%s' defined on the table '%s'. This is deprecated and will be disallowed in a "+
			"future release.")
	errNotForGenerated = sqlerr.Define(3106, "HY000", "'%s' is not supported for generated columns.")
	errIndexOnJSON     = sqlerr.Define(3152, "42000",
		"JSON column '%s' supports indexing only via generated columns on a specified JSON path.")
	errNoHashIndexes = sqlerr.Define(3502, "HY000",
		"This storage engine does not support the HASH index algorithm, storage engine default was used instead.")
	errInvisiblePrimaryKey = sqlerr.Define(3522, "HY000", "A primary key index cannot be invisible")
	errExpressionInPrimary = sqlerr.Define(3756, "HY000", "The primary key cannot be a functional index")
)

func checkIndexName(index string) error {
	if strings.EqualFold(index, primaryName) || strings.EqualFold(index, "GEN_CLUST_INDEX") {
		return ErrIndexName.New(index)
	}
	return CheckName(index, ErrIndexName)
}

func (b *Builder) addIndex(d *Draft, c *parse.Constraint) (err error) {
	i := &Index{Index: catalog.Index{
		Name: c.Name, Primary: c.Tp == ast.ConstraintPrimaryKey,
		Unique: c.Tp == ast.ConstraintPrimaryKey || c.Tp == ast.ConstraintUniq,
	}}
	if c.Tp == ast.ConstraintFulltext {
		i.Kind = catalog.FullTextIndex
		if i.Text, err = textOptions(b, c.Option.ParserName.O); err != nil {
			return err
		}
	}
	if !i.Primary && (c.Name != "" || c.IsEmptyIndex) {
		if err := checkIndexName(c.Name); err != nil {
			return err
		}
	}
	for _, key := range c.Keys {
		p := part{expression: key.Expr, descending: key.Desc}
		if key.Column != nil {
			p.column, p.prefix = key.Column.Name.O, max(key.Length, 0)
			if key.Length != parse.Unspecified && p.prefix == 0 {
				return errZeroPrefix.New(p.column)
			}
		}
		i.parts = append(i.parts, p)
	}
	d.IndexDrafts = append(d.IndexDrafts, i)
	return b.applyIndexOptions(i, c.Option)
}

func (b *Builder) applyIndexOptions(i *Index, option *ast.IndexOption) (err error) {
	switch {
	case option.Tp == ast.IndexTypeRtree:
		i.Kind = catalog.SpatialIndex
	case option.Tp > ast.IndexTypeHash:
		return unsupported(option)
	case option.Tp == ast.IndexTypeHash:
		b.stmt.Note(errNoHashIndexes.New())
	case option.Tp == ast.IndexTypeBtree:
		i.Using = option.Tp.String()
	}
	i.Invisible = option.Visibility == ast.IndexVisibilityInvisible
	i.Comment, err = b.fitComment(option.Comment, i.Name, indexComment)
	return err
}

func (i *Index) hasExpression() bool {
	return slices.ContainsFunc(i.parts, func(p part) bool { return p.column == "" })
}

// findIndex returns the position of the first index with this name, or -1.
func findIndex(indexes []*Index, name string) int {
	return slices.IndexFunc(indexes, func(i *Index) bool { return strings.EqualFold(i.Name, name) })
}

func (b *Builder) buildIndexes(d *Draft) error {
	// Many foreign keys may share one index, but finding which do takes quadratic time.
	if len(d.IndexDrafts) > maxIndexes*maxIndexes {
		return errTooManyIndexes.New(maxIndexes)
	}
	d.dropSupersededIndexes()
	if len(d.IndexDrafts) > maxIndexes {
		return errTooManyIndexes.New(maxIndexes)
	}
	// Indexes on expressions follow the others of their rank.
	slices.SortStableFunc(d.IndexDrafts, func(a, b *Index) int {
		return compareFlags(a.hasExpression(), b.hasExpression())
	})
	for position, i := range d.IndexDrafts {
		if err := d.nameIndex(i, d.IndexDrafts[:position]); err != nil {
			return err
		}
		if err := b.buildParts(d, i); err != nil {
			return err
		}
		b.warnIfRedundant(d, i, d.IndexDrafts[:position])
	}
	slices.SortStableFunc(d.IndexDrafts, func(a, b *Index) int { return cmp.Compare(d.rank(a), d.rank(b)) })
	for _, i := range d.IndexDrafts {
		d.Indexes = append(d.Indexes, &i.Index)
	}
	if (len(d.IndexDrafts) == 0 || !d.IndexDrafts[0].Primary) && b.switchedOn("sql_require_primary_key") {
		return errNoPrimaryKey.New()
	}
	d.cluster()
	if primary := d.EffectivePrimaryKey(); primary != nil && primary.Invisible {
		return errInvisiblePrimaryKey.New()
	}
	return cmp.Or(d.checkAutoIncrement(), d.checkRowSize())
}

// compareFlags orders false before true.
func compareFlags(a, b bool) int { return int(value.Bool(a).Int() - value.Bool(b).Int()) }

// dropSupersededIndexes removes the indexes made for foreign keys that another index can serve.
// Of two such indexes that are alike, the later one stays.
func (d *Draft) dropSupersededIndexes() {
	for position := 0; position < len(d.IndexDrafts); position++ {
		i := d.IndexDrafts[position]
		if i.Implicit &&
			slices.ContainsFunc(d.IndexDrafts, func(other *Index) bool { return other != i && other.beginsLike(i) }) {
			d.IndexDrafts = slices.Delete(d.IndexDrafts, position, position+1)
			position--
		}
	}
}

func (i *Index) beginsLike(other *Index) bool {
	return i.Kind == catalog.OrderedIndex && !i.hasArrayCast() && len(i.parts) >= len(other.parts) &&
		slices.EqualFunc(i.parts[:len(other.parts)], other.parts, func(a, b part) bool {
			return strings.EqualFold(a.column, b.column) && a.prefix == b.prefix && a.descending == b.descending
		})
}

func (d *Draft) nameIndex(i *Index, earlier []*Index) error {
	switch {
	case i.Primary && findIndex(earlier, primaryName) >= 0:
		return errTwoPrimaryKeys.New()
	case i.Primary:
		i.Name = primaryName
	case i.Name != "" && findIndex(earlier, i.Name) >= 0:
		return errDuplicateIndexName.New(i.Name)
	case i.Name == "" && i.hasExpression():
		i.Name = unusedName("functional_index", func(name string) bool { return findIndex(d.IndexDrafts, name) >= 0 })
	case i.Name == "":
		first := i.parts[0].column
		if position := d.findColumn(first); position >= 0 {
			first = d.ColumnDrafts[position].Name
		}
		i.Name = unusedName(first, func(name string) bool {
			return findIndex(earlier, name) >= 0 || strings.EqualFold(name, primaryName)
		})
	}
	return nil
}

// rank puts indexes in MySQL's order: the primary key, unique ones by how well they identify a row, then the rest.
func (d *Draft) rank(i *Index) int {
	switch {
	case i.Primary:
		return 0
	case i.Kind == catalog.FullTextIndex:
		return 6
	case !i.Unique:
		return 5
	}
	nullable, prefixed := 0, 0
	for _, p := range i.Parts {
		if !d.Columns[p.Column].Type.NotNull {
			nullable = 2
		}
		if p.Prefix != 0 {
			prefixed = 1
		}
	}
	return 1 + nullable + prefixed
}

func (b *Builder) warnIfRedundant(d *Draft, i *Index, earlier []*Index) {
	isSame := func(other *Index) bool {
		return other.Unique == i.Unique && other.Primary == i.Primary && !other.Implicit &&
			other.Kind == i.Kind && slices.Equal(other.Parts, i.Parts)
	}
	if (i.Old == nil || len(i.Old.Parts) != len(i.Parts)) && !i.Implicit &&
		slices.ContainsFunc(earlier, isSame) {
		b.stmt.Warn(errRedundantIndex.New(i.Name, NameOf(&d.Table)))
	}
}

func (b *Builder) buildParts(d *Draft, i *Index) error {
	if len(i.parts) > maxIndexParts {
		return errTooManyParts.New(maxIndexParts)
	}
	i.Parts = nil
	size := 0
	for _, p := range i.parts {
		position, err := b.columnOfPart(d, i, p)
		if err != nil {
			return err
		}
		c := d.ColumnDrafts[position]
		built := catalog.IndexPart{Column: position, Prefix: p.prefix, Descending: p.descending}
		partSize := 0
		switch {
		case i.Kind == catalog.FullTextIndex:
			built.Prefix, err = 0, d.checkTextPart(i, c)
		case i.Kind == catalog.SpatialIndex || c.Type.IsGeometry():
			err = b.addSpatialPart(i, p, c)
		case c.Element != nil:
			partSize, err = packedSize(c.Element), d.addArrayPart(i, p)
		default:
			partSize, err = b.fitPart(i, &built, c)
		}
		if err == nil && i.Primary {
			err = c.joinPrimaryKey()
		}
		if err != nil {
			return err
		}
		i.Parts, size = append(i.Parts, built), size+partSize
	}
	if size > maxKeySize {
		return errKeyTooLong.New(maxKeySize)
	}
	return nil
}

// columnOfPart finds the column that a part is on, or makes a hidden one for its expression.
func (b *Builder) columnOfPart(d *Draft, i *Index, p part) (int, error) {
	if p.column == "" {
		if i.Primary {
			return 0, errExpressionInPrimary.New()
		}
		hidden, err := b.indexExpressionColumn(d, i.Name, p)
		if err != nil {
			return 0, err
		}
		hidden.Name = fmt.Sprintf("!hidden!%s!%d!0", i.Name, len(i.Parts))
		return d.addHiddenColumn(hidden), nil
	}
	position := d.FindColumn(p.column)
	if position < 0 {
		return 0, errNoKeyColumn.New(p.column)
	}
	if slices.ContainsFunc(i.Parts, func(earlier catalog.IndexPart) bool { return earlier.Column == position }) {
		return 0, sqlerr.DuplicateColumn.New(p.column)
	}
	return position, nil
}

// fitPart decides a part's prefix, and returns the bytes that MySQL counts for the part.
func (b *Builder) fitPart(i *Index, p *catalog.IndexPart, c *Column) (size int, err error) {
	t := c.Type
	canHavePrefix := t.IsLargeString() || t.IsString() && p.Prefix <= t.Length
	if p.Prefix != 0 && !canHavePrefix && i.Old == nil && t.Code != value.TypeJSON {
		return 0, errBadPrefix.New()
	}
	if !canHavePrefix || !t.IsLargeString() && p.Prefix == t.Length {
		p.Prefix = 0
	}
	switch {
	case t.Code == value.TypeJSON:
		return 0, errIndexOnJSON.New(c.Name)
	case !t.IsString():
		return packedSize(t), nil
	case t.IsLargeString() && p.Prefix == 0:
		return 0, errNeedsPrefix.New(c.Name)
	case t.Length == 0 && t.NotNull:
		return 0, errCannotIndex.New(c.Name)
	}
	charBytes, limit := t.Collation.MaxCharBytes(), min(t.MaxBytes(), maxKeySize)
	if chars := cmp.Or(p.Prefix, t.Length); chars <= limit/charBytes {
		return chars * charBytes, nil
	}
	if i.Unique {
		return 0, errKeyTooLong.New(limit)
	}
	p.Prefix = limit / charBytes
	return p.Prefix * charBytes, b.failIfStrict(sqlerr.LevelWarning, errKeyTooLong.New(limit))
}

func (c *Column) joinPrimaryKey() error {
	switch {
	case c.IsVirtual():
		return errNotForGenerated.New("Defining a virtual generated column as primary key")
	case c.saidNull:
		return errNullInPrimaryKey.New()
	case c.Default != nil && c.Default.Null:
		c.Default = nil
	}
	c.Type = c.Type.WithNotNull(true)
	return nil
}

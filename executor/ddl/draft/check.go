package draft

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/format"
	"github.com/percolite/percolite/sql/sqlerr"
)

// A constraint that was given no name is called after its table, as in t_chk_1 and t_ibfk_1.
const (
	CheckInfix      = "_chk_"
	ForeignKeyInfix = "_ibfk_"
)

var (
	errDuplicateForeignKey = sqlerr.Define(1826, "HY000", "Duplicate foreign key constraint name '%s'")
	errCheckNotBoolean     = sqlerr.Define(3812, "HY000",
		"An expression of non-boolean type specified to a check constraint '%s'.")
	errCheckOtherColumn = sqlerr.Define(3813, "HY000", "Column check constraint '%s' references other column.")
	errCheckNoColumn    = sqlerr.Define(3820, "HY000", "Check constraint '%s' refers to non-existing column '%s'.")
	errDuplicateCheck   = sqlerr.Define(3822, "HY000", "Duplicate check constraint name '%s'.")
)

// A namer makes up the names of one kind of constraint.
type namer struct {
	prefix string
	last   int
}

// skip moves past a name that the table has already.
func (n *namer) skip(name string) {
	if number, found := strings.CutPrefix(name, n.prefix); found {
		used, _ := strconv.Atoi(number)
		n.last = max(n.last, used)
	}
}

// fill sets *name if it is empty, and checks it.
func (n *namer) fill(name *string) error {
	if *name == "" {
		n.last++
		*name = n.prefix + strconv.Itoa(n.last)
	}
	return CheckName(*name, ErrIndexName)
}

func compareConstraintNames(a, b string) int {
	return cmp.Compare(strings.ToUpper(a), strings.ToUpper(b))
}

func (b *Builder) buildChecks(d *Draft) error {
	// Checks are numbered as they were written, whether in a column's definition or beside it.
	slices.SortStableFunc(d.CheckDrafts, func(a, b *Check) int { return cmp.Compare(a.position(), b.position()) })
	names := namer{prefix: d.Name + CheckInfix}
	for _, c := range d.CheckDrafts {
		if c.condition == nil {
			names.skip(c.Name)
		}
	}
	for _, c := range d.CheckDrafts {
		if err := cmp.Or(names.fill(&c.Name), d.screenCheck(c)); err != nil {
			return err
		}
		e, err := b.storeExpression(d, &checkUse, c.Name, c.condition, c.Expression)
		if err != nil {
			return err
		}
		c.Expression = e.text
		d.Checks = append(d.Checks, &c.Check)
	}
	SortConstraints(&d.Table)
	return nil
}

// position is where the statement defines the check, or -1.
func (c *Check) position() int {
	if c.condition == nil {
		return -1
	}
	return c.condition.OriginTextPosition()
}

func (d *Draft) screenCheck(c *Check) error {
	if c.condition == nil {
		return nil
	}
	if err := checkUse.screen(c.condition, c.Name); err != nil {
		return err
	}
	if !format.IsPredicate(c.condition) {
		return errCheckNotBoolean.New(c.Name)
	}
	for _, column := range columnsNamedIn(c.condition) {
		if c.column != "" && !strings.EqualFold(column, c.column) {
			return errCheckOtherColumn.New(c.Name)
		}
		if d.FindColumn(column) < 0 {
			return errCheckNoColumn.New(c.Name, column)
		}
	}
	return nil
}

// SortConstraints puts checks and foreign keys in the order of their names, in which MySQL shows and tests them.
func SortConstraints(t *catalog.Table) {
	slices.SortStableFunc(t.Checks, func(a, b *catalog.Check) int { return compareConstraintNames(a.Name, b.Name) })
	slices.SortStableFunc(t.ForeignKeys, func(a, b *catalog.ForeignKey) int {
		return compareConstraintNames(a.Name, b.Name)
	})
}

// NamesOfChecks lists the names of a table's checks.
func NamesOfChecks(t *catalog.Table) (names []string) {
	for _, c := range t.Checks {
		names = append(names, c.Name)
	}
	return names
}

// NamesOfForeignKeys lists the names of a table's foreign keys.
func NamesOfForeignKeys(t *catalog.Table) (names []string) {
	for _, key := range t.ForeignKeys {
		names = append(names, key.Name)
	}
	return names
}

// CheckConstraintNames requires that the names of t's checks, and those of its foreign keys,
// be unique in its database. The table that t replaces, which may be nil, does not count.
func CheckConstraintNames(schema *catalog.Schema, t, replaced *catalog.Table) error {
	if len(t.Triggers) > 0 && t.Triggers[0].Database != t.Database {
		return catalog.ErrTriggerInWrongSchema.New()
	}
	for _, kind := range []struct {
		of        catalog.ConstraintKind
		names     func(*catalog.Table) []string
		duplicate sqlerr.Kind
	}{
		{catalog.CheckConstraint, NamesOfChecks, errDuplicateCheck},
		{catalog.ForeignKeyConstraint, NamesOfForeignKeys, errDuplicateForeignKey},
	} {
		own := map[string]bool{}
		for _, name := range kind.names(t) {
			if own[strings.ToLower(name)] {
				return kind.duplicate.New(name)
			}
			own[strings.ToLower(name)] = true
		}
		for _, name := range kind.names(t) {
			other := schema.ConstraintOwner(t.Database, kind.of, name)
			if other != nil && !t.Temporary && (replaced == nil || other.ID != replaced.ID) {
				return kind.duplicate.New(name)
			}
		}
	}
	return nil
}

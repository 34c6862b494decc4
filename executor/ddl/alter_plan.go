package ddl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// maxSpareColumnIDs bounds the empty fields that dropped columns leave in each new row before a rebuild clears them.
const maxSpareColumnIDs = 256

var (
	errChildColumnChanged  = sqlerr.Define(1832, "HY000", "Cannot change column '%s': used in a foreign key constraint '%s'")
	errParentColumnChanged = sqlerr.Define(1833, "HY000", "Cannot change column '%s': used in a foreign key constraint '%s' of table '%s'")
	errNotSupported        = sqlerr.Define(1845, "0A000", "%s is not supported for this operation. Try %s.")
	errNotSupportedBecause = sqlerr.Define(1846, "0A000", "%s is not supported. Reason: %s. Try %s.")
	errEngineOfForeignKey  = sqlerr.Define(3776, "HY000",
		"Cannot change table's storage engine because the table participates in a foreign key constraint.")
)

const changesType = "Cannot change column type INPLACE"

// A requirement is the least ALGORITHM with which MySQL could make a change, and why it is no less.
// It decides which requests are refused and how errors are worded, but not how we do the work.
type requirement struct {
	algorithm ast.AlgorithmType
	reason    string
}

// raise keeps the stricter requirement. In the parser's order COPY comes first and INSTANT last.
func (q *requirement) raise(algorithm ast.AlgorithmType, reason string) {
	if algorithm < q.algorithm {
		*q = requirement{algorithm, reason}
	}
}

// planMigration compares the new definition with the old, and gives it its ids.
func (a *alteration) planMigration(t *catalog.Table) (m *migration, err error) {
	m = &migration{alteration: a, from: a.d.old, to: t, needs: requirement{algorithm: ast.AlgorithmTypeInstant}}
	m.compareColumns()
	m.compareIndexes()
	m.compareConstraints()
	if a.forced {
		m.rebuildFor(ast.AlgorithmTypeInplace, "")
	}
	if a.algorithm == ast.AlgorithmTypeCopy {
		m.rebuildFor(ast.AlgorithmTypeCopy, "COPY algorithm requires a lock")
	}
	if t.Engine != m.from.Engine {
		if len(t.ForeignKeys)+len(m.children()) > 0 && m.from.Engine == "" {
			return nil, errEngineOfForeignKey.New()
		}
		m.rebuildFor(ast.AlgorithmTypeCopy, "")
	}
	if err := cmp.Or(m.checkChildren(), m.checkChangedKeyColumns(), m.checkRequest()); err != nil {
		return nil, err
	}
	if m.rules, err = plan.CompileRules(t, a.stmt.ExprSettings()); err != nil {
		return nil, err
	}
	if m.rebuild = m.rebuild || int(t.NextColumnID) > len(t.Columns)+maxSpareColumnIDs; m.rebuild {
		if err := a.renumber(t); err != nil {
			return nil, err
		}
		m.indexes = t.Indexes
		return m, nil
	}
	return m, m.numberInPlace()
}

func (m *migration) rebuildFor(algorithm ast.AlgorithmType, reason string) {
	m.rebuild = true
	m.needs.raise(algorithm, reason)
}

func (m *migration) compareColumns() {
	for _, c := range m.d.columns {
		if c.old == nil {
			m.compareNewColumn(c)
			continue
		}
		from, to := c.old.Type, c.Type
		switch {
		case changesInPlace(from, to):
		case changesInPlace(from, withCollation(to, from.Collation)) && keepsBytes(from, to):
			m.compareCollations(c)
		case widensInteger(from, to) && !c.isGenerated():
			m.needs.raise(ast.AlgorithmTypeCopy, changesType)
		default:
			m.rebuildFor(ast.AlgorithmTypeCopy, changesType)
		}
		if c.AutoIncrement && !c.old.AutoIncrement {
			m.rebuildFor(ast.AlgorithmTypeCopy, changesType)
			m.unrepeatable = true
		}
		if c.Generated != c.old.Generated && c.Generated != "" {
			m.rebuildFor(ast.AlgorithmTypeCopy, "")
		}
		if to.NotNull && !from.NotNull {
			if m.rebuildFor(ast.AlgorithmTypeInplace, ""); !m.strict() {
				m.needs.raise(ast.AlgorithmTypeCopy, "cannot silently convert NULL values, as required in this SQL_MODE")
			}
		}
	}
}

// compareCollations handles a column of text whose values stay as they are, but compare differently.
func (m *migration) compareCollations(c *column) {
	m.needs.raise(ast.AlgorithmTypeInplace, "")
	// Expressions may compare the column, and so give other results.
	m.rebuild = m.rebuild || slices.ContainsFunc(m.d.columns, func(other *column) bool { return reads(other.Generated, c.Name) })
	m.verify = m.verify || slices.ContainsFunc(m.d.checks, func(k *check) bool { return reads(k.Expression, c.Name) })
	if m.from.IsIndexed(slices.Index(m.from.Columns, c.old)) {
		m.rebuildFor(ast.AlgorithmTypeCopy, changesType)
	}
}

func withCollation(t *value.Type, collation value.Collation) *value.Type {
	changed := *t
	changed.Collation = collation
	return &changed
}

// keepsBytes reports whether all text of one type is spelled the same in the character set of another.
func keepsBytes(from, to *value.Type) bool {
	if !from.IsString() {
		return false
	}
	before, after := from.Collation.Charset(), to.Collation.Charset()
	return before == after || before == "utf8mb3" && after == "utf8mb4"
}

// compareNewColumn decides whether one value, kept in the definition, can stand for the column in all old rows.
func (m *migration) compareNewColumn(c *column) {
	switch {
	case c.Role == catalog.RoleRowID:
		m.rebuildFor(ast.AlgorithmTypeCopy, "Dropping a primary key is not allowed without also adding a new primary key")
		m.unrepeatable = true
	case c.AutoIncrement:
		m.rebuildFor(ast.AlgorithmTypeInplace, "")
		m.unrepeatable = true
	case c.hasDefaultExpression():
		m.rebuildFor(ast.AlgorithmTypeCopy, "")
		m.unrepeatable = true
	case c.Stored, c.IsVirtual() && m.validates:
		m.rebuildFor(ast.AlgorithmTypeCopy, "")
	case c.IsVirtual():
		m.rebuild = true
	case m.lacksValidZero(c):
		m.verify = true
	}
}

// lacksValidZero reports whether a new column would give old rows the zero date, which the mode forbids.
func (m *migration) lacksValidZero(c *column) bool {
	return c.old == nil && c.Default == nil && !c.isGenerated() && c.Type.NotNull && m.forbidsZero(c.Type)
}

func (m *migration) forbidsZero(t *value.Type) bool {
	return t.IsTemporal() && t.Code != value.TypeTime && m.stmt.Vars.Mode.Has(value.ModeNoZeroDate)
}

// changesInPlace reports whether every value of one type is stored the same, and means the same, in another.
func changesInPlace(from, to *value.Type) bool {
	switch {
	case from.Code != to.Code || from.Unsigned != to.Unsigned || from.Scale != to.Scale || from.Collation != to.Collation:
		return false
	case from.Code == value.TypeVarchar:
		return to.Length >= from.Length
	case from.Members != nil:
		return len(to.Members) >= len(from.Members) && slices.Equal(from.Members, to.Members[:len(from.Members)])
	}
	return from.Length == to.Length || from.IsInteger()
}

// widensInteger reports a change for which MySQL copies the table, but after which our rows and keys are as they were.
func widensInteger(from, to *value.Type) bool {
	return from.IsInteger() && to.IsInteger() && from.Unsigned == to.Unsigned && to.Code > from.Code
}

func (m *migration) compareIndexes() {
	for position, i := range m.d.indexes {
		if i.old != nil && (!m.holdsSameEntries(i) || (position == 0) != (i.old == m.from.Indexes[0])) {
			i.old = nil
		}
		switch {
		case i.old != nil:
		case position == 0:
			m.rebuildFor(ast.AlgorithmTypeInplace, "")
		default:
			m.indexes = append(m.indexes, &i.Index)
			m.needs.raise(ast.AlgorithmTypeInplace, "")
		}
	}
	for _, old := range m.from.Indexes {
		if !slices.ContainsFunc(m.d.indexes, func(i *index) bool { return i.old == old }) {
			m.obsolete = append(m.obsolete, old)
			m.needs.raise(ast.AlgorithmTypeInplace, "")
		}
	}
}

func (m *migration) holdsSameEntries(i *index) bool {
	return slices.EqualFunc(i.Parts, i.old.Parts, func(now, then catalog.IndexPart) bool {
		return m.d.columns[now.Column].old == m.from.Columns[then.Column] && now.Prefix == then.Prefix
	})
}

func (m *migration) compareConstraints() {
	// A column that is dropped and added again may break what held for its namesake.
	replaced := func(text string) bool {
		return slices.ContainsFunc(m.d.columns, func(c *column) bool {
			return c.old == nil && m.from.FindColumn(c.Name) >= 0 && reads(text, c.Name)
		})
	}
	for _, c := range m.d.columns {
		m.rebuild = m.rebuild || replaced(c.Generated)
	}
	for _, c := range m.d.checks {
		if c.Enforced && (c.unproven || replaced(c.Expression)) {
			m.verify = true
			m.needs.raise(ast.AlgorithmTypeCopy, "")
		}
	}
	for _, key := range m.d.foreignKeys {
		if key.isNew && m.stmt.Vars.ForeignKeyChecks {
			m.unprovenKeys = append(m.unprovenKeys, &key.ForeignKey)
			m.needs.raise(ast.AlgorithmTypeCopy, "Adding foreign keys needs foreign_key_checks=OFF")
		}
	}
}

// checkChildren requires that the table still serve the foreign keys that refer to it.
func (m *migration) checkChildren() error {
	for _, child := range m.children() {
		table, key := child.Child, new(*child.Key)
		if table == m.from {
			table, key = m.to, &m.d.foreignKeys[m.d.findForeignKey(key.Name)].ForeignKey
		} else {
			key.ParentColumns = slices.Clone(key.ParentColumns)
			redirect(key, nameOf(m.from), nameOf(m.from), m.renamedColumns)
		}
		columns, err := referencedColumns(table, key, m.to, !m.stmt.Vars.ForeignKeyChecks)
		if err != nil {
			return err
		}
		if m.checkParentIndex(key, m.to, columns) != nil {
			if err := m.d.neededIndex(columns); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkChangedKeyColumns refuses a change that could alter the values on either side of a foreign key.
func (m *migration) checkChangedKeyColumns() error {
	for _, c := range m.d.columns {
		if !m.stmt.Vars.ForeignKeyChecks || c.old == nil ||
			changesInPlace(c.old.Type, c.Type) && (!c.AutoIncrement || c.old.AutoIncrement) {
			continue
		}
		for _, key := range m.d.foreignKeys {
			if !key.isNew && slices.Contains(key.columns, c.Name) {
				return errChildColumnChanged.New(c.old.Name, key.Name)
			}
		}
		for _, child := range m.children() {
			if slices.ContainsFunc(child.Key.ParentColumns, func(name string) bool { return strings.EqualFold(name, c.old.Name) }) {
				return errParentColumnChanged.New(c.old.Name, child.Key.Name, nameOf(child.Child))
			}
		}
	}
	return nil
}

// checkRequest refuses an ALGORITHM or LOCK that MySQL would refuse.
func (m *migration) checkRequest() error {
	switch {
	case m.algorithm == ast.AlgorithmTypeInstant && m.lock != 0 && m.lock != ast.LockTypeDefault:
		return sqlerr.WrongUsage.New("ALGORITHM=INSTANT", "LOCK=NONE/SHARED/EXCLUSIVE")
	case m.algorithm == ast.AlgorithmTypeInstant && m.needs.algorithm != ast.AlgorithmTypeInstant:
		if m.needs.reason == changesType {
			return refusal("ALGORITHM=INSTANT", "Need to rebuild the table to change column type", "ALGORITHM=COPY/INPLACE")
		}
		return refusal("ALGORITHM=INSTANT", m.needs.reason, "ALGORITHM=COPY/INPLACE")
	case m.needs.algorithm != ast.AlgorithmTypeCopy:
	case m.algorithm == ast.AlgorithmTypeInplace:
		return refusal("ALGORITHM=INPLACE", m.needs.reason, "ALGORITHM=COPY")
	case m.lock == ast.LockTypeNone:
		return refusal("LOCK=NONE", m.needs.reason, "LOCK=SHARED")
	}
	return nil
}

func refusal(request, reason, alternative string) error {
	if reason == "" {
		return errNotSupported.New(request, alternative)
	}
	return errNotSupportedBecause.New(request, reason, alternative)
}

// numberInPlace keeps the ids under which rows and entries are stored, and issues new ones for the rest.
func (m *migration) numberInPlace() error {
	for position, c := range m.d.columns {
		if c.old != nil {
			c.ID, c.Fill = c.old.ID, c.old.Fill
			continue
		}
		v, err := m.firstValue(position)
		if err != nil {
			return err
		}
		c.ID, c.Fill = m.to.NextColumnID, storedForm(v, c.Type)
		m.to.NextColumnID++
	}
	for _, i := range m.d.indexes {
		if i.old != nil {
			i.ID, i.BuiltAt = i.old.ID, i.old.BuiltAt
		} else {
			i.ID, i.BuiltAt = m.services.Catalog.NewIndexID(), 0
		}
	}
	if m.needs.algorithm == ast.AlgorithmTypeCopy {
		// An older snapshot may hold rows that the new definition forbids.
		m.to.BuiltAt = 0
	}
	return nil
}

// firstValue is what old rows get in a new column whose default is not an expression.
func (m *migration) firstValue(position int) (value.Value, error) {
	c, rule := m.to.Columns[position], m.rules.Defaults[position]
	if rule == nil && c.Type.NotNull {
		return c.Type.Zero(), nil
	} else if rule == nil {
		return value.Null, nil
	}
	v, err := m.evaluate(rule)
	if err != nil {
		return v, err
	}
	return m.stmt.Eval.Store(v, rule.Type(), c.Type, c.Name, 1)
}

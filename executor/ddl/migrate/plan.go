package migrate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/ddl/draft"
	"github.com/percolite/percolite/executor/ddl/edit"
	"github.com/percolite/percolite/sql/bind"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// maxSpareColumnIDs bounds the empty fields that dropped columns leave in each new row before a rebuild clears them.
const maxSpareColumnIDs = 256

var (
	errChildColumnChanged = sqlerr.Define(1832, "HY000",
		"Cannot change column '%s': used in a foreign key constraint '%s'")
	errParentColumnChanged = sqlerr.Define(1833, "HY000",
		"Cannot change column '%s': used in a foreign key constraint '%s' of table '%s'")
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

// Plan compares the new definition with the old, and gives it its ids.
func Plan(
	editor *edit.Editor, builder *draft.Builder, a *draft.Alteration, t *catalog.Table,
) (m *Migration, err error) {
	m = &Migration{
		Alteration: a, stmt: editor.Stmt, editor: editor, builder: builder,
		from: a.Draft.Old, to: t, needs: requirement{algorithm: ast.AlgorithmTypeInstant},
	}
	m.compareColumns()
	m.compareIndexes()
	m.compareConstraints()
	m.rebuild = m.rebuild || int(t.NextColumnID) > len(t.Columns)+maxSpareColumnIDs
	if a.Forced {
		m.rebuildFor(ast.AlgorithmTypeInplace, "")
	}
	if a.Algorithm == ast.AlgorithmTypeCopy {
		m.rebuildFor(ast.AlgorithmTypeCopy, "COPY algorithm requires a lock")
	}
	if t.Engine != m.from.Engine {
		if len(t.ForeignKeys)+len(m.builder.Children(m.Draft)) > 0 && m.from.Engine == "" {
			return nil, errEngineOfForeignKey.New()
		}
		m.rebuildFor(ast.AlgorithmTypeCopy, "")
	}
	if err := m.compareOrder(); err != nil {
		return nil, err
	}
	if err := cmp.Or(m.comparePartitions(), m.checkChildren(), m.checkChangedKeyColumns(), m.checkRequest()); err != nil {
		return nil, err
	}
	if m.rules, err = bind.CompileRules(t, m.stmt.ExprSettings()); err != nil {
		return nil, err
	}
	if m.rebuild {
		if err := m.editor.Renumber(t); err != nil {
			return nil, err
		}
		m.indexes = t.Indexes
		return m, nil
	}
	m.numberPartitions()
	return m, m.numberInPlace()
}

func (m *Migration) rebuildFor(algorithm ast.AlgorithmType, reason string) {
	m.rebuild = true
	m.needs.raise(algorithm, reason)
}

func (m *Migration) compareColumns() {
	for _, c := range m.Draft.ColumnDrafts {
		if c.Old == nil {
			m.compareNewColumn(c)
			continue
		}
		from, to := c.Old.Type, c.Type
		switch {
		case changesInPlace(from, to):
		case changesInPlace(from, withCollation(to, from.Collation)) && keepsBytes(from, to):
			m.compareCollations(c)
		case widensInteger(from, to) && !c.IsGenerated():
			m.needs.raise(ast.AlgorithmTypeCopy, changesType)
		default:
			m.rebuildFor(ast.AlgorithmTypeCopy, changesType)
		}
		if c.AutoIncrement && !c.Old.AutoIncrement {
			m.rebuildFor(ast.AlgorithmTypeCopy, changesType)
			m.unrepeatable = true
		}
		if c.Generated != c.Old.Generated && c.Generated != "" {
			m.rebuildFor(ast.AlgorithmTypeCopy, "")
		}
		if to.NotNull && !from.NotNull {
			m.rebuildFor(ast.AlgorithmTypeInplace, "")
			if !m.builder.Strict() {
				m.needs.raise(ast.AlgorithmTypeCopy,
					"cannot silently convert NULL values, as required in this SQL_MODE")
			}
		}
	}
}

// compareCollations handles a column of text whose values stay as they are, but compare differently.
func (m *Migration) compareCollations(c *draft.Column) {
	m.needs.raise(ast.AlgorithmTypeInplace, "")
	// Expressions may compare the column, and so give other results.
	m.rebuild = m.rebuild ||
		slices.ContainsFunc(m.Draft.ColumnDrafts, func(other *draft.Column) bool {
			return draft.Reads(other.Generated, c.Name)
		})
	m.verify = m.verify ||
		slices.ContainsFunc(m.Draft.CheckDrafts, func(k *draft.Check) bool { return draft.Reads(k.Expression, c.Name) })
	if m.from.IsIndexed(slices.Index(m.from.Columns, c.Old)) {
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
func (m *Migration) compareNewColumn(c *draft.Column) {
	switch {
	case c.Role == catalog.RoleRowID:
		m.rebuildFor(ast.AlgorithmTypeCopy,
			"Dropping a primary key is not allowed without also adding a new primary key")
		m.unrepeatable = true
	case c.AutoIncrement:
		m.rebuildFor(ast.AlgorithmTypeInplace, "")
		m.unrepeatable = true
	case c.HasDefaultExpression():
		m.rebuildFor(ast.AlgorithmTypeCopy, "")
		m.unrepeatable = true
	case c.Stored, c.IsVirtual() && m.Validates:
		m.rebuildFor(ast.AlgorithmTypeCopy, "")
	case c.IsVirtual():
		m.rebuild = true
	case m.lacksValidZero(c), c.Type.IsGeometry() && c.Type.NotNull:
		m.verify = true
	}
}

// lacksValidZero reports whether a new column would give old rows the zero date, which the mode forbids.
func (m *Migration) lacksValidZero(c *draft.Column) bool {
	return c.Old == nil && c.Default == nil && !c.IsGenerated() && c.Type.NotNull && m.forbidsZero(c.Type)
}

func (m *Migration) forbidsZero(t *value.Type) bool {
	return t.IsTemporal() && t.Code != value.TypeTime && m.stmt.Vars.Mode.Has(value.ModeNoZeroDate)
}

// changesInPlace reports whether every value of one type is stored the same, and means the same, in another.
func changesInPlace(from, to *value.Type) bool {
	switch {
	case from.Code != to.Code || from.Unsigned != to.Unsigned || from.Scale != to.Scale ||
		from.Collation != to.Collation:
		return false
	case to.IsGeometry() && (!to.Shape.Admits(from.Shape) || !from.IsGeometry() || !to.HasSameSRID(from)):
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

func (m *Migration) compareIndexes() {
	for position, i := range m.Draft.IndexDrafts {
		if i.Old != nil && (!m.holdsSameEntries(i) || (position == 0) != (i.Old == m.from.Indexes[0])) {
			i.Old = nil
		}
		switch {
		case i.Old != nil:
		case position == 0:
			m.rebuildFor(ast.AlgorithmTypeInplace, "")
		default:
			m.indexes = append(m.indexes, &i.Index)
			m.needs.raise(ast.AlgorithmTypeInplace, "")
		}
	}
	for _, old := range m.from.Indexes {
		if !slices.ContainsFunc(m.Draft.IndexDrafts, func(i *draft.Index) bool { return i.Old == old }) {
			m.obsolete = append(m.obsolete, old)
			m.needs.raise(ast.AlgorithmTypeInplace, "")
		}
	}
}

func (m *Migration) holdsSameEntries(i *draft.Index) bool {
	return slices.EqualFunc(i.Parts, i.Old.Parts, func(now, then catalog.IndexPart) bool {
		return m.Draft.ColumnDrafts[now.Column].Old == m.from.Columns[then.Column] && now.Prefix == then.Prefix
	})
}

func (m *Migration) compareConstraints() {
	// A column that is dropped and added again may break what held for its namesake.
	replaced := func(text string) bool {
		return slices.ContainsFunc(m.Draft.ColumnDrafts, func(c *draft.Column) bool {
			return c.Old == nil && m.from.FindColumn(c.Name) >= 0 && draft.Reads(text, c.Name)
		})
	}
	for _, c := range m.Draft.ColumnDrafts {
		m.rebuild = m.rebuild || replaced(c.Generated)
	}
	for _, c := range m.Draft.CheckDrafts {
		if c.Enforced && (c.Unchecked || replaced(c.Expression)) {
			m.verify = true
			m.needs.raise(ast.AlgorithmTypeCopy, "")
		}
	}
	for _, key := range m.Draft.ForeignKeyDrafts {
		if key.IsNew && m.stmt.Vars.ForeignKeyChecks {
			m.uncheckedKeys = append(m.uncheckedKeys, &key.ForeignKey)
			m.needs.raise(ast.AlgorithmTypeCopy, "Adding foreign keys needs foreign_key_checks=OFF")
		}
	}
}

// checkChildren requires that the table still serve the foreign keys that refer to it.
func (m *Migration) checkChildren() error {
	for _, child := range m.builder.Children(m.Draft) {
		table, key := child.Child, new(*child.Key)
		if table == m.from {
			table, key = m.to, &m.Draft.ForeignKeyDrafts[m.Draft.FindForeignKey(key.Name)].ForeignKey
		} else {
			key.ParentColumns = slices.Clone(key.ParentColumns)
			draft.Redirect(key, draft.NameOf(m.from), draft.NameOf(m.from), m.RenamedColumns)
		}
		columns, err := draft.ReferencedColumns(table, key, m.to, !m.stmt.Vars.ForeignKeyChecks)
		if err != nil {
			return err
		}
		if m.builder.CheckParentIndex(key, m.to, columns) != nil {
			if err := m.Draft.NeededIndex(columns); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkChangedKeyColumns refuses a change that could alter the values on either side of a foreign key.
func (m *Migration) checkChangedKeyColumns() error {
	for _, c := range m.Draft.ColumnDrafts {
		if !m.stmt.Vars.ForeignKeyChecks || c.Old == nil ||
			changesInPlace(c.Old.Type, c.Type) && (!c.AutoIncrement || c.Old.AutoIncrement) {
			continue
		}
		for _, key := range m.Draft.ForeignKeyDrafts {
			if !key.IsNew && slices.Contains(key.ColumnNames, c.Name) {
				return errChildColumnChanged.New(c.Old.Name, key.Name)
			}
		}
		for _, child := range m.builder.Children(m.Draft) {
			isColumn := func(name string) bool {
				return strings.EqualFold(name, c.Old.Name)
			}
			if slices.ContainsFunc(child.Key.ParentColumns, isColumn) {
				return errParentColumnChanged.New(c.Old.Name, child.Key.Name, draft.NameOf(child.Child))
			}
		}
	}
	return nil
}

// checkRequest refuses an ALGORITHM or LOCK that MySQL would refuse.
func (m *Migration) checkRequest() error {
	switch {
	case m.Algorithm == ast.AlgorithmTypeInstant && m.Lock != 0 && m.Lock != ast.LockTypeDefault:
		return sqlerr.WrongUsage.New("ALGORITHM=INSTANT", "LOCK=NONE/SHARED/EXCLUSIVE")
	case m.Algorithm == ast.AlgorithmTypeInstant && m.needs.algorithm != ast.AlgorithmTypeInstant:
		if m.needs.reason == changesType {
			return refusal("ALGORITHM=INSTANT", "Need to rebuild the table to change column type",
				"ALGORITHM=COPY/INPLACE")
		}
		return refusal("ALGORITHM=INSTANT", m.needs.reason, "ALGORITHM=COPY/INPLACE")
	case m.needs.algorithm != ast.AlgorithmTypeCopy:
	case m.Algorithm == ast.AlgorithmTypeInplace:
		return refusal("ALGORITHM=INPLACE", m.needs.reason, "ALGORITHM=COPY")
	case m.Lock == ast.LockTypeNone:
		return refusal("LOCK=NONE", cmp.Or(m.needs.reason, "COPY algorithm requires a lock"), "LOCK=SHARED")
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
func (m *Migration) numberInPlace() error {
	for position, c := range m.Draft.ColumnDrafts {
		if c.Old != nil {
			c.ID, c.Fill = c.Old.ID, c.Old.Fill
			continue
		}
		v, err := m.firstValue(position)
		if err != nil {
			return err
		}
		c.ID, c.Fill = m.to.NextColumnID, draft.StoredForm(v, c.Type)
		m.to.NextColumnID++
	}
	for _, i := range m.Draft.IndexDrafts {
		if i.Old != nil {
			i.ID, i.BuiltAt = i.Old.ID, i.Old.BuiltAt
		} else {
			i.ID, i.BuiltAt = m.editor.Services.Catalog.NewIndexID(), 0
		}
	}
	if m.needs.algorithm == ast.AlgorithmTypeCopy {
		// An older snapshot may hold rows that the new definition forbids.
		m.to.BuiltAt = 0
	}
	return nil
}

// firstValue is what old rows get in a new column whose default is not an expression.
func (m *Migration) firstValue(position int) (value.Value, error) {
	c, rule := m.to.Columns[position], m.rules.Defaults[position]
	if rule == nil && c.Type.NotNull {
		return c.Type.Zero(), nil
	} else if rule == nil {
		return value.Null, nil
	}
	v, err := m.builder.Evaluate(rule)
	if err != nil {
		return v, err
	}
	return m.stmt.Eval.Store(v, rule.Type(), c.Type, c.Name, 1)
}

package format

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/collate"
)

// A Style is the connection's settings that shape the text of SHOW CREATE.
type Style struct {
	Mode value.Mode
	// BareNames quotes only the names that need it, as sql_quote_show_create=0 asks.
	BareNames bool
	// Zone is that in which the default of a TIMESTAMP is shown.
	Zone *time.Location
	// Database is the selected one, whose views need no qualifier.
	Database string
}

func (s Style) name(name string) string {
	switch {
	case s.BareNames && isPlainName(name):
		return name
	case s.Mode.Has(value.ModeANSIQuotes):
		return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
	}
	return parse.QuoteName(name)
}

func isPlainName(name string) bool {
	special := func(r rune) bool {
		return r < utf8.RuneSelf && r != '_' && r != '$' && (r|0x20 < 'a' || r|0x20 > 'z') && (r < '0' || r > '9')
	}
	return name != "" && (name[0] < '0' || name[0] > '9') && !strings.ContainsFunc(name, special) &&
		!parse.IsMySQLKeyword(name)
}

func (s Style) names(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = s.name(name)
	}
	return strings.Join(quoted, ", ")
}

// expression respells a stored expression if the style quotes names differently.
func (s Style) expression(text string) string {
	if !s.BareNames && !s.Mode.Has(value.ModeANSIQuotes) {
		return text
	}
	if e, err := parse.Expression(text); err == nil {
		if respelled, err := Expression(e, value.CollationDefault, s.name); err == nil {
			return respelled
		}
	}
	return text
}

// CreateDatabase is the text of SHOW CREATE DATABASE.
func (s Style) CreateDatabase(db *catalog.Database, ifNotExists bool) string {
	text := "CREATE DATABASE "
	if ifNotExists {
		text += "/*!32312 IF NOT EXISTS*/ "
	}
	text += s.name(db.Name) + " /*!40100 DEFAULT CHARACTER SET " + db.Collation.Charset()
	if !goesWithoutSaying(db.Collation) {
		text += " COLLATE " + db.Collation.Name()
	}
	text += " */ /*!80016 DEFAULT ENCRYPTION='N' */"
	if db.ReadOnly {
		text += " /* READ ONLY = 1 */"
	}
	return text
}

// goesWithoutSaying reports whether naming the character set implies c. It never does
// for utf8mb4, whose default collation differs between versions of MySQL.
func goesWithoutSaying(c value.Collation) bool {
	primary, _ := collate.LookupCharset(c.Charset())
	return c == primary && c != value.CollationDefault
}

// CreateView is the text of SHOW CREATE VIEW.
func (s Style) CreateView(t *catalog.Table) string {
	view, security, name := t.View, "DEFINER", s.name(t.Name)
	if view.InvokerSecurity {
		security = "INVOKER"
	}
	if t.Database != s.Database {
		name = s.name(t.Database) + "." + name
	}
	if view.NamesColumns {
		columns := make([]string, len(t.Columns))
		for i, column := range t.Columns {
			columns[i] = s.name(column.Name)
		}
		name += " (" + strings.Join(columns, ",") + ")"
	}
	text := fmt.Sprintf("CREATE ALGORITHM=%s DEFINER=%s@%s SQL SECURITY %s VIEW %s AS %s",
		view.Algorithm, s.name(view.DefinerUser), s.name(view.DefinerHost), security, name, view.Definition)
	if view.CheckOption != "" {
		text += " WITH " + view.CheckOption + " CHECK OPTION"
	}
	return text
}

// CreateTable is the text of SHOW CREATE TABLE, for a table whose AUTO_INCREMENT counter stands at next.
func (s Style) CreateTable(t *catalog.Table, next uint64) string {
	var lines []string
	for _, column := range t.Columns {
		if column.Role == catalog.RoleUser {
			lines = append(lines, s.column(t, column))
		}
	}
	for _, index := range t.DeclaredIndexes() {
		lines = append(lines, s.index(t, index))
	}
	for _, key := range t.ForeignKeys {
		lines = append(lines, s.ForeignKey(t, key))
	}
	for _, check := range t.Checks {
		line := "CONSTRAINT " + s.name(check.Name) + " CHECK (" + s.expression(check.Expression) + ")"
		if !check.Enforced {
			line += " /*!80016 NOT ENFORCED */"
		}
		lines = append(lines, line)
	}
	head := "CREATE TABLE "
	if t.Temporary || t.System {
		head = "CREATE TEMPORARY TABLE "
	}
	return head + s.name(t.Name) + " (\n  " + strings.Join(lines, ",\n  ") + "\n)" + s.tableOptions(t, next) +
		s.partitioning(t)
}

func (s Style) tableOptions(t *catalog.Table, next uint64) string {
	if s.Mode.Has(value.ModeANSI) {
		return ""
	}
	first, middle, last := storageOptions(t)
	text := first + " ENGINE=" + t.EngineName()
	if next > 1 && t.AutoIncrementColumn() >= 0 && t.GroupedAutoIncrement() == nil {
		text += fmt.Sprintf(" AUTO_INCREMENT=%d", next)
	}
	text += " DEFAULT CHARSET=" + t.Collation.Charset()
	if !goesWithoutSaying(t.Collation) {
		text += " COLLATE=" + t.Collation.Name()
	}
	text += middle
	if t.Comment != "" {
		text += " COMMENT=" + parse.QuoteString(t.Comment)
	}
	return text + last
}

func (s Style) column(t *catalog.Table, c *catalog.Column) string {
	text := s.name(c.Name) + " " + c.Type.SQL() + collationClause(t, c)
	switch {
	case c.IsVirtual():
		text += " GENERATED ALWAYS AS (" + s.expression(c.Generated) + ") VIRTUAL"
	case c.Generated != "":
		text += " GENERATED ALWAYS AS (" + s.expression(c.Generated) + ") STORED"
	}
	if c.Type.NotNull {
		text += " NOT NULL"
	} else if c.Type.Code == value.TypeTimestamp {
		text += " NULL"
	}
	if c.Type.SRID != nil {
		text += fmt.Sprintf(" /*!80003 SRID %d */", *c.Type.SRID)
	}
	if clause := s.defaultClause(c); clause != "" {
		text += " DEFAULT " + clause
	}
	if c.OnUpdateNow {
		text += " ON UPDATE " + currentTimestamp(c.Type)
	}
	if c.AutoIncrement {
		text += " AUTO_INCREMENT"
	}
	if c.Invisible {
		text += " /*!80023 INVISIBLE */"
	}
	return text + commentClause(c.Comment)
}

func collationClause(t *catalog.Table, c *catalog.Column) (text string) {
	collation := c.Type.Collation
	if collation == value.CollationBinary && c.Type.IsString() || collation == 0 {
		return ""
	}
	if c.OwnCollation || collation != t.Collation {
		text = " CHARACTER SET " + collation.Charset()
	}
	if c.OwnCollation || !goesWithoutSaying(collation) &&
		(collation != value.CollationDefault || collation != t.Collation) {
		text += " COLLATE " + collation.Name()
	}
	return text
}

func commentClause(comment string) string {
	if comment == "" {
		return ""
	}
	return " COMMENT " + parse.QuoteString(comment)
}

func (s Style) defaultClause(c *catalog.Column) string {
	switch d := c.Default; {
	case d == nil || d.Null:
		if c.Type.NotNull || c.NoDefault || c.AutoIncrement || c.Generated != "" ||
			c.Type.IsLargeString() && !c.Type.IsGeometry() {
			return ""
		}
		return "NULL"
	case d.Now:
		return currentTimestamp(c.Type)
	case d.Expression != "":
		return "(" + s.expression(d.Expression) + ")"
	}
	switch v := constantDefault(c, s.Zone); {
	case v.Kind() == value.KindBit:
		return fmt.Sprintf("b'%b'", v.Uint())
	case !isUTF8MB3(v.Str()):
		return fmt.Sprintf("0x%X", v.ToBytes(c.Type))
	default:
		return parse.QuoteString(c.Type.TextCollation().Unicode(v.String()))
	}
}

func isUTF8MB3(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return utf8.RuneLen(r) > 3 })
}

func currentTimestamp(t *value.Type) string {
	if t.Scale > 0 {
		return fmt.Sprintf("CURRENT_TIMESTAMP(%d)", t.Scale)
	}
	return "CURRENT_TIMESTAMP"
}

func (s Style) index(t *catalog.Table, index *catalog.Index) string {
	parts := make([]string, len(index.Parts))
	for i, part := range index.Parts {
		switch column := t.Columns[part.Column]; {
		case column.Role == catalog.RoleIndexExpr:
			parts[i] = "(" + IndexExpression(column, s.expression(column.Generated)) + ")"
		case part.Prefix != 0:
			parts[i] = fmt.Sprintf("%s(%d)", s.name(column.Name), part.Prefix)
		default:
			parts[i] = s.name(column.Name)
		}
		if part.Descending {
			parts[i] += " DESC"
		}
	}
	text := "KEY " + s.name(index.Name)
	if index.Primary {
		text = "PRIMARY KEY"
	} else if index.Unique {
		text = "UNIQUE " + text
	} else if index.Kind == catalog.FullTextIndex || index.Kind == catalog.SpatialIndex {
		text = IndexType(index) + " " + text
	}
	text += " (" + strings.Join(parts, ",") + ")"
	if index.Using != "" {
		text += " USING " + index.Using
	}
	text += commentClause(index.Comment)
	if index.Invisible {
		text += " /*!80000 INVISIBLE */"
	}
	if index.Text != nil && index.Text.Ngram > 0 {
		text += " /*!50100 WITH PARSER " + s.name("ngram") + " */ "
	}
	return text
}

// ForeignKey spells one of t's foreign keys, as SHOW CREATE TABLE and errors 1451 and 1452 do.
func (s Style) ForeignKey(t *catalog.Table, key *catalog.ForeignKey) string {
	columns := make([]string, len(key.Columns))
	for i, position := range key.Columns {
		columns[i] = t.Columns[position].Name
	}
	parent := s.name(key.ParentTable)
	if key.ParentDatabase != t.Database {
		parent = s.name(key.ParentDatabase) + "." + parent
	}
	text := fmt.Sprintf("CONSTRAINT %s FOREIGN KEY (%s) REFERENCES %s (%s)",
		s.name(key.Name), s.names(columns), parent, s.names(key.ParentColumns))
	if key.OnDelete != catalog.NoAction {
		text += " ON DELETE " + key.OnDelete.String()
	}
	if key.OnUpdate != catalog.NoAction {
		text += " ON UPDATE " + key.OnUpdate.String()
	}
	return text
}

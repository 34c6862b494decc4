package format

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/value"
)

// constantDefault decodes Default.Constant, which DDL encoded for this very type.
func constantDefault(c *catalog.Column, zone *time.Location) value.Value {
	v, _ := value.DecodeStored(string(c.Default.Constant), c.Type, zone)
	return v
}

// DefaultText is the column's default as SHOW COLUMNS and information_schema give it: text or NULL.
func DefaultText(c *catalog.Column, zone *time.Location) value.Value {
	switch d := c.Default; {
	case d == nil || d.Null:
		return value.Null
	case d.Now:
		return value.Text(currentTimestamp(c.Type))
	case d.Expression != "":
		return value.Text(EscapeExpression(d.Expression))
	}
	v := constantDefault(c, zone)
	if v.Kind() == value.KindBit {
		return value.Text(fmt.Sprintf("b'%b'", v.Uint()))
	}
	if v.Kind() == value.KindBytes && v.Str() != "" {
		untilZero, _, _ := strings.Cut(v.Str(), "\x00")
		return value.Text(fmt.Sprintf("0x%X", untilZero))
	}
	return value.Text(c.Type.TextCollation().Unicode(v.String()))
}

// EscapeExpression spells a stored expression as information_schema does, with its quotes escaped.
func EscapeExpression(text string) string { return stringEscaper.Replace(text) }

// Extra is the column's Extra in SHOW COLUMNS.
func Extra(c *catalog.Column) string {
	var words []string
	for _, extra := range []struct {
		applies bool
		text    string
	}{
		{c.AutoIncrement, "auto_increment"},
		{c.Default != nil && (c.Default.Now || c.Default.Expression != ""), "DEFAULT_GENERATED"},
		{c.OnUpdateNow, "on update " + currentTimestamp(c.Type)},
		{c.IsVirtual(), "VIRTUAL GENERATED"},
		{c.Stored, "STORED GENERATED"},
		{c.Invisible, "INVISIBLE"},
	} {
		if extra.applies {
			words = append(words, extra.text)
		}
	}
	return strings.Join(words, " ")
}

// ColumnKey is a column's Key in SHOW COLUMNS: PRI, UNI, MUL or empty.
func ColumnKey(t *catalog.Table, position int) string {
	primary := t.EffectivePrimaryKey()
	if primary != nil && slices.ContainsFunc(primary.Parts, func(part catalog.IndexPart) bool {
		return part.Column == position
	}) {
		return "PRI"
	}
	key := ""
	for _, index := range t.Indexes {
		switch {
		case index.Parts[0].Column != position:
		case index.Unique && len(index.Parts) == 1:
			return "UNI"
		default:
			key = "MUL"
		}
	}
	return key
}

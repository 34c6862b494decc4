package format

import (
	"fmt"
	"strings"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/value"
)

// partitioning is the end of SHOW CREATE TABLE, in the comment for the first version of MySQL that understands it.
func (s Style) partitioning(t *catalog.Table) string {
	p := t.Partitioning
	if p == nil {
		return ""
	}
	opening := "/*!50100"
	if p.By.HasValues() && p.By.Function == "" || strings.Contains(p.By.Function, "to_seconds(") {
		opening = "/*!50500"
	}
	text := "\n" + opening + " PARTITION BY " + s.scheme(&p.By, opening)
	if p.By.Counted && !p.By.Named {
		text += fmt.Sprintf("\nPARTITIONS %d", len(p.Partitions))
	}
	if p.Sub != nil {
		text += "\nSUBPARTITION BY " + s.scheme(p.Sub, opening)
		if p.Sub.Counted && !p.Sub.Named {
			text += fmt.Sprintf("\nSUBPARTITIONS %d", p.Width())
		}
	}
	if p.By.Named {
		definitions := make([]string, len(p.Partitions))
		for i := range definitions {
			definitions[i] = s.partition(p, i)
		}
		text += "\n(" + strings.Join(definitions, ",\n ") + ")"
	}
	return text + " */"
}

func (s Style) scheme(scheme *catalog.Scheme, opening string) string {
	text := string(scheme.Method) + " "
	if scheme.Linear {
		text = "LINEAR " + text
	}
	switch {
	case scheme.Function != "":
		return text + "(" + s.expression(scheme.Function) + ")"
	case scheme.HasValues():
		text += " COLUMNS"
	case scheme.OldHash:
		text += "*/ /*!50611 ALGORITHM = 1 */ " + opening + " "
	}
	s.BareNames = true
	return text + "(" + s.partitionColumns(scheme) + ")"
}

func (s Style) partitionColumns(scheme *catalog.Scheme) string {
	if scheme.OnPrimaryKey {
		return ""
	}
	names := make([]string, len(scheme.Columns))
	for i, column := range scheme.Columns {
		names[i] = s.name(column)
	}
	return strings.Join(names, ",")
}

func (s Style) partition(p *catalog.Partitioning, position int) string {
	s.BareNames = true
	partition, fragments := &p.Partitions[position], p.Fragments[position*p.Width():][:p.Width()]
	text := "PARTITION " + s.name(partition.Name)
	switch {
	case p.By.Method == catalog.ByList:
		text += " VALUES IN (" + PartitionValues(&p.By, partition) + ")"
	case p.By.Method != catalog.ByRange:
	case p.By.Function != "" && partition.Values[0][0].Kind == catalog.PartitionMaxValue:
		text += " VALUES LESS THAN MAXVALUE"
	default:
		text += " VALUES LESS THAN (" + PartitionValues(&p.By, partition) + ")"
	}
	if p.Sub == nil || !p.Sub.Named {
		return text + s.partitionOptions(fragments[0].PartitionOptions)
	}
	definitions := make([]string, len(fragments))
	for i, fragment := range fragments {
		definitions[i] = "SUBPARTITION " + s.name(fragment.Subpartition) + s.partitionOptions(fragment.PartitionOptions)
	}
	return text + "\n (" + strings.Join(definitions, ",\n  ") + ")"
}

func (s Style) partitionOptions(options catalog.PartitionOptions) (text string) {
	if s.Mode.Has(value.ModeANSI) {
		return ""
	}
	if options.NodeGroup != "" {
		text += " NODEGROUP = " + options.NodeGroup
	}
	if options.MaxRows != 0 {
		text += fmt.Sprintf(" MAX_ROWS = %d", options.MaxRows)
	}
	if options.MinRows != 0 {
		text += fmt.Sprintf(" MIN_ROWS = %d", options.MinRows)
	}
	if options.Comment != "" {
		text += " COMMENT = '" + stringEscaper.Replace(options.Comment) + "'"
	}
	return text + " ENGINE = InnoDB"
}

// PartitionMethod is a scheme's method as information_schema gives it.
func PartitionMethod(scheme *catalog.Scheme) string {
	switch {
	case scheme.Linear:
		return "LINEAR " + string(scheme.Method)
	case scheme.HasValues() && scheme.Function == "":
		return string(scheme.Method) + " COLUMNS"
	}
	return string(scheme.Method)
}

// PartitionExpression is a scheme's function or columns, as information_schema gives them.
func PartitionExpression(scheme *catalog.Scheme) string {
	if scheme.Function != "" {
		return scheme.Function
	}
	return Style{}.partitionColumns(scheme)
}

// PartitionValues is what stands in the parentheses of VALUES LESS THAN or VALUES IN.
func PartitionValues(scheme *catalog.Scheme, partition *catalog.Partition) string {
	var tuples []string
	for _, tuple := range partition.Values {
		values := make([]string, len(tuple))
		for i, v := range tuple {
			values[i] = partitionValue(v)
		}
		switch text := strings.Join(values, ","); {
		case scheme.Method == catalog.ByList && len(tuple) > 1:
			tuples = append(tuples, "("+text+")")
		case scheme.Function != "" && tuple[0].Kind == catalog.PartitionNull:
			tuples = append([]string{text}, tuples...)
		default:
			tuples = append(tuples, text)
		}
	}
	return strings.Join(tuples, ",")
}

func partitionValue(v catalog.PartitionValue) string {
	switch v.Kind {
	case catalog.PartitionNull:
		return "NULL"
	case catalog.PartitionMaxValue:
		return "MAXVALUE"
	case catalog.PartitionInteger:
		return string(v.Text)
	case catalog.PartitionBytes:
		if len(v.Text) > 0 {
			return fmt.Sprintf("_binary 0x%X", v.Text)
		}
	}
	return parse.QuoteString(string(v.Text))
}

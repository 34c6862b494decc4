package show

import (
	"cmp"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/infoschema"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/format"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

func (s *statement) listTables() error {
	db, err := s.findDatabase(s.DBName)
	if err != nil {
		return err
	}
	s.OnlyTable = s.soleMatch()
	if s.Tp == ast.ShowTableStatus {
		return s.tableStatuses(db)
	}
	s.begin("Tables:exact!" + infoschema.Choose(s.Full, ", Table_type:"+infoschema.TableTypes, ""))
	s.nameFirstColumn("Tables_in_" + db.Name)
	if db.Name == infoschema.MySQLSchema && s.DBName == "" && s.Pattern == nil && !s.Full {
		// mysqldump --all-databases dumps what this lists. Loading that could not
		// succeed here, and would replace the grant tables of a real MySQL.
		return nil
	}
	for _, t := range s.TablesOf(db.Name) {
		s.Add([]any{t.Name, infoschema.TableType(t)}[:len(s.Listing.Table.Columns)]...)
	}
	return nil
}

func (s *statement) tableStatuses(db *catalog.Database) error {
	s.begin(`Name:exact!, Engine:64, Version:int32, Row_format:` + infoschema.RowFormats + `, Rows:uint,
		Avg_row_length:uint, Data_length:uint, Max_data_length:uint, Index_length:uint, Data_free:uint,
		Auto_increment:uint, Create_time:timestamp!, Update_time:datetime, Check_time:datetime, Collation, Checksum:int,
		Create_options, Comment:2048`)
	for _, t := range s.TablesOf(db.Name) {
		if !s.mayMatch(t.Name) {
			continue
		}
		status, err := s.TableStatus(t)
		if err != nil {
			return err
		}
		s.Add(append([]any{t.Name}, status...)...)
	}
	return nil
}

// soleMatch returns the only name that the LIKE pattern can match, if it has no
// wildcard. Dump tools ask about each of thousands of tables in that way.
func (s *statement) soleMatch() string {
	if s.Pattern == nil {
		return ""
	}
	pattern, literal := s.Pattern.Pattern.(*parse.Literal)
	if !literal || s.Pattern.Escape != '\\' || strings.ContainsAny(withoutEscaped.Replace(pattern.GetString()), `%_\`) {
		return ""
	}
	return strings.ReplaceAll(pattern.GetString(), `\`, "")
}

var withoutEscaped = strings.NewReplacer(`\_`, "", `\%`, "")

func (s *statement) mayMatch(name string) bool {
	if s.Pattern == nil {
		return true
	}
	pattern, literal := s.Pattern.Pattern.(*parse.Literal)
	return !literal || infoschema.CollationSystemBin.Like(name, pattern.GetString(), rune(s.Pattern.Escape))
}

func (s *statement) describeTable() error {
	database, err := s.Stmt.Tables.DatabaseOr(cmp.Or(s.DBName, s.Table.Schema.O))
	if err != nil {
		return err
	}
	t, err := s.Stmt.Tables.FindTable(database, s.Table.Name.O)
	switch {
	case err != nil:
		return err
	case s.Tp == ast.ShowColumns && s.Extended:
		return s.columns(withHiddenColumns(t))
	case s.Tp == ast.ShowIndex && s.Extended:
		return s.indexes(withHiddenParts(t))
	case s.Tp == ast.ShowColumns:
		return s.columns(t)
	case s.Tp == ast.ShowIndex:
		return s.indexes(t)
	case t.View != nil:
		s.begin("View:64!, Create View:1024!, character_set_client:32!, collation_connection:32!")
		s.Add(t.Name, s.style().CreateView(t), t.View.Collation.Charset(), t.View.Collation.Name())
		if _, err := s.DescribeView(t); err != nil {
			s.Stmt.Warn(s.Stmt.ClientError(err))
		} else if err := s.Stmt.Access.CheckDefiner(t.View); err != nil {
			s.Stmt.Note(sqlerr.From(err))
		}
		return s.RequireDefinitionOf(t)
	case s.Tp == ast.ShowCreateView:
		return sqlerr.WrongObject.New(database, t.Name, "VIEW")
	}
	next, err := s.NextID(t)
	s.begin("Table:64!, Create Table:1024!")
	s.Add(t.Name, s.style().CreateTable(t, next))
	return err
}

func (s *statement) columns(t *catalog.Table) error {
	columns, err := s.ColumnsOf(t)
	if err != nil {
		return err
	}
	s.begin(infoschema.Choose(s.Full,
		"Field:64, Type:text!, Collation:64, Null:3!, Key:"+infoschema.ColumnKeys+", Default:text, Extra, "+
			"Privileges:154, Comment:text!",
		"Field:64, Type:text!, Null:3!, Key:"+infoschema.ColumnKeys+", Default:text, Extra"))
	for i, c := range columns {
		privileges := s.ColumnPrivileges(t, c)
		if privileges == "" || s.Column != nil && !value.CollationSystem.Like(c.Name, s.Column.Name.O, '\\') {
			continue
		}
		nullable := infoschema.YesNo(!c.Type.NotNull)
		key := format.ColumnKey(t, i)
		byDefault := format.DefaultText(c, s.Stmt.Vars.Zone)
		if s.Full {
			_, collation := infoschema.CharsetOf(c.Type)
			s.Add(c.Name, c.Type.SQL(), collation, nullable, key, byDefault, format.Extra(c), privileges, c.Comment)
		} else {
			s.Add(c.Name, c.Type.SQL(), nullable, key, byDefault, format.Extra(c))
		}
	}
	return nil
}

func (s *statement) indexes(t *catalog.Table) error {
	s.begin(`Table:exact!, Non_unique:int32!, Key_name:64, Seq_in_index:uint32!, Column_name:64, Collation:1,
		Cardinality:int, Sub_part:int, Packed:null, Null:3!, Index_type:exact!, Comment:8!, Index_comment:2048!,
		Visible:3!, Expression:text`)
	s.EachIndexPart(t, func(index *catalog.Index, cells []any) {
		s.Add(append([]any{t.Name, infoschema.NonUnique(index)}, cells...)...)
	})
	return nil
}

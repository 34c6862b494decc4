package draft

import (
	"cmp"
	"slices"
	"strings"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/fulltext"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

var (
	errUnknownParser      = sqlerr.Define(1128, "HY000", "Function '%s' is not defined")
	errStopwordTable      = sqlerr.Define(1231, "42000", "Variable '%s' can't be set to the value of '%s'")
	errNotText            = sqlerr.Define(1283, "HY000", "Column '%s' cannot be part of FULLTEXT index")
	errTemporaryFullText  = sqlerr.Define(1796, "HY000", "Cannot create FULLTEXT index on temporary InnoDB table")
	errFullTextExpression = sqlerr.Define(3759, "HY000", "Fulltext functional index is not supported.")
)

// maxStopwords bounds a table of them, since an index keeps its own copy in its definition.
const maxStopwords = 10_000

// textOptions takes from the variables which words a new full-text index holds.
func textOptions(b *Builder, parser string) (*catalog.TextOptions, error) {
	setting := func(name string) int { return int(b.stmt.Vars.Named(name).Uint()) }
	options := &catalog.TextOptions{
		Shortest: setting("innodb_ft_min_token_size"), Longest: setting("innodb_ft_max_token_size"),
	}
	if strings.EqualFold(parser, "ngram") {
		options.Ngram = setting("ngram_token_size")
	} else if parser != "" {
		return nil, errUnknownParser.New(parser)
	}
	if !b.switchedOn("innodb_ft_enable_stopword") {
		return options, nil
	}
	words, err := b.stopwords()
	options.Stopwords = map[string]bool{}
	for _, word := range words {
		options.Stopwords[strings.ToLower(word)] = true
	}
	return options, err
}

func (b *Builder) stopwords() ([]string, error) {
	for _, variable := range []string{"innodb_ft_user_stopword_table", "innodb_ft_server_stopword_table"} {
		setting := b.stmt.Vars.Named(variable).Str()
		if setting == "" {
			continue
		}
		database, name, _ := strings.Cut(setting, "/")
		t := b.stmt.Tables.Schema().Table(database, name)
		if t == nil || t.View != nil || t.FindColumn("value") != 0 || t.Columns[0].Type.Code != value.TypeVarchar {
			return nil, errStopwordTable.New(variable, setting)
		}
		return readStopwords(b, t)
	}
	return fulltext.DefaultStopwords(), nil
}

func readStopwords(b *Builder, t *catalog.Table) (words []string, err error) {
	decoder, row := table.NewDecoder(t, t.Indexes[0], []int{0}), make([]value.Value, len(t.Columns))
	err = b.stmt.Transact(func(tx txn.Txn) error {
		rows, err := tx.Scan(catalog.IndexSpan(t.ID, t.Indexes[0].ID), false, txn.Read{})
		if err != nil {
			return err
		}
		defer rows.Close()
		for words = nil; err == nil && rows.Next(); words = append(words, row[0].Str()) {
			if len(words) == maxStopwords {
				return sqlerr.Unsupported("more than 10000 stop words")
			}
			err = decoder.Decode(rows.Key(), rows.Value(), b.stmt.Eval.Zone, row)
		}
		return cmp.Or(err, rows.Err())
	})
	return words, err
}

// checkTextPart requires that the columns of a full-text index be stored text, all of one collation.
func (d *Draft) checkTextPart(i *Index, c *Column) error {
	t := c.Type
	switch {
	case d.Engine != "" && d.Engine != catalog.EngineMyISAM:
		return catalog.ErrNoFullText.New()
	case c.Role == catalog.RoleIndexExpr:
		return errFullTextExpression.New()
	case t.Code == value.TypeJSON:
		return errIndexOnJSON.New(c.Name)
	case !isText(t), slices.Contains([]string{"ucs2", "utf16", "utf16le", "utf32"}, t.Collation.Charset()),
		len(i.Parts) > 0 && t.Collation != d.Columns[i.Parts[0].Column].Type.Collation:
		return errNotText.New(c.Name)
	case c.IsVirtual():
		return errNotForGenerated.New("Fulltext index on virtual generated column")
	case d.Temporary && d.Engine == "":
		return errTemporaryFullText.New()
	}
	return nil
}

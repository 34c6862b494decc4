package draft

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

var (
	errEngineLacksOption = sqlerr.Define(1031, "HY000", "Table storage engine for '%s' doesn't have this option")
	errUsingEngine       = sqlerr.Define(1266, "HY000", "Using storage engine %s for table '%s'")
	errUnknownEngine     = sqlerr.Define(1286, "42000", "Unknown storage engine '%s'")
	errCommentBytes      = sqlerr.Define(4088, "HY000", "Comment for '%s' contains an invalid character string.")
	errTwoCharsets       = sqlerr.Define(1302, "HY000",
		"Conflicting declarations: 'CHARACTER SET %s' and 'CHARACTER SET %s'")
)

// A commentLimit is the most characters that one kind of comment may have.
type commentLimit struct {
	length  int
	tooLong sqlerr.Kind
}

var (
	tableComment  = commentLimit{2048, sqlerr.Define(1628, "HY000", "Comment for table '%s' is too long (max = %d)")}
	columnComment = commentLimit{1024, sqlerr.Define(1629, "HY000", "Comment for field '%s' is too long (max = %d)")}
	indexComment  = commentLimit{1024, sqlerr.Define(1688, "HY000", "Comment for index '%s' is too long (max = %d)")}
)

func (b *Builder) fitComment(comment, owner string, limit commentLimit) (string, error) {
	if !utf8.ValidString(comment) || !b.stmt.Vars.Client.Holds(comment) {
		return "", errCommentBytes.New(owner)
	}
	comment = b.stmt.Vars.Client.Unicode(comment)
	if utf8.RuneCountInString(comment) <= limit.length {
		return comment, nil
	}
	return string([]rune(comment)[:limit.length]),
		b.failIfStrict(sqlerr.LevelWarning, limit.tooLong.New(owner, limit.length))
}

// A collationChoice is the CHARACTER SET and COLLATE of a definition. Either may be empty.
type collationChoice struct{ charset, collation string }

func (c *collationChoice) setCharset(charset string) error {
	charset = parse.CharsetName(charset)
	if c.charset != "" && c.charset != charset {
		return errTwoCharsets.New(c.charset, charset)
	}
	c.charset = charset
	return nil
}

// resolve returns the collation that was chosen, or else fallback.
func (c collationChoice) resolve(fallback value.Collation) (value.Collation, error) {
	return catalog.ResolveCollation(c.charset, c.collation, fallback)
}

// applyOptions sets a draft's table options.
func (b *Builder) applyOptions(d *Draft, options []*ast.TableOption) (err error) {
	var choice collationChoice
	for _, option := range options {
		switch option.Tp {
		case ast.TableOptionCharset:
			if option.Default {
				option = &ast.TableOption{StrValue: b.stmt.Tables.Schema().Database(d.Database).Collation.Charset()}
			}
			err = choice.setCharset(option.StrValue)
		case ast.TableOptionCollate:
			choice.collation = option.StrValue
		case ast.TableOptionAutoIncrement:
			d.AutoIncrement = max(option.UintValue, 1)
		case ast.TableOptionComment:
			d.Comment, err = b.fitComment(option.StrValue, d.Name, tableComment)
		case ast.TableOptionEngine:
			err = b.setEngine(d, option.StrValue)
		case ast.TableOptionEncryption:
			err = checkEncryption(option.StrValue)
		default:
			err = keepHint(b, d, option)
		}
		if err != nil {
			return err
		}
	}
	d.Collation, err = choice.resolve(d.Collation)
	return err
}

// engines gives [catalog.Table.Engine] for the engines whose tables can be kept as ours are.
var engines = map[string]string{
	"innodb": "", "innobase": "", "myisam": catalog.EngineMyISAM,
	"memory": "MEMORY", "heap": "MEMORY", "archive": "ARCHIVE", "csv": "CSV",
}

func (b *Builder) setEngine(d *Draft, name string) error {
	engine, known := engines[strings.ToLower(name)]
	switch {
	case known:
		d.Engine = engine
		return nil
	case slices.Contains([]string{"blackhole", "merge", "mrg_myisam", "federated"}, strings.ToLower(name)):
		return sqlerr.Unsupported("ENGINE=" + name)
	case b.stmt.Vars.Mode.Has(value.ModeNoEngineSubstitution):
		return errUnknownEngine.New(name)
	}
	b.stmt.Warn(errUnknownEngine.New(name))
	b.stmt.Warn(errUsingEngine.New(d.EngineName(), d.Name))
	return nil
}

// DatabaseCollation returns the collation that options choose, or 0.
func (b *Builder) DatabaseCollation(options []*ast.DatabaseOption) (value.Collation, error) {
	var choice collationChoice
	for _, option := range options {
		switch option.Tp {
		case ast.DatabaseOptionCharset:
			if err := choice.setCharset(option.Value); err != nil {
				return 0, err
			}
		case ast.DatabaseOptionCollate:
			choice.collation = option.Value
		case ast.DatabaseOptionEncryption:
			if err := checkEncryption(option.Value); err != nil {
				return 0, err
			}
		}
	}
	return choice.resolve(0)
}

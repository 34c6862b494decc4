package draft

import (
	"cmp"
	"fmt"
	"math"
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
	errMaxRowsRange = sqlerr.Define(4074, "HY000",
		"max_rows=%d is outside the valid range [0,4294967295]. 4294967295 will be used.")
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
			if !strings.EqualFold(option.StrValue, "N") {
				err = sqlerr.Unsupported("encryption")
			}
		case ast.TableOptionMaxRows:
			if option.UintValue > math.MaxUint32 {
				b.stmt.Warn(errMaxRowsRange.New(option.UintValue))
			}
			err = d.keepHint(&ast.TableOption{Tp: option.Tp, UintValue: min(option.UintValue, math.MaxUint32)})
		case ast.TableOptionRowFormat:
			if option.UintValue != ast.RowFormatFixed || !slices.ContainsFunc(options, namesOtherEngine) {
				err = d.keepHint(option)
			}
		default:
			err = d.keepHint(option)
		}
		if err != nil {
			return err
		}
	}
	d.Collation, err = choice.resolve(d.Collation)
	return err
}

func namesOtherEngine(option *ast.TableOption) bool {
	return option.Tp == ast.TableOptionEngine && !strings.EqualFold(option.StrValue, "InnoDB")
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

// A hint is a table option about storage, which we keep only to show it.
type hint struct {
	option ast.TableOptionType
	name   string
}

// hints are in the order in which MySQL shows them.
var hints = []hint{
	{ast.TableOptionMinRows, "MIN_ROWS"}, {ast.TableOptionMaxRows, "MAX_ROWS"},
	{ast.TableOptionAvgRowLength, "AVG_ROW_LENGTH"},
	{ast.TableOptionPackKeys, "PACK_KEYS"}, {ast.TableOptionStatsPersistent, "STATS_PERSISTENT"},
	{ast.TableOptionStatsAutoRecalc, "STATS_AUTO_RECALC"}, {ast.TableOptionStatsSamplePages, "STATS_SAMPLE_PAGES"},
	{ast.TableOptionCheckSum, "CHECKSUM"}, {ast.TableOptionDelayKeyWrite, "DELAY_KEY_WRITE"},
	{ast.TableOptionRowFormat, "ROW_FORMAT"}, {ast.TableOptionKeyBlockSize, "KEY_BLOCK_SIZE"},
	{ast.TableOptionCompression, "COMPRESSION"},
}

// switchHints are shown even if they are 0, which differs from DEFAULT.
var switchHints = []ast.TableOptionType{
	ast.TableOptionPackKeys, ast.TableOptionStatsPersistent, ast.TableOptionStatsAutoRecalc,
}

// unshownHints are accepted too, but are not kept.
var unshownHints = []ast.TableOptionType{
	ast.TableOptionTablespace, ast.TableOptionStorageMedia,
	ast.TableOptionInsertMethod, ast.TableOptionPassword, ast.TableOptionConnection, ast.TableOptionAutoextendSize,
	ast.TableOptionSecondaryEngineNull, ast.TableOptionUnion,
}

var rowFormats = map[uint64]string{
	ast.RowFormatDynamic: "DYNAMIC", ast.RowFormatCompressed: "COMPRESSED",
	ast.RowFormatRedundant: "REDUNDANT", ast.RowFormatCompact: "COMPACT",
}

func (d *Draft) keepHint(option *ast.TableOption) error {
	rank := slices.IndexFunc(hints, func(h hint) bool { return h.option == option.Tp })
	var setting string
	switch {
	case slices.Contains(unshownHints, option.Tp):
		return nil
	case rank < 0:
		return unsupported(option)
	case option.Tp == ast.TableOptionRowFormat && option.UintValue == ast.RowFormatFixed:
		return errEngineLacksOption.New(d.Name)
	case option.Tp == ast.TableOptionRowFormat:
		setting = rowFormats[option.UintValue]
	case option.Tp == ast.TableOptionCompression:
		setting = parse.QuoteString(option.StrValue)
	case option.UintValue != 0, slices.Contains(switchHints, option.Tp) && !option.Default:
		setting = fmt.Sprint(option.UintValue)
	}
	rankOf := func(shown string) int {
		return slices.IndexFunc(hints, func(h hint) bool { return strings.HasPrefix(shown, h.name+"=") })
	}
	d.Options = slices.DeleteFunc(d.Options, func(shown string) bool { return rankOf(shown) == rank })
	if setting != "" {
		d.Options = append(d.Options, hints[rank].name+"="+setting)
		slices.SortFunc(d.Options, func(a, b string) int { return cmp.Compare(rankOf(a), rankOf(b)) })
	}
	return nil
}

// DatabaseCollation returns the collation that options choose, or 0.
func (b *Builder) DatabaseCollation(options []*ast.DatabaseOption) (value.Collation, error) {
	var choice collationChoice
	for _, option := range options {
		switch {
		case option.Tp == ast.DatabaseOptionCharset:
			if err := choice.setCharset(option.Value); err != nil {
				return 0, err
			}
		case option.Tp == ast.DatabaseOptionCollate:
			choice.collation = option.Value
		case option.Tp != ast.DatabaseOptionEncryption:
			return 0, sqlerr.Unsupported("this database option")
		case !strings.EqualFold(option.Value, "N"):
			return 0, sqlerr.Unsupported("encryption")
		}
	}
	return choice.resolve(0)
}

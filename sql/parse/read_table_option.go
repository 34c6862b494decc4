package parse

import (
	"math"
	"strconv"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/sysvar"
)

// A tableOptionRule reads the value of one kind of table option.
type tableOptionRule struct {
	kind ast.TableOptionType
	read func(*reader, *ast.TableOption)
}

// tableOptions has, by its first word, each option that is a word, an optional "=" and a value.
var tableOptions = map[string]tableOptionRule{
	"ENGINE":             {ast.TableOptionEngine, textOption((*reader).nameOrString)},
	"SECONDARY_ENGINE":   {ast.TableOptionSecondaryEngine, (*reader).secondaryEngineOption},
	"TABLESPACE":         {ast.TableOptionTablespace, textOption((*reader).name)},
	"COLLATE":            {ast.TableOptionCollate, textOption((*reader).collationName)},
	"COMMENT":            {ast.TableOptionComment, textOption((*reader).string)},
	"COMPRESSION":        {ast.TableOptionCompression, textOption((*reader).string)},
	"CONNECTION":         {ast.TableOptionConnection, textOption((*reader).string)},
	"ENCRYPTION":         {ast.TableOptionEncryption, textOption((*reader).string)},
	"PASSWORD":           {ast.TableOptionPassword, textOption((*reader).string)},
	"AUTO_INCREMENT":     {ast.TableOptionAutoIncrement, numberOption(math.MaxUint64)},
	"MAX_ROWS":           {ast.TableOptionMaxRows, numberOption(math.MaxUint64)},
	"MIN_ROWS":           {ast.TableOptionMinRows, numberOption(math.MaxUint64)},
	"AVG_ROW_LENGTH":     {ast.TableOptionAvgRowLength, numberOption(math.MaxUint32)},
	"KEY_BLOCK_SIZE":     {ast.TableOptionKeyBlockSize, numberOption(math.MaxUint16)},
	"CHECKSUM":           {ast.TableOptionCheckSum, (*reader).switchOption},
	"TABLE_CHECKSUM":     {ast.TableOptionCheckSum, (*reader).switchOption},
	"DELAY_KEY_WRITE":    {ast.TableOptionDelayKeyWrite, (*reader).switchOption},
	"PACK_KEYS":          {ast.TableOptionPackKeys, numberOrDefaultOption(0, 1)},
	"STATS_AUTO_RECALC":  {ast.TableOptionStatsAutoRecalc, numberOrDefaultOption(0, 1)},
	"STATS_PERSISTENT":   {ast.TableOptionStatsPersistent, numberOrDefaultOption(0, 1)},
	"STATS_SAMPLE_PAGES": {ast.TableOptionStatsSamplePages, numberOrDefaultOption(1, math.MaxUint16)},
	"AUTOEXTEND_SIZE":    {ast.TableOptionAutoextendSize, (*reader).sizeOption},
	"ROW_FORMAT":         {ast.TableOptionRowFormat, (*reader).rowFormatOption},
	"INSERT_METHOD":      {ast.TableOptionInsertMethod, (*reader).insertMethodOption},
	"UNION":              {ast.TableOptionUnion, (*reader).unionOption},
}

func (r *reader) startsTableOption() bool {
	_, plain := tableOptions[r.next()]
	return plain || r.is("DEFAULT", "CHARSET", "CHARACTER", "CHAR", "DATA", "INDEX", "STORAGE",
		"ENGINE_ATTRIBUTE", "SECONDARY_ENGINE_ATTRIBUTE")
}

// tableOption reads an option, and appends it unless it says nothing.
func (r *reader) tableOption(options []*ast.TableOption) []*ast.TableOption {
	if r.accept("DEFAULT") {
		r.require(r.is("COLLATE", "CHARSET", "CHARACTER", "CHAR"))
	}
	var rule tableOptionRule
	switch {
	case r.accept("SECONDARY_ENGINE_ATTRIBUTE"):
		return append(options, &ast.TableOption{Tp: ast.TableOptionSecondaryEngineAttribute, StrValue: r.attribute()})
	case r.acceptEngineAttribute():
		return options
	case r.accept("STORAGE"):
		medium := r.expectAny("DISK", "MEMORY")
		return append(options, &ast.TableOption{Tp: ast.TableOptionStorageMedia, StrValue: medium})
	case r.acceptCharsetKeyword():
		rule = tableOptionRule{ast.TableOptionCharset, textOption((*reader).charsetName)}
	case r.accept("DATA", "DIRECTORY"):
		rule = tableOptionRule{ast.TableOptionDataDirectory, textOption((*reader).string)}
	case r.accept("INDEX", "DIRECTORY"):
		rule = tableOptionRule{ast.TableOptionIndexDirectory, textOption((*reader).string)}
	default:
		rule = choose(r, tableOptions)
	}
	option := &ast.TableOption{Tp: rule.kind}
	r.optionalEquals()
	rule.read(r, option)
	return append(options, option)
}

func textOption(read func(*reader) string) func(*reader, *ast.TableOption) {
	return func(r *reader, o *ast.TableOption) { o.StrValue = read(r) }
}

func (r *reader) secondaryEngineOption(o *ast.TableOption) {
	if r.accept("NULL") {
		o.Tp = ast.TableOptionSecondaryEngineNull
	} else {
		o.StrValue = r.nameOrString()
	}
}

// looseNumber reads a number of any kind as MySQL's options do: they take its first digits.
func (r *reader) looseNumber(mayBeHex bool) uint64 {
	text := strings.ToLower(r.text(r.at))
	if mayBeHex && r.isKind(tokenBits) && (text[0] == 'x' || text[1] == 'x') {
		r.advance()
		n, _ := strconv.ParseUint(strings.TrimSuffix(text[2:], "'"), 16, 64)
		return n
	}
	r.require(r.isNumber())
	return r.wholePart()
}

// boundedNumber is looseNumber for an option whose range is part of the grammar.
func (r *reader) boundedNumber(least, most uint64, mayBeHex bool) uint64 {
	at := r.at
	n := r.looseNumber(mayBeHex)
	if n < least || n > most {
		r.fail(r.syntaxError(at))
	}
	return n
}

func numberOption(most uint64) func(*reader, *ast.TableOption) {
	return func(r *reader, o *ast.TableOption) { o.UintValue = r.boundedNumber(0, most, false) }
}

func numberOrDefaultOption(least, most uint64) func(*reader, *ast.TableOption) {
	return func(r *reader, o *ast.TableOption) {
		o.Default = r.accept("DEFAULT")
		if !o.Default {
			o.UintValue = r.boundedNumber(least, most, true)
		}
	}
}

func (r *reader) switchOption(o *ast.TableOption) { o.UintValue = min(r.looseNumber(true), 1) }

// sizeOption reads a number of bytes, or one with a unit such as 4M.
func (r *reader) sizeOption(o *ast.TableOption) {
	if !r.isName() {
		o.UintValue = r.looseNumber(true)
		return
	}
	var valid bool
	if o.UintValue, valid = sysvar.ParseSize(r.name()); !valid {
		r.failLater(errSizeParameter.New())
	}
}

var rowFormats = map[string]uint64{
	"DEFAULT": ast.RowFormatDefault, "FIXED": ast.RowFormatFixed, "DYNAMIC": ast.RowFormatDynamic,
	"COMPRESSED": ast.RowFormatCompressed, "REDUNDANT": ast.RowFormatRedundant, "COMPACT": ast.RowFormatCompact,
}

func (r *reader) rowFormatOption(o *ast.TableOption) { o.UintValue = choose(r, rowFormats) }

func (r *reader) insertMethodOption(o *ast.TableOption) {
	o.StrValue = r.expectAny("NO", "FIRST", "LAST")
}

func (r *reader) unionOption(o *ast.TableOption) {
	r.parenthesizedList(func() { o.TableNames = append(o.TableNames, r.tableName()) }, true)
}

package draft

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
)

// These options tell MySQL how to store a table. They change nothing here, but are checked and shown as there.

var (
	errCompression   = sqlerr.Define(1112, "42000", "InnoDB: Unsupported compression algorithm '%s'")
	errIllegalOption = sqlerr.Define(1478, "HY000",
		"Table storage engine 'InnoDB' does not support the create option '%s'")
	errInnoDBOption    = sqlerr.Define(1478, "HY000", "InnoDB: %s")
	errOptionIgnored   = sqlerr.Define(1618, "HY000", "<%s> option ignored")
	errUnknownLocation = sqlerr.Define(3121, "HY000", "The DATA DIRECTORY location must be in a known directory.")
	errEncryption      = sqlerr.Define(3184, "HY000", "Invalid encryption option.")
	errTemporaryFormat = sqlerr.Define(3500, "HY000",
		"CREATE TEMPORARY TABLE is not allowed with ROW_FORMAT=COMPRESSED or KEY_BLOCK_SIZE.")
	errNoTablespace  = sqlerr.Define(3510, "HY000", "Tablespace %s doesn't exist.")
	errReservedSpace = sqlerr.Define(3723, "HY000", "The table '%s' may not be created in the reserved tablespace '%s'.")
	errSecondary     = sqlerr.Define(3889, "HY000",
		"Secondary engine operation failed. Table already has a secondary engine defined.")
	errExtentMultiple = sqlerr.Define(4023, "HY000", "AUTOEXTEND_SIZE should be a multiple of 4M")
	errExtentRange    = sqlerr.Define(4025, "HY000", "AUTOEXTEND_SIZE value should be between 4M and 4096M")
	errRowsRange      = sqlerr.Define(4074, "HY000",
		"%s=%d is outside the valid range [0,4294967295]. 4294967295 will be used.")
)

// A hint is a table option that we keep only to show it.
type hint struct {
	option ast.TableOptionType
	name   string
}

// hints are in the order in which MySQL shows them.
var hints = []hint{
	{ast.TableOptionTablespace, "TABLESPACE"}, {ast.TableOptionStorageMedia, "STORAGE"},
	{ast.TableOptionAutoextendSize, "AUTOEXTEND_SIZE"},
	{ast.TableOptionMinRows, "MIN_ROWS"}, {ast.TableOptionMaxRows, "MAX_ROWS"},
	{ast.TableOptionAvgRowLength, "AVG_ROW_LENGTH"},
	{ast.TableOptionPackKeys, "PACK_KEYS"}, {ast.TableOptionStatsPersistent, "STATS_PERSISTENT"},
	{ast.TableOptionStatsAutoRecalc, "STATS_AUTO_RECALC"}, {ast.TableOptionStatsSamplePages, "STATS_SAMPLE_PAGES"},
	{ast.TableOptionCheckSum, "CHECKSUM"}, {ast.TableOptionDelayKeyWrite, "DELAY_KEY_WRITE"},
	{ast.TableOptionRowFormat, "ROW_FORMAT"}, {ast.TableOptionKeyBlockSize, "KEY_BLOCK_SIZE"},
	{ast.TableOptionCompression, "COMPRESSION"}, {ast.TableOptionConnection, "CONNECTION"},
	{ast.TableOptionSecondaryEngine, "SECONDARY_ENGINE"},
	{ast.TableOptionSecondaryEngineAttribute, "SECONDARY_ENGINE_ATTRIBUTE"},
}

var rowFormats = map[uint64]string{
	ast.RowFormatDynamic: "DYNAMIC", ast.RowFormatCompressed: "COMPRESSED", ast.RowFormatFixed: "FIXED",
	ast.RowFormatRedundant: "REDUNDANT", ast.RowFormatCompact: "COMPACT",
}

// keepHint applies an option about storage. As in MySQL, some leave no trace.
func keepHint(b *Builder, d *Draft, option *ast.TableOption) error {
	kind, setting := option.Tp, ""
	switch kind {
	case ast.TableOptionInsertMethod, ast.TableOptionPassword, ast.TableOptionUnion, ast.TableOptionDataDirectory,
		ast.TableOptionIndexDirectory:
		return nil
	case ast.TableOptionRowFormat:
		setting = rowFormats[option.UintValue]
	case ast.TableOptionTablespace:
		setting = parse.QuoteName(option.StrValue)
	case ast.TableOptionStorageMedia:
		setting = option.StrValue
	case ast.TableOptionSecondaryEngineNull:
		kind = ast.TableOptionSecondaryEngine
	case ast.TableOptionCompression, ast.TableOptionConnection, ast.TableOptionSecondaryEngine,
		ast.TableOptionSecondaryEngineAttribute:
		if option.StrValue != "" {
			setting = parse.QuoteString(option.StrValue)
		}
	case ast.TableOptionPackKeys, ast.TableOptionStatsPersistent, ast.TableOptionStatsAutoRecalc:
		if !option.Default { // which differs from 0
			setting = fmt.Sprint(option.UintValue)
		}
	default:
		setting = numberOfHint(b, option)
	}
	rank := slices.IndexFunc(hints, func(h hint) bool { return h.option == kind })
	if rank < 0 {
		return unsupported(option)
	}
	d.setHint(hints[rank].name, setting)
	return nil
}

// numberOfHint is empty for 0.
func numberOfHint(b *Builder, option *ast.TableOption) string {
	n := option.UintValue
	bounded := map[ast.TableOptionType]string{ast.TableOptionMinRows: "min_rows", ast.TableOptionMaxRows: "max_rows"}
	name := bounded[option.Tp]
	if name != "" && n > math.MaxUint32 {
		b.stmt.Warn(errRowsRange.New(name, n))
		n = math.MaxUint32
	}
	if n == 0 {
		return ""
	}
	return fmt.Sprint(n)
}

// setHint replaces an option, or removes it if setting is empty.
func (d *Draft) setHint(name, setting string) {
	rankOf := func(shown string) int {
		return slices.IndexFunc(hints, func(h hint) bool { return strings.HasPrefix(shown, h.name+"=") })
	}
	d.Options = slices.DeleteFunc(d.Options, func(shown string) bool { return strings.HasPrefix(shown, name+"=") })
	if setting != "" {
		d.Options = append(d.Options, name+"="+setting)
		slices.SortFunc(d.Options, func(a, b string) int { return cmp.Compare(rankOf(a), rankOf(b)) })
	}
}

func checkEncryption(setting string) error {
	switch strings.ToUpper(setting) {
	case "N":
		return nil
	case "Y":
		return sqlerr.Unsupported("encryption")
	}
	return errEncryption.New()
}

// checkStorageOptions judges a statement's options once all have been applied, since they depend on each other.
func checkStorageOptions(b *Builder, d *Draft, options []*ast.TableOption) error {
	namesFormat := false
	for _, option := range options {
		if err := checkStorageOption(b, d, option); err != nil {
			return err
		}
		namesFormat = namesFormat || option.Tp == ast.TableOptionRowFormat || option.Tp == ast.TableOptionKeyBlockSize ||
			option.Tp == ast.TableOptionCompression
	}
	switch {
	case d.Engine != "":
	case namesFormat:
		return checkRowFormat(b, d)
	case d.Option("ROW_FORMAT") == "FIXED": // from another engine
		d.setHint("ROW_FORMAT", "")
	}
	return nil
}

func checkStorageOption(b *Builder, d *Draft, option *ast.TableOption) error {
	const extent, mostExtent = 4 << 20, 4 << 30
	switch kind, size := option.Tp, option.UintValue; {
	case kind == ast.TableOptionDataDirectory, kind == ast.TableOptionIndexDirectory:
		return checkDirectory(b, d, option)
	case kind == ast.TableOptionSecondaryEngine && d.Engine != "":
		return errEngineLacks.New("SECONDARY_ENGINE")
	case kind == ast.TableOptionSecondaryEngine && d.Old != nil && d.Old.Option("SECONDARY_ENGINE") != "":
		return errSecondary.New()
	case d.Engine != "":
		d.setHint("AUTOEXTEND_SIZE", "")
	case kind == ast.TableOptionTablespace:
		return d.checkTablespace(option.StrValue)
	case kind == ast.TableOptionAutoextendSize && size != 0 && (size < extent || size > mostExtent):
		return errExtentRange.New()
	case kind == ast.TableOptionAutoextendSize && size%extent != 0:
		return errExtentMultiple.New()
	}
	return nil
}

// checkDirectory answers as a MySQL does that knows no directories but its own.
func checkDirectory(b *Builder, d *Draft, option *ast.TableOption) error {
	name := "INDEX DIRECTORY"
	if option.Tp == ast.TableOptionDataDirectory {
		name = "DATA DIRECTORY"
	}
	switch {
	case d.Old == nil && !path.IsAbs(option.StrValue):
		return sqlerr.IncorrectConstant.New("path", option.StrValue)
	case d.Old != nil || d.Engine != "":
		b.stmt.Warn(errOptionIgnored.New(name))
		return nil
	case option.Tp == ast.TableOptionDataDirectory:
		return errUnknownLocation.New()
	}
	return errEngineLacksOption.New(d.Name)
}

// checkTablespace knows only InnoDB's own, since no other can be created.
func (d *Draft) checkTablespace(name string) error {
	switch {
	case name == "mysql":
		return errReservedSpace.New(d.Name, name)
	case name == "innodb_temporary" && !d.Temporary:
		return errInnoDBOption.New("Tablespace `innodb_temporary` can only contain TEMPORARY tables.")
	case name == "innodb_system" && d.Temporary:
		return errInnoDBOption.New("Tablespace `innodb_system` cannot contain TEMPORARY tables.")
	case name != "innodb_system" && name != "innodb_temporary" && name != "innodb_file_per_table":
		return errNoTablespace.New(name)
	}
	return nil
}

// checkRowFormat refuses what InnoDB would or, without innodb_strict_mode, warns of it.
func checkRowFormat(b *Builder, d *Draft) (err error) {
	refuse := func(option string, warning *sqlerr.Error) {
		switch {
		case !b.switchedOn("innodb_strict_mode"):
			b.stmt.Warn(warning)
		case d.Old != nil:
			err = cmp.Or(err, error(errIllegalOption.New(option)))
		default:
			err = errEngineLacksOption.New(d.Name)
		}
	}
	format, size, compression := d.Option("ROW_FORMAT"), d.Option("KEY_BLOCK_SIZE"), d.Option("COMPRESSION")
	compressed := format == "COMPRESSED" || size != ""
	if compressed && d.Temporary && b.switchedOn("innodb_strict_mode") {
		return errTemporaryFormat.New()
	}
	algorithm := strings.ToLower(strings.Trim(compression, "'"))
	if algorithm != "" && algorithm != "none" && (compressed || algorithm != "zlib" && algorithm != "lz4") {
		refuse("COMPRESSION", errCompression.New(algorithm))
	}
	isPageSize := slices.Contains([]string{"1", "2", "4", "8", "16"}, size)
	if size != "" && (!isPageSize || format != "" && format != "COMPRESSED") {
		refuse("KEY_BLOCK_SIZE", errInnoDBOption.New("ignoring KEY_BLOCK_SIZE="+size+"."))
		d.setHint("KEY_BLOCK_SIZE", "")
	}
	if format == "FIXED" {
		refuse("ROW_TYPE", errInnoDBOption.New("assuming ROW_FORMAT=DYNAMIC."))
		d.setHint("ROW_FORMAT", "DYNAMIC")
	}
	return err
}

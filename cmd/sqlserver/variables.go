package main

import (
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/percolite/percolite/sql/sysvar"
)

// variableHelp describes the global variables that --help lists. The others are flags too.
var variableHelp = map[string]string{
	"log_bin":                  "keep a binary log; --log-bin=NAME names its files (default: binlog)",
	"server_id":                "a number that no source or replica of this server has (default 1)",
	"max_connections":          "most connections at once (default 4096)",
	"require_secure_transport": "refuse TCP connections without TLS",
	"secure_file_priv":         "the only directory for LOAD DATA and SELECT ... INTO OUTFILE (default: none)",
	"slow_query_log":           "log the statements that take --long-query-time",
	"long_query_time":          "seconds from which a statement is slow (default 10)",
}

// notFlags are the variables whose options mean something else, or nothing.
var notFlags = []string{"version", "basedir", "plugin_dir"}

// normalizeFlag accepts the spellings that mysqld does.
func normalizeFlag(_ *pflag.FlagSet, name string) pflag.NormalizedName {
	name = strings.ReplaceAll(name, "_", "-")
	if name == "default-time-zone" {
		name = "time-zone"
	}
	return pflag.NormalizedName(name)
}

// addVariableFlags makes a flag of each global variable that has none of its own.
func addVariableFlags(flags *pflag.FlagSet, values map[string]string) {
	flags.SetNormalizeFunc(normalizeFlag)
	flags.Func("default-authentication-plugin", "plugin of new accounts (default caching_sha2_password)",
		func(plugin string) error { return flags.Set("authentication-policy", "*:"+plugin+",,") })
	for _, v := range sysvar.All() {
		if v.Scope&sysvar.GlobalScope == 0 || flags.Lookup(v.Name) != nil || slices.Contains(notFlags, v.Name) {
			continue
		}
		flags.Func(v.Name, variableHelp[v.Name], func(text string) error {
			var size byteSize
			if v.Type().IsNumber() && size.Set(text) == nil {
				text = strconv.FormatInt(int64(size), 10)
			}
			if earlier := values[v.Name]; earlier != "" && strings.HasPrefix(v.Name, "replicate_") {
				text = earlier + "," + text
			}
			values[v.Name] = text
			if v.Name == "secure_file_priv" && strings.EqualFold(text, "NULL") {
				delete(values, v.Name)
			}
			_, err := v.Parse(text)
			return err
		})
		flag := flags.Lookup(v.Name)
		flag.Hidden = variableHelp[v.Name] == ""
		if v.IsSwitch() {
			flag.NoOptDefVal = "ON"
		}
	}
}

package main

import (
	"fmt"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/pflag"
)

const defaultsFileFlag = "defaults-file"

// applyDefaultsFile sets, from an option file, the flags that the command line left alone. The last setting wins.
func applyDefaultsFile(path string, flags *pflag.FlagSet, log *slog.Logger) error {
	contents, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	options, err := parseOptionFile(string(contents))
	if err != nil {
		return err
	}
	given := map[*pflag.Flag]bool{}
	flags.Visit(func(flag *pflag.Flag) { given[flag] = true })
	var unknown []string
	for _, option := range options {
		name, loose := strings.CutPrefix(strings.ReplaceAll(option.name, "_", "-"), "loose-")
		flag, text := findOption(flags, name, option)
		switch {
		case flag == nil && loose:
			log.Warn("ignoring an unknown option", "file", path, "option", option.name)
		case flag == nil:
			unknown = append(unknown, option.name)
		case !option.hasValue && flag.NoOptDefVal == "":
			return fmt.Errorf("option %s needs a value", option.name)
		case !given[flag]:
			if err := flags.Set(flag.Name, text); err != nil {
				return err
			}
		}
	}
	if len(unknown) > 0 {
		return fmt.Errorf("unknown options: %s", strings.Join(unknown, ", "))
	}
	return nil
}

// findOption returns an option's flag and value. It knows the prefixes by which mysqld turns a switch off or on.
func findOption(flags *pflag.FlagSet, name string, o option) (*pflag.Flag, string) {
	if name == defaultsFileFlag || name == "help" || name == "version" {
		return nil, ""
	}
	if flag := flags.Lookup(name); flag != nil {
		if !o.hasValue {
			return flag, flag.NoOptDefVal
		}
		return flag, o.value
	}
	prefix, rest, _ := strings.Cut(name, "-")
	setting := map[string]string{"skip": "OFF", "disable": "OFF", "enable": "ON"}[prefix]
	if flag := flags.Lookup(rest); setting != "" && !o.hasValue && flag != nil && flag.NoOptDefVal == "ON" {
		return flag, setting
	}
	return nil, ""
}

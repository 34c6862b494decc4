package main

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/pflag"
	"gopkg.in/ini.v1"
)

const defaultsFileFlag = "defaults-file"

// applyDefaultsFile sets, from the [mysqld] section of an option file, the flags that the command line left alone.
func applyDefaultsFile(path string, flags *pflag.FlagSet, log *slog.Logger) error {
	options, err := readServerOptions(path)
	if err != nil {
		return err
	}
	given := map[*pflag.Flag]bool{}
	flags.Visit(func(flag *pflag.Flag) { given[flag] = true })
	var unknown []string
	for _, option := range options {
		name, loose := strings.CutPrefix(strings.ReplaceAll(option.Name(), "_", "-"), "loose-")
		flag, text := findOption(flags, name, option.Value())
		switch {
		case flag == nil && loose:
			log.Warn("ignoring an unknown option", "file", path, "option", option.Name())
		case flag == nil:
			unknown = append(unknown, option.Name())
		case text == bareOption && flag.NoOptDefVal == "":
			return fmt.Errorf("option %s needs a value", option.Name())
		case !given[flag]:
			if err := flags.Set(flag.Name, text); err != nil {
				return err
			}
		}
	}
	if len(unknown) > 0 {
		return fmt.Errorf("unknown options in [mysqld]: %s", strings.Join(unknown, ", "))
	}
	return nil
}

// bareOption is the value that the INI library gives to an option without one.
const bareOption = "true"

func readServerOptions(path string) ([]*ini.Key, error) {
	contents, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	file, err := ini.LoadSources(ini.LoadOptions{
		AllowBooleanKeys: true, InsensitiveSections: true, KeyValueDelimiters: "=",
		IgnoreContinuation: true, SpaceBeforeInlineComment: true, UnescapeValueDoubleQuotes: true,
	}, bytes.ReplaceAll(contents, []byte("\r"), []byte("\n")))
	if err != nil {
		return nil, err
	}
	for _, section := range file.Sections() {
		for _, name := range section.KeyStrings() {
			if strings.HasPrefix(name, "!") {
				return nil, fmt.Errorf("%q is not supported: put the options in one file", name)
			}
		}
	}
	section, err := file.GetSection("mysqld")
	if err != nil {
		return nil, errors.New("it has no [mysqld] section, or is not UTF-8")
	}
	if stray := file.Section(ini.DefaultSection).KeyStrings(); len(stray) > 0 {
		return nil, fmt.Errorf("option %s comes before any section", stray[0])
	}
	return section.Keys(), nil
}

// findOption also knows the prefixes by which mysqld turns a switch off or on.
func findOption(flags *pflag.FlagSet, name, text string) (*pflag.Flag, string) {
	if name == defaultsFileFlag || name == "help" || name == "version" {
		return nil, ""
	}
	if flag := flags.Lookup(name); flag != nil {
		return flag, text
	}
	prefix, rest, _ := strings.Cut(name, "-")
	setting := map[string]string{"skip": "OFF", "disable": "OFF", "enable": "ON"}[prefix]
	if flag := flags.Lookup(rest); setting != "" && text == bareOption && flag != nil && flag.NoOptDefVal == "ON" {
		return flag, setting
	}
	return nil, ""
}

package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// serverGroups are the groups of an option file that mysqld 8.4 reads.
var serverGroups = []string{"mysqld", "server", "mysqld-8.4"}

// The directives of an option file stand among its options, with a path as their value.
const includeFile, includeFolder = "!include", "!includedir"

var errNoServerGroup = errors.New("it has no [mysqld] group, or is not UTF-8")

// An option is one line of an option file.
type option struct {
	name, value string
	hasValue    bool
}

// parseOptionFile returns the options of the server's groups, in the order of the file.
func parseOptionFile(contents string) ([]option, error) {
	var options []option
	var inGroup, inOurs, foundOurs bool
	isBreak := func(r rune) bool { return r == '\n' || r == '\r' }
	for line := range strings.FieldsFuncSeq(strings.TrimPrefix(contents, "\ufeff"), isBreak) {
		line = strings.TrimSpace(cutComment(line))
		switch {
		case line == "":
		case line[0] == '!':
			directive := strings.Fields(line)[0]
			path := strings.TrimSpace(line[len(directive):])
			if directive != includeFile && directive != includeFolder || path == "" {
				return nil, fmt.Errorf("%q is neither !include FILE nor !includedir DIR", line)
			}
			options, foundOurs = append(options, option{directive, path, true}), true
		case line[0] == '[':
			group, _, closed := strings.Cut(line[1:], "]")
			if !closed {
				return nil, fmt.Errorf("%q lacks its closing bracket", line)
			}
			inGroup = true
			inOurs = slices.Contains(serverGroups, strings.ToLower(strings.TrimSpace(group)))
			foundOurs = foundOurs || inOurs
		case !inGroup && !strings.Contains(line, "\x00"): // a zero byte is a sign of UTF-16
			return nil, fmt.Errorf("option %s comes before any group", parseOption(line).name)
		case inOurs:
			options = append(options, parseOption(line))
		}
	}
	if !foundOurs {
		return nil, errNoServerGroup
	}
	return options, nil
}

// cutComment removes what follows a # outside quotes, or a semicolon that begins a word there.
func cutComment(line string) string {
	var quote byte
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case quote != 0 && c == '\\':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '\'' || c == '"':
			quote = c
		case c == '#', c == ';' && (i == 0 || line[i-1] == ' ' || line[i-1] == '\t'):
			return line[:i]
		}
	}
	return line
}

var optionEscapes = strings.NewReplacer(
	`\n`, "\n", `\t`, "\t", `\r`, "\r", `\b`, "\b", `\s`, " ", `\"`, `"`, `\'`, `'`, `\\`, `\`)

func parseOption(line string) option {
	name, value, hasValue := strings.Cut(line, "=")
	value = strings.TrimSpace(value)
	if last := len(value) - 1; last > 0 && value[0] == value[last] && (value[0] == '\'' || value[0] == '"') {
		value = value[1:last]
	}
	return option{strings.TrimSpace(name), optionEscapes.Replace(value), hasValue}
}

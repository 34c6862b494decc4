package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// mysqld may begin a container's command, which follows the options of the image's entry point.
const mysqld = "mysqld"

// shortOptions are mysqld's, but for -h, which asks for help here.
var shortOptions = map[byte]string{'P': "port", 'u': "user", 'b': "basedir", 't': "tmpdir", 'C': "character-set-server"}

// translateArguments rewrites a command line in mysqld's syntax as flags, and leaves out the options that it ignores.
func (r *optionResolver) translateArguments(args []string) (translated []string, err error) {
	for len(args) > 0 {
		arg := args[0]
		args = args[1:]
		if arg == mysqld {
			continue
		}
		o, isOption := argumentAsOption(arg)
		if !isOption || slices.Contains([]string{"", "help", "version"}, o.name) {
			translated = append(translated, arg)
			continue
		}
		if !o.hasValue && len(args) > 0 && r.takesNext(o, args[0]) {
			o.value, o.hasValue, args = args[0], true, args[1:]
		}
		flag, text, err := r.resolve(o)
		switch {
		case err != nil:
			return nil, err
		case flag != nil:
			translated = append(translated, "--"+flag.Name+"="+text)
		}
	}
	if len(r.unknown) > 0 {
		return nil, fmt.Errorf("unknown flag: --%s", strings.Join(r.unknown, ", --"))
	}
	return translated, nil
}

func argumentAsOption(arg string) (option, bool) {
	if long, isLong := strings.CutPrefix(arg, "--"); isLong {
		name, value, hasValue := strings.Cut(long, "=")
		return option{name, value, hasValue}, true
	}
	if len(arg) >= 2 && arg[0] == '-' && shortOptions[arg[1]] != "" {
		return option{shortOptions[arg[1]], arg[2:], len(arg) > 2}, true
	}
	return option{}, false
}

// takesNext reports whether the next argument is the value of an option that was given without one.
func (r *optionResolver) takesNext(o option, next string) bool {
	if flag := r.flags.Lookup(strings.TrimPrefix(canonicalName(o.name), "loose-")); flag != nil {
		return needsValue(flag)
	}
	return !strings.HasPrefix(next, "-")
}

func needsValue(flag *pflag.Flag) bool { return flag.NoOptDefVal == "" }

// Package sqlrun runs files of recorded cases and of sqllogictest against a server, for sqlcheck and for tests.
//
// The package is internal to Percolite and makes no promise to other programs.
package sqlrun

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const usage = `usage: sqlcheck slt   -port P [-skip LIST] FILES_OR_FOLDERS
       sqlcheck cases -port P [-record] [-binary] [-primed] FILES_OR_FOLDERS`

// options are the flags that both subcommands take.
type options struct {
	port    int
	timeout time.Duration
	show    int
}

// A checker runs one file. Its error means bad input, never a bad server.
type checker interface {
	check(path string, r *report) error
}

// Run takes the arguments of sqlcheck. Its error means bad input, never a bad server.
func Run(args []string) (Tally, error) {
	if len(args) == 0 {
		return Tally{}, errors.New(usage)
	}
	var opt options
	flags := flag.NewFlagSet(args[0], flag.ExitOnError)
	flags.IntVar(&opt.port, "port", 0, "port of the server on 127.0.0.1")
	flags.DurationVar(&opt.timeout, "timeout", 20*time.Second, "time limit per statement")
	flags.IntVar(&opt.show, "show", 3, "failures to show per file")

	var c checker
	var suffixes []string
	switch args[0] {
	case "slt":
		s := &sltChecker{options: &opt}
		flags.Func("skip", "`file` of records to leave out, one \"file:line reason\" per line", s.loadSkips)
		c, suffixes = s, []string{".test", ".test.gz"}
	case "cases":
		g := &caseChecker{options: &opt}
		flags.BoolVar(&g.record, "record", false, "rewrite the answers from the server")
		flags.BoolVar(&g.binary, "binary", false, "send server-side prepared statements")
		flags.BoolVar(&g.primed, "primed", false, "first run each statement with other literals, to cache its plan")
		c, suffixes = g, []string{".txt"}
	default:
		return Tally{}, errors.New(usage)
	}
	_ = flags.Parse(args[1:]) // exits on error
	if opt.port == 0 || flags.NArg() == 0 {
		return Tally{}, errors.New(usage)
	}
	paths, err := expand(flags.Args(), suffixes)
	if err != nil {
		return Tally{}, err
	}

	var total Tally
	for _, path := range paths {
		r := report{path: path, show: opt.show}
		start := time.Now()
		if err := c.check(path, &r); err != nil {
			return total, fmt.Errorf("%s: %w", path, err)
		}
		fmt.Printf("%s: %v (%.1fs)\n", path, r.Tally, time.Since(start).Seconds())
		total.passed += r.passed
		total.failed += r.failed
		total.skipped += r.skipped
	}
	return total, nil
}

// expand replaces each directory by the files under it that have one of the suffixes.
func expand(args, suffixes []string) ([]string, error) {
	var paths []string
	for _, arg := range args {
		err := filepath.WalkDir(arg, func(path string, d fs.DirEntry, err error) error {
			if err != nil || d.IsDir() {
				return err
			}
			if path == arg || slices.ContainsFunc(suffixes, func(s string) bool { return strings.HasSuffix(path, s) }) {
				paths = append(paths, path)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return paths, nil
}

// OK reports whether something passed and nothing failed.
func (t Tally) OK() bool { return t.failed == 0 && t.passed > 0 }

package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

const (
	defaultsFileFlag, extraFileFlag = "defaults-file", "defaults-extra-file"
	// These bound !include, so that a file which includes itself is refused at once.
	maxIncludeDepth, maxOptionFiles = 10, 1000
)

// applyOptionFiles sets the flags that the command line left alone. The last setting wins.
func (r *optionResolver) applyOptionFiles(paths ...string) error {
	given := map[*pflag.Flag]bool{}
	r.flags.Visit(func(flag *pflag.Flag) { given[flag] = true })
	for _, path := range paths {
		if path == "" {
			continue
		}
		if err := r.applyOptionFile(path, given); err != nil {
			return fmt.Errorf("option file %s: %w", path, err)
		}
	}
	return nil
}

func (r *optionResolver) applyOptionFile(path string, given map[*pflag.Flag]bool) error {
	var files optionFiles
	if err := files.read(path, 0); err != nil {
		return err
	}
	for _, o := range files.options {
		if slices.Contains([]string{defaultsFileFlag, extraFileFlag, "help", "version"}, canonicalName(o.name)) {
			r.unknown = append(r.unknown, o.name)
			continue
		}
		flag, text, err := r.resolve(o)
		if flag != nil && !given[flag] {
			err = r.flags.Set(flag.Name, text)
		}
		if err != nil {
			return err
		}
	}
	if len(r.unknown) > 0 {
		return fmt.Errorf("unknown options: %s", strings.Join(r.unknown, ", "))
	}
	return nil
}

// optionFiles collects the options of a file and of those that it includes.
type optionFiles struct {
	options []option
	count   int
}

func (f *optionFiles) read(path string, depth int) error {
	f.count++
	if depth > maxIncludeDepth || f.count > maxOptionFiles {
		return fmt.Errorf("it includes files more than %d deep, or more than %d of them", maxIncludeDepth, maxOptionFiles)
	}
	contents, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	options, err := parseOptionFile(string(contents))
	if errors.Is(err, errNoServerGroup) && depth > 0 { // it may well be for the client alone
		return nil
	} else if err != nil {
		return err
	}
	for _, o := range options {
		if o.name != includeFile && o.name != includeFolder {
			f.options = append(f.options, o)
		} else if err := f.include(o, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (f *optionFiles) include(directive option, depth int) error {
	paths := []string{directive.value}
	if directive.name == includeFolder {
		entries, err := os.ReadDir(directive.value)
		if err != nil {
			return err
		}
		paths = nil
		for _, entry := range entries {
			if filepath.Ext(entry.Name()) == ".cnf" {
				paths = append(paths, filepath.Join(directive.value, entry.Name()))
			}
		}
	}
	for _, path := range paths {
		if err := f.read(path, depth); errors.As(err, new(*fs.PathError)) {
			return err
		} else if err != nil {
			return &fs.PathError{Op: "including", Path: path, Err: err}
		}
	}
	return nil
}

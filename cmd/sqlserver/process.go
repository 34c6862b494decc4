package main

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/spf13/pflag"
)

// processOptions are those that concern the process rather than the database.
type processOptions struct {
	user, pidFile, errorLog string
	verbosity               uint8
}

func (o *processOptions) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.user, "user", "", "system account to run as, if started by root")
	flags.StringVar(&o.pidFile, "pid-file", "", "file that holds the process id while the server runs")
	flags.StringVar(&o.errorLog, "log-error", "", "file to append the log to (default: standard error)")
	flags.Lookup("log-error").NoOptDefVal = "error.log"
	flags.Uint8Var(&o.verbosity, "log-error-verbosity", 3, "1 logs errors, 2 warnings too, and 3 all")
}

// inDataDirectory resolves a path as mysqld does.
func inDataDirectory(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func (o *processOptions) logger(stderr io.Writer, dir string) (*slog.Logger, error) {
	levels := map[uint8]slog.Level{1: slog.LevelError, 2: slog.LevelWarn, 3: slog.LevelInfo}
	level, known := levels[o.verbosity]
	if !known {
		return nil, fmt.Errorf("--log-error-verbosity must be 1, 2 or 3, not %d", o.verbosity)
	}
	out := stderr
	if o.errorLog != "" && o.errorLog != "stderr" && switchValue(o.errorLog) != "OFF" {
		file := errorLog{path: inDataDirectory(dir, o.errorLog), dataDirectory: dir, fallback: stderr}
		if err := file.append(nil); err != nil {
			return nil, fmt.Errorf("--log-error: %w", err)
		}
		out = file
	}
	return slog.New(slog.NewTextHandler(out, &slog.HandlerOptions{Level: level})), nil
}

// An errorLog opens its file for each line, so the file can be rotated at any time.
type errorLog struct {
	path, dataDirectory string
	fallback            io.Writer
}

func (l errorLog) Write(line []byte) (int, error) {
	if l.append(line) != nil {
		return l.fallback.Write(line)
	}
	return len(line), nil
}

func (l errorLog) append(line []byte) error {
	// A file in a directory that is not yet made would have it refused as somebody else's.
	if l.dataDirectory != "" && filepath.Dir(l.path) == filepath.Clean(l.dataDirectory) && !holdsData(l.dataDirectory) {
		_, err := l.fallback.Write(line)
		return err
	}
	file, err := os.OpenFile(l.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o640)
	if err != nil {
		return err
	}
	_, err = file.Write(line)
	return errors.Join(err, file.Close())
}

// writePID returns the way to remove the file again.
func (o *processOptions) writePID(dir string) (remove func(), err error) {
	if o.pidFile == "" {
		return func() {}, nil
	}
	path := inDataDirectory(dir, o.pidFile)
	if err := os.WriteFile(path, fmt.Appendln(nil, os.Getpid()), 0o644); err != nil {
		return nil, fmt.Errorf("--pid-file: %w", err)
	}
	return func() { _ = os.Remove(path) }, nil // the next start replaces one that stays
}

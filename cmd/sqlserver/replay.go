package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/spf13/pflag"

	"github.com/percolite/percolite"
)

// replayOptions are those of restore that make it point-in-time recovery.
type replayOptions struct {
	logs       []string
	time, gtid string

	files []string
	end   percolite.ReplayEnd
}

func (o *replayOptions) addFlags(flags *pflag.FlagSet) {
	flags.StringArrayVar(&o.logs, "binlog", nil,
		"then replay this file of a binary log, or all that are in this directory; may be repeated")
	flags.StringVar(&o.time, "until-time", "",
		"leave out what was committed from this time on: '2030-01-02 03:04:05' in local time, or RFC 3339")
	flags.StringVar(&o.gtid, "until-gtid", "", "leave out this transaction, and all after it")
}

var logFileName = regexp.MustCompile(`^(.+)\.\d{6,}$`)

// check comes before anything is copied.
func (o *replayOptions) check() (err error) {
	if len(o.logs) == 0 && o.time+o.gtid != "" {
		return errors.New("--until-time and --until-gtid need --binlog")
	}
	o.end.GTID = o.gtid
	if o.time != "" {
		if o.end.Time, err = time.Parse(time.RFC3339, o.time); err != nil {
			o.end.Time, err = time.ParseInLocation(time.DateTime, o.time, time.Local)
		}
		if err != nil {
			return fmt.Errorf("--until-time: %q is not a time such as '2030-01-02 03:04:05'", o.time)
		}
	}
	for _, path := range o.logs {
		files, err := logFilesAt(path)
		if err != nil {
			return fmt.Errorf("--binlog: %w", err)
		}
		o.files = append(o.files, files...)
	}
	return nil
}

// logFilesAt returns a file itself, or the files of the one log in a directory, oldest first.
func logFilesAt(path string) (files []string, err error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, err
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	logs := map[string]bool{}
	for _, entry := range entries {
		if match := logFileName.FindStringSubmatch(entry.Name()); match != nil {
			logs[match[1]] = true
			files = append(files, filepath.Join(path, entry.Name()))
		}
	}
	if len(logs) != 1 {
		return nil, fmt.Errorf("%s must have the files of one log, and has those of %d", path, len(logs))
	}
	slices.SortStableFunc(files, func(a, b string) int { return len(a) - len(b) })
	return files, nil
}

// replay runs a server on dir that has no clients, and does nothing of its own accord.
func (o *replayOptions) replay(ctx context.Context, dir string, out io.Writer) error {
	if len(o.files) == 0 {
		return nil
	}
	quiet := map[string]string{"skip_replica_start": "ON", "event_scheduler": "OFF", "rpl_semi_sync_source_enabled": "OFF"}
	server, err := percolite.Start(percolite.Config{Dir: dir, Variables: quiet})
	if err != nil {
		return err
	}
	last, at, err := server.Replay(ctx, o.files, o.end)
	reached := "no transaction"
	if last != "" {
		reached = fmt.Sprintf("%s, committed at %s", last, at.Format("2006-01-02 15:04:05.000 -07:00"))
	}
	if err = errors.Join(err, server.Close()); err != nil {
		return fmt.Errorf("%s is not recovered to where it should be; the replay reached %s: %w", dir, reached, err)
	}
	_, err = fmt.Fprintf(out, "Replayed the log through %s\n", reached)
	return err
}

package replica

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/percolite/percolite/sql/binlog"
	"github.com/percolite/percolite/sql/gtid"
)

// A Replay says what replaying files has done.
type Replay struct {
	// Last is the last transaction that it reached, and Committed when the source committed that.
	Last      gtid.GTID
	Committed time.Time
}

// ReplayFiles applies the files of a binary log with GTIDs, in the order given, and passes what has been executed.
// It stops with an error at a file that is damaged, or before which transactions are missing. It is
// an error too if the data is past until, or if until names a GTID that does not come.
func (r *Replica) ReplayFiles(ctx context.Context, paths []string, until Until) (done Replay, err error) {
	feed := &fileFeed{paths: paths}
	defer feed.close()
	a := &applier{cfg: &r.cfg, feed: feed, until: until, committed: func(last *transaction, _ int) {
		done.Last, done.Committed = last.origin.GTID, last.committed
	}}
	feed.executed = func() gtid.Set { return a.executed }
	switch err := a.run(ctx); {
	case err != nil:
		return done, err
	case a.excluded != nil && a.executed.Contains(a.excluded.origin.GTID):
		return done, fmt.Errorf("the data already has %s, which was to be left out", a.excluded.origin.GTID)
	case a.excluded == nil && until.Before != nil:
		return done, fmt.Errorf("the files do not have %s", until.Before)
	}
	return done, nil
}

// A fileFeed reads the transactions of files that no longer grow.
type fileFeed struct {
	paths    []string
	executed func() gtid.Set
	file     *os.File
	scanner  *scanner
}

func (f *fileFeed) next() (*transaction, <-chan struct{}, error) {
	for {
		if f.file == nil && len(f.paths) == 0 {
			return nil, nil, io.EOF
		}
		var t *transaction
		var err error
		if f.file == nil {
			err = f.open()
		}
		if err == nil {
			t, err = f.scanner.next()
		}
		switch {
		case errors.Is(err, io.EOF), errors.Is(err, errUnfinished): // the next file tells if anything is missing
			f.close()
			f.paths = f.paths[1:]
		case err != nil:
			return nil, nil, fmt.Errorf("%s: %w", f.paths[0], err)
		case t.origin.GTID.IsZero():
			return nil, nil, fmt.Errorf("%s has a transaction without a GTID", f.paths[0])
		default:
			return t, nil, nil
		}
	}
}

func (f *fileFeed) open() (err error) {
	if f.file, err = os.Open(f.paths[0]); err != nil {
		return err
	}
	info, err := f.file.Stat()
	if err != nil {
		return err
	}
	reader, err := binlog.NewReader(f.file, info.Size())
	if err != nil {
		return err
	}
	previous, err := reader.PreviousGTIDs()
	if missing := previous.Minus(f.executed()); len(missing) > 0 {
		return fmt.Errorf("the transactions %s come before it, and are in neither the data nor an earlier file", missing)
	}
	f.scanner = &scanner{Reader: reader, at: Progress{Source: binlog.Position{File: filepath.Base(f.paths[0])}}}
	return err
}

func (f *fileFeed) close() {
	if f.file != nil {
		_ = f.file.Close() // it was only read
		f.file = nil
	}
}

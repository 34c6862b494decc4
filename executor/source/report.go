package source

import (
	"errors"
	"io"

	"github.com/percolite/percolite/sql/binlog"
	"github.com/percolite/percolite/sql/gtid"
	"github.com/percolite/percolite/txn"
)

// A Status is the log as of one moment, which is after every commit that was acknowledged when it was asked for.
type Status struct {
	End binlog.Position
	// Logged has every GTID that the log has or has had, and Purged those of them that are in no file.
	Logged, Purged gtid.Set
	// Changed is closed once there is more.
	Changed <-chan struct{}
}

// Status catches up, and describes the log.
func (l *Log) Status() (status Status, err error) {
	err = l.change(func() error {
		s := l.state.clone()
		status = Status{binlog.Position{File: nameOf(s.Base, s.Last), Offset: l.out.end()}, s.Logged, s.Purged,
			l.tip.Load().changed}
		return nil
	})
	return status, err
}

// Files returns the end of each file, oldest first.
func (l *Log) Files() (ends []binlog.Position, err error) {
	if err := l.CatchUp(); err != nil {
		return nil, err
	}
	t := l.tip.Load()
	for number := t.first; number <= t.end.file; number++ {
		size, _ := l.sizeOf(t, number) // one that somebody has removed shows as empty, as in MySQL
		ends = append(ends, binlog.Position{File: nameOf(t.base, number), Offset: size})
	}
	return ends, nil
}

// ErrNoSuchFile says that the log does not have a file.
var ErrNoSuchFile = errors.New("the log has no such file")

// EachEvent visits the events of one file from a position on, until visit returns false. No name means the first file.
func (l *Log) EachEvent(from binlog.Position, visit func(binlog.Position, binlog.Event) (bool, error)) error {
	if err := l.CatchUp(); err != nil {
		return err
	}
	t := l.tip.Load()
	number := t.first
	if from.File != "" {
		if number = t.find(from.File); number == 0 {
			return ErrNoSuchFile
		}
	}
	f, err := l.open(t, number)
	if err != nil {
		return err
	}
	defer f.close()
	f.Checksummed = true
	events := f.At(max(from.Offset, f.Offset()))
	for {
		at := binlog.Position{File: nameOf(t.base, number), Offset: events.Offset()}
		e, err := events.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if more, err := visit(at, e); !more || err != nil {
			return err
		}
	}
}

// Measure describes the log and its readers.
func (l *Log) Measure() []txn.Measurement {
	t, semi := l.tip.Load(), l.SemiSync()
	oneIf := map[bool]float64{true: 1}
	return []txn.Measurement{
		{Name: "binlog_written_bytes_total", Help: "Bytes of transactions written to the binary log.",
			Value: float64(l.written.Load())},
		{Name: "binlog_files", Help: "Files of the binary log.", Value: float64(t.end.file - t.first + 1)},
		{Name: "binlog_failing", Help: "1 if the binary log's files cannot be written.", Value: oneIf[l.Fault() != nil]},
		{Name: "binlog_readers", Help: "Connections that are reading the binary log.",
			Value: float64(l.readers.count.Load())},
		{Name: "semi_sync_active", Help: "1 if commits wait for replicas.", Value: oneIf[semi.Active]},
		{Name: "semi_sync_unacknowledged_total", Help: "Commits that should have waited for replicas, and did not.",
			Value: float64(semi.Unacknowledged)},
	}
}

package source

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/percolite/percolite/sql/binlog"
	"github.com/percolite/percolite/sql/gtid"
	"github.com/percolite/percolite/sql/sysvar"
	"github.com/percolite/percolite/txn/folder"
)

// A place is a position whose file is given by number.
type place struct {
	file   int
	offset int64
}

func (p place) compare(other place) int {
	return cmp.Or(cmp.Compare(p.file, other.file), cmp.Compare(p.offset, other.offset))
}

func (p place) isBefore(other place) bool { return p.compare(other) < 0 }

func pathOf(base string, number int) string { return fmt.Sprintf("%s.%06d", base, number) }

func nameOf(base string, number int) string { return filepath.Base(pathOf(base, number)) }

// numberOf reverses nameOf, and returns zero for any other name.
func numberOf(base, name string) int {
	number, err := strconv.Atoi(name[strings.LastIndexByte(name, '.')+1:])
	if err != nil || number < 0 || nameOf(base, number) != name {
		return 0
	}
	return number
}

// find returns the number of a file that the log has, or zero.
func (t *tip) find(name string) int {
	if number := numberOf(t.base, filepath.Base(name)); number >= t.first && number <= t.end.file {
		return number
	}
	return 0
}

// reopen opens the last file of an earlier run, or gives up its files if they are not this server's or not whole.
func (l *Log) reopen() error {
	s := &l.state
	if s.Last == 0 {
		return nil
	}
	server, err := l.cfg.Server()
	if err != nil {
		return err
	}
	path := pathOf(s.Base, s.Last)
	info, err := l.data.Stat(path)
	switch {
	case server != s.Server:
	case errors.Is(err, fs.ErrNotExist), err == nil && info.Size() < s.Size:
		l.cfg.Log.Warn("the binary log begins afresh, since its last file is missing or cut short", "file", path)
	case err != nil:
		return err
	default:
		file, err := l.data.Reopen(path)
		if err == nil {
			l.out.reset(file, s.Size)
		}
		return err
	}
	s.First, s.Last = 0, 0
	return nil
}

// beginAt starts the first file of a run. It goes on from the earlier run's if it can, and overwrites nobody else's.
func (l *Log) beginAt(base string) error {
	s := &l.state
	if s.Last != 0 && base == s.Base {
		if err := l.rotate(base, s.Last+1); err != nil {
			return err
		}
		first := s.First
		for _, err := l.data.Stat(pathOf(base, first)); errors.Is(err, fs.ErrNotExist); {
			first++
			_, err = l.data.Stat(pathOf(base, first))
		}
		return l.purgeBefore(first)
	}
	home := l.data.Sub(filepath.Dir(base))
	names, err := home.List()
	if err = errors.Join(err, home.Make()); err != nil {
		return err
	}
	s.First, s.Purged = 1, s.Logged.Clone()
	for _, name := range names {
		s.First = max(s.First, numberOf(base, name)+1)
	}
	return l.rotate(base, s.First)
}

// rotate ends the last file and begins another. Readers see neither until a checkpoint has both.
func (l *Log) rotate(base string, number int) error {
	header := binlog.Header{Time: uint32(time.Now().Unix()), ServerID: l.settings().ServerID}
	if l.out.file != nil {
		header.Type = binlog.TypeRotate
		next := binlog.Position{File: nameOf(base, number), Offset: int64(len(binlog.Magic))}
		l.out.put(header, binlog.AppendRotate(nil, next))
		if err := errors.Join(l.out.flush(), l.out.file.Sync()); err != nil {
			return err
		}
	}
	return l.create(header, base, number, 0)
}

func (l *Log) create(header binlog.Header, base string, number, resets int) error {
	file, err := l.data.Create(pathOf(base, number))
	if err != nil {
		return err
	}
	out := assembler{file: file, buf: []byte(binlog.Magic)}
	header.Type = binlog.TypeFormat
	out.put(header, binlog.AppendFormat(nil, sysvar.Version))
	header.Type, header.Flags = binlog.TypePreviousGTIDs, binlog.FlagIgnorable
	out.put(header, l.state.Logged.Encode(nil))
	if err = errors.Join(out.flush(), file.Sync(), l.data.Sub(filepath.Dir(base)).Sync()); err == nil {
		l.state.Base, l.state.Last, l.state.Size, l.state.Sequence = base, number, out.end(), 0
		err = l.save()
	}
	if err != nil {
		return errors.Join(err, file.Close())
	}
	_ = l.closeFile() // it is synced, or gone
	l.out = out
	l.publish(resets)
	return nil
}

// Rotate begins a new file. The GTIDs in skipped count from then on as executed before it.
func (l *Log) Rotate(skipped gtid.Set) error {
	return l.change(func() error {
		l.state.skip(skipped)
		return l.rotate(l.state.Base, l.state.Last+1)
	})
}

// Reset removes all files and forgets all GTIDs. The new file gets the given number.
func (l *Log) Reset(number int) error {
	return l.change(func() error {
		s := &l.state
		for old := s.First; old <= s.Last; old++ {
			if err := l.data.Remove(pathOf(s.Base, old)); err != nil {
				return err
			}
		}
		s.First, s.Logged, s.Purged, l.lastCommit = number, gtid.Set{}, gtid.Set{}, place{}
		l.readers.forgetAcknowledged()
		return l.create(binlog.Header{Time: uint32(time.Now().Unix()), ServerID: l.settings().ServerID}, s.Base, number, 1)
	})
}

// PurgeTo removes the files before one, and reports whether the log has that.
func (l *Log) PurgeTo(name string) (found bool, err error) {
	err = l.change(func() error {
		number := l.tip.Load().find(name)
		found = number != 0
		return l.purgeBefore(number)
	})
	return found, err
}

// PurgeOlder removes the files that were last written before a time.
func (l *Log) PurgeOlder(than time.Time) error {
	return l.change(func() error { return l.purgeOlder(than) })
}

func (l *Log) expire() error {
	if settings := l.settings(); settings.Expires && settings.ExpireAfter > 0 {
		return l.purgeOlder(time.Now().Add(-settings.ExpireAfter))
	}
	return nil
}

func (l *Log) purgeOlder(than time.Time) error {
	first := l.state.First
	for ; first < l.state.Last; first++ {
		if info, err := l.data.Stat(pathOf(l.state.Base, first)); err == nil && !info.ModTime().Before(than) {
			break
		}
	}
	return l.purgeBefore(first)
}

// purgeBefore removes the files first, since a start passes over those that are missing.
// A reader that has one open goes on to its end.
func (l *Log) purgeBefore(first int) error {
	s := &l.state
	if first <= s.First {
		return nil
	}
	previous, err := l.previousGTIDs(l.tip.Load(), first)
	for ; err == nil && s.First < first; s.First++ {
		err = l.data.Remove(pathOf(s.Base, s.First))
	}
	if err != nil {
		return err
	}
	s.Purged.AddAll(previous)
	if err := l.checkpoint(); err != nil {
		return err
	}
	l.publish(0)
	return nil
}

// An openFile is one being read.
type openFile struct {
	*binlog.Reader
	file   folder.File
	number int
}

func (f *openFile) close() { _ = f.file.Close() } // it was only read

func (l *Log) open(t *tip, number int) (*openFile, error) {
	size, err := l.sizeOf(t, number)
	if err != nil {
		return nil, err
	}
	file, err := l.data.Open(pathOf(t.base, number))
	if err != nil {
		return nil, err
	}
	reader, err := binlog.NewReader(file, size)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &openFile{reader, file, number}, nil
}

func (l *Log) sizeOf(t *tip, number int) (int64, error) {
	if number == t.end.file {
		return t.end.offset, nil
	}
	info, err := l.data.Stat(pathOf(t.base, number))
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

func (l *Log) previousGTIDs(t *tip, number int) (gtid.Set, error) {
	f, err := l.open(t, number)
	if err != nil {
		return nil, err
	}
	defer f.close()
	return f.PreviousGTIDs()
}

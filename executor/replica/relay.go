package replica

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/percolite/percolite/sql/binlog"
	"github.com/percolite/percolite/sql/gtid"
	"github.com/percolite/percolite/txn/folder"
)

const relayPrefix = "relay."

func relayName(number int) string { return fmt.Sprintf("%s%06d", relayPrefix, number) }

// A relay is the log of what has been received and not yet applied. Each file is a binary log by itself. One
// may end within a transaction, which is then received again into the next. Only the last can have unsynced bytes.
//
// The receiver writes it and the applier reads it, and each holds mu only to look at how far the other is.
type relay struct {
	folder folder.Folder

	mu sync.Mutex
	// ends has, for each file, the end of its last whole transaction.
	ends []Place
	// newest is the number of the last file that was made.
	newest int
	// received is the position in the source's log from which to go on, and retrieved has the GTIDs before it.
	received  binlog.Position
	retrieved gtid.Set
	// changed, unless nil, is closed when there is more.
	changed chan struct{}
}

// openRelay keeps the whole transactions that follow applied, as far as none is missing. It removes all else.
func openRelay(in folder.Folder, applied Progress) (*relay, error) {
	r := &relay{folder: in, newest: applied.At.File, received: applied.Source, retrieved: gtid.Set{}}
	names, err := in.List()
	if err = errors.Join(err, in.Make()); err != nil {
		return nil, err
	}
	var numbers []int
	for _, name := range names {
		if number, err := strconv.Atoi(strings.TrimPrefix(name, relayPrefix)); err == nil && name == relayName(number) {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	sound := applied.At.File == 0 || slices.Contains(numbers, applied.At.File)
	for _, number := range numbers {
		if sound && (number == r.newest || number == r.newest+1) {
			r.newest = number
			sound, err = r.recoverFile(number, applied)
		} else {
			err = in.Remove(relayName(number))
		}
		if err != nil {
			return nil, err
		}
	}
	return r, in.Sync()
}

// removeRelay removes the first file first, without which a later opening keeps none.
func removeRelay(in folder.Folder) error {
	names, err := in.List()
	slices.Sort(names)
	for _, name := range names {
		if err == nil && strings.HasPrefix(name, relayPrefix) {
			err = errors.Join(in.Remove(name), in.Sync())
		}
	}
	return err
}

// recoverFile reports false if the file is damaged, so that what follows it must be received again.
func (r *relay) recoverFile(number int, applied Progress) (sound bool, err error) {
	info, err := r.folder.Stat(relayName(number))
	if err != nil {
		return false, err
	}
	file, err := r.folder.Reopen(relayName(number))
	if err != nil {
		return false, err
	}
	end := Place{File: number}
	s, err := scanFrom(file, Place{number, info.Size()}, applied)
	for err == nil {
		var t *transaction
		s.skims = true
		if t, err = s.next(); err == nil {
			end, r.received = t.end.At, t.end.Source
			if !t.origin.GTID.IsZero() {
				r.retrieved.Add(t.origin.GTID)
			}
		}
	}
	r.ends = append(r.ends, end)
	sound = errors.Is(err, io.EOF) || errors.Is(err, errUnfinished) || errors.Is(err, binlog.ErrCutShort)
	return sound, errors.Join(file.Sync(), file.Close())
}

// scanFrom returns a scanner of the file that ends at end, past what has been applied of it.
func scanFrom(file io.ReaderAt, end Place, applied Progress) (*scanner, error) {
	reader, err := binlog.NewReader(file, end.Offset)
	if err != nil {
		return nil, err
	}
	s := &scanner{Reader: reader, at: Progress{Relay: applied.Relay, At: Place{File: end.File}}}
	if applied.At.File == end.File {
		_, err = reader.Next() // which says whether events have checksums
		s.Reader, s.at = reader.At(applied.At.Offset), applied
	}
	return s, err
}

// publish says that the last file has whole transactions up to end.
func (r *relay) publish(end Place, received binlog.Position, retrieved []gtid.GTID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.received = received
	for _, g := range retrieved {
		r.retrieved.Add(g)
	}
	if last := len(r.ends) - 1; last >= 0 && r.ends[last].File == end.File && r.ends[last].isBefore(end) {
		r.ends[last] = end
		if r.changed != nil {
			close(r.changed)
			r.changed = nil
		}
	}
}

// create begins the next file.
func (r *relay) create() (file folder.File, number int, err error) {
	r.mu.Lock()
	number = r.newest + 1
	r.mu.Unlock()
	if file, err = r.folder.Create(relayName(number)); err != nil {
		return nil, 0, err
	}
	if err := r.folder.Sync(); err != nil {
		return nil, 0, errors.Join(err, file.Close())
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.newest, r.ends = number, append(r.ends, Place{File: number})
	return file, number, nil
}

// endAfter returns the first end of a file that lies after a place. If there is none, it returns what to wait for.
func (r *relay) endAfter(p Place) (Place, <-chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, end := range r.ends {
		if end.Offset > 0 && p.isBefore(end) {
			return end, nil
		}
	}
	if r.changed == nil {
		r.changed = make(chan struct{})
	}
	return Place{}, r.changed
}

// removeBefore removes the files that have been applied. One that stays goes when the relay is next opened.
func (r *relay) removeBefore(number int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for ; len(r.ends) > 0 && r.ends[0].File < number; r.ends = r.ends[1:] {
		_ = r.folder.Remove(relayName(r.ends[0].File))
	}
}

// state returns where to go on receiving, what has been retrieved, and the bytes of the files.
func (r *relay) state() (received binlog.Position, retrieved gtid.Set, size int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, end := range r.ends {
		size += end.Offset
	}
	return r.received, r.retrieved.Clone(), size
}

// A relayFeed reads the relay's transactions in turn.
type relayFeed struct {
	relay *relay
	// applied is where it begins.
	applied Progress
	file    folder.File
	scanner *scanner
}

func (f *relayFeed) next() (*transaction, <-chan struct{}, error) {
	at := f.applied.At
	if f.scanner != nil {
		at = f.scanner.at.At
	}
	end, more := f.relay.endAfter(at)
	if more != nil {
		return nil, more, nil
	}
	if f.scanner == nil || end.File != at.File {
		if err := f.open(end); err != nil {
			return nil, nil, errRelayUnreadable.New(relayName(end.File), err)
		}
	}
	f.scanner.Limit = end.Offset
	t, err := f.scanner.next()
	if err != nil {
		return nil, nil, errRelayUnreadable.New(relayName(end.File), err)
	}
	return t, nil, nil
}

func (f *relayFeed) open(end Place) error {
	f.close()
	file, err := f.relay.folder.Open(relayName(end.File))
	if err == nil {
		f.file = file
		f.scanner, err = scanFrom(file, end, f.applied)
	}
	return err
}

func (f *relayFeed) close() {
	if f.file != nil {
		_ = f.file.Close() // it was only read
		f.file = nil
	}
}

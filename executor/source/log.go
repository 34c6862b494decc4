// Package source keeps the binary log's files, and sends them to replicas.
//
// A commit stores its journal in the write that decides it, and waits for nothing else. The files are made from the
// journals afterwards, in commit order and never past the watermark, so they hold exactly the committed transactions.
// Now and then they are synced, and a checkpoint takes the place of the journals that they hold. After a crash the
// rest are assembled again, into the same bytes: a position or a GTID that a reader was given stays true.
//
// A [Log] is safe for concurrent use.
//
// The package is internal to Percolite and makes no promise to other programs.
package source

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/percolite/percolite/sql/gtid"
	"github.com/percolite/percolite/sql/sysvar"
	"github.com/percolite/percolite/txn"
	"github.com/percolite/percolite/txn/folder"
)

const (
	// A checkpoint is made after so many bytes, and at the first look after any.
	checkpointBytes = 16 << 20
	lookInterval    = time.Second
	// The log rests after each round, so that the next takes many commits at once. Readers want them sooner.
	restAlone, restWithReaders = 25 * time.Millisecond, 2 * time.Millisecond
)

// Config is what a log is opened with.
type Config struct {
	Store   txn.JournalStore
	Globals *sysvar.Globals
	Log     *slog.Logger
	// Server returns this server's UUID.
	Server func() (gtid.UUID, error)
}

// A state is what a checkpoint stores.
type state struct {
	// Server is the one that wrote the files. A copy of its store has another UUID, and leaves them alone.
	Server gtid.UUID
	// Kept is set from Start until Retire.
	Kept bool
	// Base is the files' path without their number. They run from First to Last, which is zero if there are none.
	Base        string
	First, Last int
	// Size and Sequence count the bytes and the transactions of the last file.
	Size, Sequence int64
	// Logged has every GTID that the log has or has had, and Purged those of them that are in no file.
	Logged, Purged gtid.Set
}

func (s state) clone() state {
	s.Logged, s.Purged = s.Logged.Clone(), s.Purged.Clone()
	return s
}

// A Log is the binary log of one server.
type Log struct {
	cfg      Config
	data     folder.Folder
	follower *txn.JournalFollower

	// mu guards the writing of files.
	mu           sync.Mutex
	state, saved state
	out          assembler
	// lastCommit is where the last transaction of this run ends.
	lastCommit place

	tip     atomic.Pointer[tip]
	fault   atomic.Pointer[error]
	written atomic.Int64
	readers readers

	wake       chan struct{}
	stop       context.CancelFunc
	background sync.WaitGroup
}

// A tip is how far readers may go. It is replaced whole, and changed is then closed.
type tip struct {
	base            string
	first           int
	end, lastCommit place
	// resets counts the times that the log has begun afresh.
	resets  int
	changed chan struct{}
}

// Recover completes the files of an earlier run, if there was one with a log. Start or Retire must follow.
func Recover(cfg Config) (*Log, error) {
	l := &Log{cfg: cfg, data: cfg.Store.Folder(), wake: make(chan struct{}, 1), stop: func() {}}
	l.state = l.state.clone()
	l.tip.Store(&tip{changed: make(chan struct{})})
	follower, stored, err := cfg.Store.FollowJournals()
	l.follower = follower
	if err == nil && stored != nil {
		if err = json.Unmarshal(stored, &l.state); err == nil {
			err = l.completeFiles()
		}
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("recovering the binary log: %w", err), l.closeFile())
	}
	l.saved = l.state.clone()
	return l, nil
}

func (l *Log) completeFiles() error {
	if err := l.reopen(); err != nil {
		return err
	}
	err := l.follower.Read(func(commitTS uint64, journal io.Reader) (bool, error) {
		return true, l.out.add(&l.state, commitTS, journal)
	})
	if l.state.Last == 0 {
		l.state.Purged = l.state.Logged.Clone()
	}
	return errors.Join(err, l.out.flush())
}

// Start begins a new file at base, and from then on follows the commits. executed has the GTIDs that the store holds
// apart from the log.
func (l *Log) Start(base string, executed gtid.Set) error {
	server, err := l.cfg.Server()
	if err == nil {
		l.state.Server, l.state.Kept = server, true
		l.state.skip(executed)
		err = l.beginAt(base)
	}
	if err != nil {
		return errors.Join(fmt.Errorf("starting the binary log: %w", err), l.closeFile())
	}
	var ctx context.Context
	ctx, l.stop = context.WithCancel(context.Background())
	l.background.Go(func() { l.follow(ctx) })
	return nil
}

// WasKept reports whether the run before this one kept the log.
func (l *Log) WasKept() bool { return l.state.Kept }

// Abandon stands in for Start or Retire, and changes nothing.
func (l *Log) Abandon() error { return l.closeFile() }

// Retire ends a log that this run does not keep. It hands its GTIDs to keep, which must store them.
func (l *Log) Retire(keep func(gtid.Set) error) (err error) {
	if l.state.Kept {
		if err = keep(l.state.Logged); err == nil {
			l.state.Logged, l.state.Kept = gtid.Set{}, false
			err = l.checkpoint()
		}
	}
	return errors.Join(err, l.closeFile())
}

// skip notes GTIDs as executed. Those that the log does not have count as purged.
func (s *state) skip(executed gtid.Set) {
	s.Purged.AddAll(executed.Minus(s.Logged))
	s.Logged.AddAll(executed)
}

// Close completes the files. Nothing may be committing or reading.
func (l *Log) Close() error {
	l.stop()
	l.background.Wait()
	return errors.Join(l.change(l.checkpoint), l.closeFile())
}

func (l *Log) closeFile() error {
	if l.out.file == nil {
		return nil
	}
	return l.out.file.Close()
}

// Wake says that a commit with a journal is durable.
func (l *Log) Wake() {
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

// follow leaves its failures in fault, and tries again at the next look.
func (l *Log) follow(ctx context.Context) {
	look := time.NewTicker(lookInterval)
	defer look.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-look.C:
			_ = l.change(l.tidy)
			l.readers.look(l.settings(), l.tip.Load().lastCommit)
		case <-l.wake:
			if l.Fault() == nil {
				_ = l.CatchUp()
			}
			if l.readers.count.Load() > 0 {
				time.Sleep(restWithReaders)
			} else {
				time.Sleep(restAlone)
			}
		}
	}
}

func (l *Log) settings() *sysvar.Replication { return &l.cfg.Globals.Settings().Replication }

func (l *Log) tidy() error {
	if l.out.end() != l.saved.Size {
		if err := l.checkpoint(); err != nil {
			return err
		}
	}
	return l.expire()
}

// CatchUp returns once the files have every commit that was acknowledged before the call.
func (l *Log) CatchUp() error { return l.change(func() error { return nil }) }

// Fault returns why the files cannot be written at present, or nil. The store keeps the journals meanwhile.
func (l *Log) Fault() error {
	if fault := l.fault.Load(); fault != nil {
		return *fault
	}
	return nil
}

// change catches up, and then runs work. After a failure nothing unsynced is trusted, so it returns to the checkpoint.
func (l *Log) change(work func() error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	err := l.catchUp()
	if err == nil {
		err = work()
	}
	if err == nil {
		l.fault.Store(nil)
		return nil
	}
	l.state = l.saved.clone()
	l.follower.Rewind()
	l.out.reset(l.out.file, l.state.Size)
	fault := fmt.Errorf("cannot write the binary log: %w", err)
	if l.fault.Swap(&fault) == nil {
		l.cfg.Log.Error("the binary log has fallen behind", "error", err)
	}
	return fault
}

func (l *Log) catchUp() error {
	for {
		before, due := l.out.end(), false
		err := l.follower.Read(func(commitTS uint64, journal io.Reader) (bool, error) {
			err := l.out.add(&l.state, commitTS, journal)
			due = l.isFull() || l.out.end()-l.saved.Size > checkpointBytes
			return !due, err
		})
		if err = errors.Join(err, l.out.flush()); err != nil || l.out.end() == before {
			return err
		}
		l.written.Add(l.out.end() - before)
		if end := (place{l.state.Last, l.out.end()}); l.lastCommit.isBefore(end) {
			l.lastCommit = end
			l.publish(0)
		}
		switch {
		case !due:
			return nil
		case l.isFull():
			err = l.rotate(l.state.Base, l.state.Last+1)
		default:
			err = l.checkpoint()
		}
		if err != nil {
			return err
		}
	}
}

// isFull is false while what readers have seen is being written again.
func (l *Log) isFull() bool {
	return l.out.end() >= max(l.settings().MaxLogSize, l.tip.Load().end.offset)
}

func (l *Log) publish(resets int) {
	old := l.tip.Load()
	l.tip.Store(&tip{
		base: l.state.Base, first: l.state.First, end: place{l.state.Last, l.out.end()}, lastCommit: l.lastCommit,
		resets: old.resets + resets, changed: make(chan struct{}),
	})
	close(old.changed)
}

// checkpoint syncs the last file, and then lets the store forget the journals that it holds.
func (l *Log) checkpoint() error {
	if l.out.file != nil {
		if err := l.out.file.Sync(); err != nil {
			return err
		}
	}
	l.state.Size = l.out.end()
	return l.save()
}

func (l *Log) save() error {
	stored, err := json.Marshal(&l.state)
	if err == nil {
		err = l.follower.Save(stored)
	}
	if err == nil {
		l.saved = l.state.clone()
	}
	return err
}

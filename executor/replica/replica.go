// Package replica follows a source: MySQL, or another Percolite.
//
// The receiver copies the source's binary log into a relay log, and the applier applies that. Each transaction
// commits together with its GTID and with the replica's place in both logs, so it is applied exactly once.
// Of the servers that share a store, one at a time runs the replica. A [Replica] is safe for concurrent use.
//
// The package is internal to Percolite and makes no promise to other programs.
package replica

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/percolite/percolite/executor/record"
	"github.com/percolite/percolite/sql/gtid"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/sysvar"
	"github.com/percolite/percolite/txn"
	"github.com/percolite/percolite/txn/folder"
)

var errElsewhere = sqlerr.Define(1105, "HY000", "The replica is running on another server of this cluster")

// lockName is the named lock of the server that runs the replica; see package locks for the others.
const lockName = "r"

// Config is the parts of the server that a replica works with.
type Config struct {
	Store   txn.Store
	History *record.History
	Globals *sysvar.Globals
	Log     *slog.Logger
	// TempDirectory has the relay log of a server without a data directory.
	TempDirectory string
	// NewSession opens one, and calls killed if a user kills it.
	NewSession func(killed func()) (Session, error)
}

// A Replica is this server's part as one, whether or not it has a source.
type Replica struct {
	cfg Config

	// control is held by each statement that changes the replica, and guards the fields after it.
	control           sync.Mutex
	owner             txn.Client // holds the named lock, unless it is nil
	self              gtid.UUID
	receiver, applier *thread
	tempFolder        string

	// mu guards what reports read. Only holders of control change relay and the channel.
	mu     sync.Mutex
	status Status
	relay  *relay
	// changed, unless nil, is closed at the next report.
	changed chan struct{}

	stopWaiting context.CancelFunc
	waiting     sync.WaitGroup
}

// A thread is a running receiver or applier, or one that has ended by itself.
type thread struct {
	stop context.CancelFunc
	done chan struct{}
}

// Open starts the threads that were running when the server last stopped. If another server of the
// store has them, it does so once that one is gone.
func Open(ctx context.Context, cfg Config) (*Replica, error) {
	r := &Replica{cfg: cfg, stopWaiting: func() {}}
	err := r.reload(ctx)
	if r.status.Host == "" || err != nil {
		return r, err
	}
	resume := func() error {
		if cfg.Globals.Named("skip_replica_start").Int() != 0 {
			return r.openRelay(ctx)
		}
		return r.start(ctx, r.status.Started, Until{})
	}
	if err = r.command(ctx, resume); errElsewhere.Matches(err) {
		ctx, r.stopWaiting = context.WithCancel(context.WithoutCancel(ctx))
		r.waiting.Go(func() {
			for err := err; errElsewhere.Matches(err) && sleep(ctx, time.Second) == nil; {
				err = r.command(ctx, resume)
			}
		})
	} else if err != nil {
		cfg.Log.Error("the replica has not started", "error", err)
	}
	return r, nil
}

// Close stops the threads, which the next run starts again.
func (r *Replica) Close() error {
	r.stopWaiting()
	r.waiting.Wait()
	r.control.Lock()
	defer r.control.Unlock()
	r.stop(Threads{true, true})
	r.disown()
	if r.tempFolder != "" {
		return os.RemoveAll(r.tempFolder)
	}
	return nil
}

func (r *Replica) reload(ctx context.Context) error {
	channel, applied, err := load(ctx, r.cfg.Store)
	if err == nil {
		r.report(func(s *Status) { s.Channel, s.Applied = channel, applied })
	}
	return err
}

// command runs work as the one server that may, with the channel and the progress as they are stored.
func (r *Replica) command(ctx context.Context, work func() error) (err error) {
	r.control.Lock()
	defer r.control.Unlock()
	if r.self, err = r.cfg.History.Server(); err != nil {
		return err
	}
	if r.owner == nil {
		client := r.cfg.Store.Connect(0)
		if err := client.LockName(ctx, lockName, txn.NameExclusive, 0); err != nil {
			client.Close()
			if errors.Is(err, txn.ErrLockTimeout) {
				return errElsewhere.New()
			}
			return err
		}
		r.owner = client
	}
	if !r.running().Applier {
		err = r.reload(ctx)
	}
	if err == nil {
		err = work()
	}
	if r.running() == (Threads{}) {
		r.disown()
	}
	return err
}

func (r *Replica) disown() {
	if r.owner != nil {
		r.owner.Close()
		r.owner = nil
	}
}

func (r *Replica) relayFolder() (_ folder.Folder, err error) {
	if store, isLocal := r.cfg.Store.(txn.JournalStore); isLocal {
		return store.Folder().Sub("relay"), nil
	}
	if r.tempFolder == "" {
		r.tempFolder, err = os.MkdirTemp(r.cfg.TempDirectory, "percolite-relay-")
	}
	return folder.OnDisk(r.tempFolder), err
}

// openRelay begins an empty one if the progress is in another server's.
func (r *Replica) openRelay(ctx context.Context) error {
	applied := r.snapshot().Applied
	if applied.Relay != r.self {
		return r.restart(ctx, r.snapshot().Channel, Progress{Source: applied.Source})
	}
	if r.relay != nil {
		return nil
	}
	in, err := r.relayFolder()
	if err != nil {
		return err
	}
	relay, err := openRelay(in, applied)
	r.report(func(*Status) { r.relay = relay })
	return err
}

// restart stores a channel, with an empty relay log that goes on from a position. No thread may be running.
func (r *Replica) restart(ctx context.Context, channel Channel, from Progress) error {
	in, err := r.relayFolder()
	if err != nil {
		return err
	}
	r.report(func(*Status) { r.relay = nil })
	if err := removeRelay(in); err != nil {
		return err
	}
	from.Relay, from.At = r.self, Place{}
	err = txn.Transact(ctx, r.cfg.Store, func(t txn.Txn) error {
		return errors.Join(put(t, channelKey, channel), from.save(t))
	})
	if err != nil {
		return err
	}
	r.report(func(s *Status) { s.Channel, s.Applied = channel, from })
	return r.openRelay(ctx)
}

func (r *Replica) saveChannel(ctx context.Context, channel Channel) error {
	err := txn.Transact(ctx, r.cfg.Store, func(t txn.Txn) error { return put(t, channelKey, channel) })
	if err == nil {
		r.report(func(s *Status) { s.Channel = channel })
	}
	return err
}

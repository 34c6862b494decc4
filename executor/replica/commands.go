package replica

import (
	"context"
	"maps"
	"strings"

	"github.com/percolite/percolite/executor/replay"
	"github.com/percolite/percolite/sql/binlog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/sysvar"
	"github.com/percolite/percolite/sql/value"
)

var (
	errNoSource = sqlerr.Define(1200, "HY000",
		"The server is not configured as replica; fix in config file or with CHANGE REPLICATION SOURCE TO")
	errNoServerID = sqlerr.Define(1794, "HY000",
		"Replica is not configured or failed to initialize properly. You must at least set --server-id")
	errReceiverRunning = sqlerr.Define(3021, "HY000", "This operation cannot be performed with a running replica "+
		"io thread; run STOP REPLICA IO_THREAD FOR CHANNEL '' first.")
	errApplierRunning = sqlerr.Define(3085, "HY000", "This operation cannot be performed with a running replica "+
		"sql thread; run STOP REPLICA SQL_THREAD FOR CHANNEL '' first.")
	errRunning = sqlerr.Define(3081, "HY000",
		"This operation cannot be performed with running replication threads; run STOP REPLICA FOR CHANNEL '' first")
	errBadPattern = sqlerr.Define(3067, "HY000", "Supplied filter list contains a value which is not in the "+
		"required format 'db_pattern.table_pattern'")
)

func (r *Replica) running() Threads { return r.snapshot().Running }

func (r *Replica) requireStopped(needed Threads) error {
	running := r.running()
	switch receiver, applier := needed.Receiver && running.Receiver, needed.Applier && running.Applier; {
	case needed.Receiver && needed.Applier && (receiver || applier):
		return errRunning.New()
	case receiver:
		return errReceiverRunning.New()
	case applier:
		return errApplierRunning.New()
	}
	return nil
}

// ChangeSource is CHANGE REPLICATION SOURCE. With both threads stopped it discards the relay log, as MySQL does.
func (r *Replica) ChangeSource(ctx context.Context, options []parse.Option) error {
	return r.command(ctx, func() error {
		now := r.snapshot()
		change, err := newChange(now.Channel, now.Applied.Source, options)
		if err == nil {
			err = r.requireStopped(change.touches)
		}
		switch {
		case err != nil:
			return err
		case now.Running != Threads{}:
			return r.saveChannel(ctx, change.Channel)
		}
		return r.restart(ctx, change.Channel, Progress{Source: change.from})
	})
}

// ChangeFilter is CHANGE REPLICATION FILTER.
func (r *Replica) ChangeFilter(ctx context.Context, rules map[string][]string) error {
	for _, pattern := range append(rules["wild_do_table"], rules["wild_ignore_table"]...) {
		if !strings.Contains(pattern, ".") {
			return errBadPattern.New()
		}
	}
	return r.command(ctx, func() error {
		if err := r.requireStopped(Threads{Applier: true}); err != nil {
			return err
		}
		channel := r.snapshot().Channel
		filter := replay.Filter{}
		maps.Copy(filter, channel.Filter)
		maps.Copy(filter, rules)
		channel.Filter = filter
		return r.saveChannel(ctx, channel)
	})
}

// filterOf returns the rules that are in force. It has no kind without any.
func (r *Replica) filterOf(channel *Channel) replay.Filter {
	filter := replay.Filter{}
	for _, kind := range sysvar.FilterRules {
		rules, changed := channel.Filter[kind]
		if option := r.cfg.Globals.Named("replicate_" + kind).Str(); !changed && option != "" {
			rules = strings.Split(option, ",")
		}
		if len(rules) > 0 {
			filter[kind] = rules
		}
	}
	return filter
}

// Reset is RESET REPLICA. With all, the replica forgets its source too.
func (r *Replica) Reset(ctx context.Context, all bool) error {
	return r.command(ctx, func() error {
		if err := r.requireStopped(Threads{true, true}); err != nil {
			return err
		}
		channel := r.snapshot().Channel
		if all {
			channel = newChannel()
		}
		channel.Started = Threads{}
		r.report(func(s *Status) { *s = Status{Channel: s.Channel, Applied: s.Applied, Transactions: s.Transactions} })
		return r.restart(ctx, channel, Progress{Source: binlog.Position{Offset: int64(len(binlog.Magic))}})
	})
}

// Start is START REPLICA. An applier with an end is not started again by the next run.
func (r *Replica) Start(ctx context.Context, threads Threads, until Until) error {
	return r.command(ctx, func() error {
		channel := r.snapshot().Channel
		if channel.Host == "" {
			return errNoSource.New()
		}
		if r.cfg.Globals.Settings().Replication.ServerID == 0 {
			return errNoServerID.New()
		}
		channel.Started.Receiver = channel.Started.Receiver || threads.Receiver
		if threads.Applier && !r.running().Applier {
			channel.Started.Applier = until.Name() == ""
		}
		if err := r.saveChannel(ctx, channel); err != nil {
			return err
		}
		return r.start(ctx, threads, until)
	})
}

// Stop is STOP REPLICA. The threads stay stopped in later runs.
func (r *Replica) Stop(ctx context.Context, threads Threads) error {
	return r.command(ctx, func() error {
		r.stop(threads)
		channel := r.snapshot().Channel
		if channel.Host == "" {
			return nil
		}
		channel.Started.Receiver = channel.Started.Receiver && !threads.Receiver
		channel.Started.Applier = channel.Started.Applier && !threads.Applier
		return r.saveChannel(ctx, channel)
	})
}

func (r *Replica) start(ctx context.Context, threads Threads, until Until) error {
	if err := r.openRelay(ctx); err != nil {
		return err
	}
	now := r.snapshot()
	if threads.Receiver && !now.Running.Receiver {
		r.report(func(s *Status) { s.Running.Receiver, s.ReceiverError = true, Failure{} })
		receiver := &receiver{Replica: r, self: r.self, channel: now.Channel, relay: r.relay}
		r.receiver = r.spawn("receiver", receiver.run, func(s *Status, failure Failure) {
			s.Running.Receiver, s.Connected, s.SemiSync = false, false, false
			if failure.Code != 0 {
				s.ReceiverError = failure
			}
		})
	}
	if threads.Applier && !now.Running.Applier {
		r.report(func(s *Status) { s.Running.Applier, s.ApplierError, s.Until = true, Failure{}, until })
		r.applier = r.spawn("applier", r.newApplier(&now, until), func(s *Status, failure Failure) {
			s.Running.Applier, s.ApplierError, s.applying, s.delayedUntil = false, failure, 0, 0
		})
	}
	return nil
}

// newApplier returns the work of the applier's thread. It uses up sql_replica_skip_counter.
func (r *Replica) newApplier(now *Status, until Until) func(context.Context) error {
	relay, delay := r.relay, now.Delay
	counter, _ := sysvar.Lookup("sql_replica_skip_counter")
	feed := &relayFeed{relay: relay, applied: now.Applied}
	a := &applier{
		cfg: &r.cfg, feed: feed, filter: r.filterOf(&now.Channel), until: until, delay: delay, done: now.Applied,
		skip: int(r.cfg.Globals.Get(counter).Uint()), save: Progress.save,
		beginning: func(t *transaction, delayed bool) {
			r.report(func(s *Status) {
				s.applying, s.delayedUntil = int64(t.origin.Time), 0
				if delayed {
					s.delayedUntil = t.committed.Add(delay).Unix()
				}
			})
		},
		committed: func(last *transaction, count int) {
			r.report(func(s *Status) { s.Applied, s.Transactions = last.end, s.Transactions+int64(count) })
			relay.removeBefore(last.end.At.File)
		},
	}
	r.cfg.Globals.Set(counter, value.Uint(0))
	return func(ctx context.Context) error {
		defer feed.close()
		return a.run(ctx)
	}
}

func (r *Replica) spawn(name string, run func(context.Context) error, ended func(*Status, Failure)) *thread {
	ctx, stop := context.WithCancel(context.Background())
	t := &thread{stop: stop, done: make(chan struct{})}
	go func() {
		defer close(t.done)
		defer stop()
		var failure Failure
		if err := run(ctx); err != nil && ctx.Err() == nil {
			failure = newFailure(sqlerr.From(err))
			r.cfg.Log.Error("the replica's "+name+" has stopped", "code", failure.Code, "error", failure.Message)
		}
		r.report(func(s *Status) { ended(s, failure) })
	}()
	return t
}

func (r *Replica) stop(threads Threads) {
	if threads.Receiver {
		r.receiver.end()
	}
	if threads.Applier {
		r.applier.end()
	}
}

// end does nothing to a nil thread.
func (t *thread) end() {
	if t != nil {
		t.stop()
		<-t.done
	}
}

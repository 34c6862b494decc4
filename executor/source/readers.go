package source

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/percolite/percolite/sql/sysvar"
	"github.com/percolite/percolite/txn"
)

// readers are the running dumps, and what those of semi-synchronous replicas have acknowledged.
type readers struct {
	count atomic.Int32

	mu    sync.Mutex
	dumps []*dump
	// acknowledged is the place up to which enough replicas have had the log. It stays when they leave.
	acknowledged place
	// changed, unless nil, is closed when that moves, and at each look.
	changed chan struct{}
	// lapsed is set once a wait has timed out. Commits then do not wait, until replicas have reached resumeAt.
	lapsed   bool
	resumeAt place
	figures  SemiSync
}

// receipts are what one replica has confirmed.
type receipts struct {
	// requested is the last place for which one was asked, and acknowledged the last that came.
	requested, acknowledged place
	// passed ends the last transaction that was not sent, because the replica had it.
	passed place
}

func (r *receipts) has() place {
	if r.acknowledged.isBefore(r.requested) || r.passed.isBefore(r.acknowledged) {
		return r.acknowledged
	}
	return r.passed
}

// add ends any dump to the same replica, which has not yet noticed that its connection is dead.
func (r *readers) add(d *dump) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, old := range r.dumps {
		if old.isSameReplica(&d.Reader) {
			old.cancel(errFatal.New("A replica with the same server_uuid/server_id as this replica has connected"))
			old.replaced = true
		}
	}
	r.dumps = append(r.dumps, d)
	r.count.Add(1)
}

func (r *readers) remove(d *dump) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.dumps = slices.DeleteFunc(r.dumps, func(other *dump) bool { return other == d })
	r.count.Add(-1)
}

// note changes the receipts of a dump, and lets go of the commits that were waiting for that.
func (r *readers) note(settings *sysvar.Replication, change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
	places := r.places()
	if len(places) < settings.SemiSyncReplicas {
		return
	}
	slices.SortFunc(places, place.compare)
	if reached := places[len(places)-settings.SemiSyncReplicas]; r.acknowledged.isBefore(reached) {
		r.acknowledged = reached
		r.lapsed = r.lapsed && reached.isBefore(r.resumeAt)
		r.broadcast()
	}
}

// places has what each semi-synchronous replica has.
func (r *readers) places() (places []place) {
	for _, d := range r.dumps {
		if d.SemiSync && !d.replaced {
			places = append(places, d.receipts.has())
		}
	}
	return places
}

func (r *readers) broadcast() {
	if r.changed != nil {
		close(r.changed)
		r.changed = nil
	}
}

// look has the waiting commits look at the settings again. It keeps resumeAt near the end of the log.
func (r *readers) look(settings *sysvar.Replication, lastCommit place) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lapsed, r.resumeAt = r.lapsed && settings.SemiSyncSource, lastCommit
	r.broadcast()
}

func (r *readers) forgetAcknowledged() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.acknowledged, r.resumeAt = place{}, place{}
	for _, d := range r.dumps {
		d.replaced = true
	}
}

func (r *readers) isActive(settings *sysvar.Replication) bool {
	return settings.SemiSyncSource && !r.lapsed &&
		(settings.SemiSyncAlone || len(r.places()) >= settings.SemiSyncReplicas)
}

// pending returns nil if a commit at target need wait no longer, and otherwise what to wait for.
func (r *readers) pending(settings *sysvar.Replication, target place) <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case !r.acknowledged.isBefore(target):
		r.figures.Acknowledged++
	case !r.isActive(settings):
		r.figures.Unacknowledged++
	default:
		if r.changed == nil {
			r.changed = make(chan struct{})
		}
		return r.changed
	}
	return nil
}

func (r *readers) lapse(target place) (first bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.lapsed || !r.acknowledged.isBefore(target) {
		return false
	}
	r.lapsed, r.resumeAt = true, target
	r.figures.Lapses++
	r.broadcast()
	return true
}

// AwaitReplicas returns once enough replicas have received every commit that was durable at the call, if commits
// are semi-synchronous. A wait that is interrupted leaves it unknown whether they will outlast this machine.
func (l *Log) AwaitReplicas(ctx context.Context) error {
	if !l.settings().SemiSyncSource {
		return nil
	}
	if err := l.CatchUp(); err != nil {
		return errors.Join(txn.ErrUndetermined, err)
	}
	target := l.tip.Load().lastCommit
	timeout := time.NewTimer(l.settings().SemiSyncTimeout)
	defer timeout.Stop()
	for {
		changed := l.readers.pending(l.settings(), target)
		if changed == nil {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return txn.ErrUndetermined
		case <-timeout.C:
			if l.readers.lapse(target) {
				l.cfg.Log.Warn("no replica has answered in time, so commits no longer wait until one has caught up")
			}
		}
	}
}

// SemiSync has the figures of semi-synchronous commits.
type SemiSync struct {
	// Active is set if commits wait now, and Replicas counts those that can answer.
	Active   bool
	Replicas int
	// Lapses counts the timeouts that ended the waiting, and the others count commits.
	Lapses, Acknowledged, Unacknowledged int64
}

// SemiSync returns the figures as they are now.
func (l *Log) SemiSync() SemiSync {
	r := &l.readers
	r.mu.Lock()
	defer r.mu.Unlock()
	figures := r.figures
	figures.Active, figures.Replicas = r.isActive(l.settings()), len(r.places())
	return figures
}

// Replicas lists the readers that have registered as replicas.
func (l *Log) Replicas() (replicas []Reader) {
	l.readers.mu.Lock()
	defer l.readers.mu.Unlock()
	for _, d := range l.readers.dumps {
		if d.Registration != nil && !d.replaced {
			replicas = append(replicas, d.Reader)
		}
	}
	slices.SortFunc(replicas, func(a, b Reader) int { return cmp.Compare(a.ServerID, b.ServerID) })
	return replicas
}

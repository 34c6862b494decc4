package replica

import (
	"context"
	"time"

	"github.com/percolite/percolite/sql/binlog"
	"github.com/percolite/percolite/sql/gtid"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

// A Status is the replica as of one moment.
type Status struct {
	Channel
	Running Threads
	Until   Until
	// Connected is set while events can arrive, and SemiSync if the source then waits for them to.
	Connected, SemiSync         bool
	ReceiverError, ApplierError Failure
	SourceID                    uint64
	SourceUUID                  string
	Applied                     Progress
	// Transactions counts those that this run has applied or passed.
	Transactions int64

	// These are Unix seconds: how far this clock is ahead of the source's, the source's
	// time of what is being applied, and the end of the applier's delay. The last may be zero.
	clockLead, applying, delayedUntil int64
}

// A Failure is the last error of a thread. Its Code is zero if there is none.
type Failure struct {
	Code    uint16
	Message string
	At      time.Time
}

func newFailure(err *sqlerr.Error) Failure { return Failure{err.Code, err.Message, time.Now()} }

// A Report is a Status with what follows from it.
type Report struct {
	Status
	Received   binlog.Position
	Retrieved  gtid.Set
	RelayFile  string
	RelayBytes int64
	// CaughtUp is set if all that was received has been applied.
	CaughtUp bool
	// Lag and DelayLeft are in seconds, and negative if they are unknown.
	Lag, DelayLeft int64
}

func (r *Replica) report(change func(*Status)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.status)
	if r.changed != nil {
		close(r.changed)
		r.changed = nil
	}
}

func (r *Replica) snapshot() Status {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.status
}

// Report describes the replica, with the rules of its options among those of its filter.
// Another server of the store may have changed it, if this one is not running it.
func (r *Replica) Report(ctx context.Context) (report Report, err error) {
	if r.control.TryLock() {
		if r.owner == nil {
			err = r.reload(ctx)
		}
		r.control.Unlock()
	}
	report = r.describe()
	report.Filter = r.filterOf(&report.Channel)
	return report, err
}

func (r *Replica) describe() Report {
	r.mu.Lock()
	report, relay := Report{Status: r.status, CaughtUp: true, Lag: -1, DelayLeft: -1}, r.relay
	r.mu.Unlock()
	report.Received = report.Applied.Source
	if at := report.Applied.At; relay != nil {
		report.Received, report.Retrieved, report.RelayBytes = relay.state()
		_, more := relay.endAfter(at)
		report.CaughtUp, report.RelayFile = more != nil, relayName(max(at.File, 1))
	}
	now := time.Now().Unix()
	switch {
	case !report.Running.Applier:
	case !report.CaughtUp && report.applying != 0:
		report.Lag = max(now-report.clockLead-report.applying, 0)
	case report.Connected:
		report.Lag = 0
	}
	if report.CaughtUp { // what lies between the two is no transaction
		report.Applied.Source = report.Received
	}
	if report.delayedUntil != 0 {
		report.DelayLeft = max(report.delayedUntil-now, 0)
	}
	return report
}

// AwaitPosition is SOURCE_POS_WAIT. It counts the transactions that it has waited for, or gives -1
// at the deadline, which may be nil, or NULL if the applier is not running.
func (r *Replica) AwaitPosition(
	ctx context.Context, target binlog.Position, deadline <-chan time.Time,
) (value.Value, error) {
	// Events between transactions move the position, and are not reported.
	const lookInterval = 100 * time.Millisecond
	for before := r.snapshot().Transactions; ; {
		changed := r.nextReport()
		switch now := r.describe(); {
		case !now.Running.Applier:
			return value.Null, nil
		case reaches(now.Applied.Source, target):
			return value.Int(now.Transactions - before), nil
		}
		select {
		case <-changed:
		case <-time.After(lookInterval):
		case <-deadline:
			return value.Int(-1), nil
		case <-ctx.Done():
			return value.Null, context.Cause(ctx)
		}
	}
}

func (r *Replica) nextReport() <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.changed == nil {
		r.changed = make(chan struct{})
	}
	return r.changed
}

// IsSemiSync reports whether the source waits for this replica now.
func (r *Replica) IsSemiSync() bool { return r.snapshot().SemiSync }

// Measure describes a replica that has a source. A lag that is unknown is left out.
func (r *Replica) Measure() []txn.Measurement {
	now := r.describe()
	if now.Host == "" {
		return nil
	}
	oneIf := map[bool]float64{true: 1}
	all := []txn.Measurement{
		{Name: "replica_connected", Help: "1 if the replica is connected to its source.", Value: oneIf[now.Connected]},
		{Name: "replica_applying", Help: "1 if the applier is running.", Value: oneIf[now.Running.Applier]},
		{Name: "replica_receiver_error", Help: "The number of the receiver's error, or 0.",
			Value: float64(now.ReceiverError.Code)},
		{Name: "replica_applier_error", Help: "The number of the error that stopped the applier, or 0.",
			Value: float64(now.ApplierError.Code)},
		{Name: "replica_relay_bytes", Help: "Size of the relay log.", Value: float64(now.RelayBytes)},
		{Name: "replica_transactions_total", Help: "The source's transactions that were applied or passed.",
			Value: float64(now.Transactions)},
	}
	if now.Lag < 0 {
		return all
	}
	return append(all, txn.Measurement{
		Name: "replica_lag_seconds", Help: "Age of the transaction being applied.", Value: float64(now.Lag),
	})
}

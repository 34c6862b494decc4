package record

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"
	"time"

	"github.com/percolite/percolite/executor/source"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/gtid"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/txn"
)

var (
	errExecutedMeanwhile = sqlerr.Define(1105, "HY000", "Another session has executed %s meanwhile")
	errCannotSetPurged   = sqlerr.Define(3546, "HY000", "@@GLOBAL.GTID_PURGED cannot be changed: %s")
)

// A GTID that was given to a transaction, by gtid_next or by a source, is added to this key by that very
// transaction. Those that the log gives follow from its journals, so ordinary commits have no key in common.
var executedKey = []byte{catalog.KeyspaceReplication, 'g'}

// A History is what the sessions of a server share: the GTIDs that it has executed, and its log.
// It is safe for concurrent use.
type History struct {
	// Log is nil if the server keeps none.
	Log *source.Log
	// Server returns the server's UUID, which is made at the first call.
	Server func() (gtid.UUID, error)

	store   txn.Store
	layouts layouts

	mu sync.Mutex
	// changed, unless nil, is closed when this server adds to executedKey.
	changed chan struct{}
}

// DefaultName is what the log's files are called, unless log_bin gives a name.
const DefaultName = "binlog"

// OpenHistory starts a log whose files begin with base, or keeps none if that is empty. cfg needs no Store or Server.
func OpenHistory(ctx context.Context, store txn.Store, base string, cfg source.Config) (*History, error) {
	h := &History{store: store, Server: sync.OnceValues(func() (gtid.UUID, error) { return gtid.NewUUID(), nil })}
	journals, hasJournals := store.(txn.JournalStore)
	if !hasJournals && base != "" {
		return nil, errors.New("a cluster replicates by itself, and has no binary log: leave out --log-bin")
	} else if !hasJournals {
		return h, nil
	}
	h.Server = sync.OnceValues(func() (gtid.UUID, error) { return ownUUID(journals) })
	cfg.Store, cfg.Server = journals, h.Server
	log, err := source.Recover(cfg)
	if err != nil {
		return nil, err
	}
	if log.WasKept() != (base != "") {
		if err := checkNonePrepared(ctx, store); err != nil {
			return nil, errors.Join(err, log.Abandon())
		}
	}
	if base == "" {
		return h, log.Retire(func(logged gtid.Set) error {
			return h.changeStored(ctx, func(stored gtid.Set) (gtid.Set, error) {
				stored.AddAll(logged)
				return stored, nil
			})
		})
	}
	stored, err := h.stored(ctx)
	if err != nil {
		return nil, errors.Join(err, log.Abandon())
	}
	h.Log = log
	return h, log.Start(base, stored)
}

// checkNonePrepared guards the switching of the log: a branch has a journal only if it was prepared with the log on.
func checkNonePrepared(ctx context.Context, store txn.Store) error {
	prepared, err := store.PreparedBranches(ctx)
	if err == nil && len(prepared) > 0 {
		err = errors.New("--log-bin cannot be switched while an XA transaction is prepared: " +
			"start the server as before, and commit or roll back what XA RECOVER lists")
	}
	return err
}

// ownUUID keeps the UUID in a file that no backup has, as MySQL does, so that a copy is another server.
func ownUUID(store txn.JournalStore) (gtid.UUID, error) {
	const file, prefix = "auto.cnf", "server-uuid="
	contents, err := store.Folder().ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		uuid := gtid.NewUUID()
		return uuid, store.Folder().WriteFile(file, fmt.Appendf(nil, "[auto]\n%s%s\n", prefix, uuid))
	}
	_, text, _ := strings.Cut(string(contents), prefix)
	uuid, valid := gtid.ParseUUID(strings.TrimSpace(text))
	if err == nil && !valid {
		err = fmt.Errorf("%s holds no UUID", store.Folder().Path(file))
	}
	return uuid, err
}

// Close closes the log. No session may be open.
func (h *History) Close() error {
	if h.Log == nil {
		return nil
	}
	return h.Log.Close()
}

func (h *History) stored(ctx context.Context) (set gtid.Set, err error) {
	err = txn.Transact(ctx, h.store, func(t txn.Txn) error {
		stored, err := t.Get(executedKey, txn.Read{})
		if err == nil {
			set, err = gtid.DecodeSet(stored)
		}
		return err
	})
	return set, err
}

func (h *History) changeStored(ctx context.Context, change func(gtid.Set) (gtid.Set, error)) error {
	defer h.notify()
	return txn.Transact(ctx, h.store, func(t txn.Txn) error { return changeStoredIn(t, change) })
}

func changeStoredIn(t txn.Txn, change func(gtid.Set) (gtid.Set, error)) error {
	stored, err := t.GetLocked(executedKey, txn.Read{Intent: txn.ForUpdate, Constraint: true})
	if err != nil {
		return err
	}
	set, err := gtid.DecodeSet(stored)
	if err == nil {
		set, err = change(set)
	}
	if err != nil {
		return err
	}
	return t.Put(executedKey, set.Encode(nil))
}

// markExecuted fails if any of the GTIDs is there already, so that nothing is applied twice.
func markExecuted(t txn.Txn, added gtid.Set) error {
	return changeStoredIn(t, func(set gtid.Set) (gtid.Set, error) {
		if again := added.Minus(added.Minus(set)); len(again) > 0 {
			return nil, errExecutedMeanwhile.New(again)
		}
		set.AddAll(added)
		return set, nil
	})
}

// Status is that of the log, with the GTIDs that were executed without it. Those count as purged.
func (h *History) Status(ctx context.Context) (source.Status, error) {
	stored, err := h.stored(ctx)
	if err != nil || h.Log == nil {
		return source.Status{Logged: stored, Purged: stored}, err
	}
	status, err := h.Log.Status()
	if err == nil {
		status.Purged.AddAll(stored.Minus(status.Logged))
		status.Logged.AddAll(stored)
	}
	return status, err
}

// Executed is gtid_executed.
func (h *History) Executed(ctx context.Context) (gtid.Set, error) {
	status, err := h.Status(ctx)
	return status.Logged, err
}

// SetPurged is SET GLOBAL gtid_purged. Without a log it checks nothing, so that any dump can be loaded again.
func (h *History) SetPurged(ctx context.Context, text string) error {
	text, adds := strings.CutPrefix(strings.TrimSpace(text), "+")
	added, err := gtid.ParseSet(text)
	if err != nil {
		return err
	}
	if h.Log != nil {
		if added, err = h.checkPurged(ctx, added, adds); err != nil || len(added) == 0 {
			return err
		}
	}
	err = h.changeStored(ctx, func(stored gtid.Set) (gtid.Set, error) {
		if !adds && h.Log == nil {
			return added, nil
		}
		stored.AddAll(added)
		return stored, nil
	})
	if err != nil || h.Log == nil {
		return err
	}
	return h.Log.Rotate(added)
}

func (h *History) checkPurged(ctx context.Context, given gtid.Set, adds bool) (added gtid.Set, err error) {
	status, err := h.Status(ctx)
	if err != nil {
		return nil, err
	}
	if !adds && !given.Covers(status.Purged) {
		return nil, errCannotSetPurged.New("the new value must be a superset of the old value")
	} else if !adds {
		given = given.Minus(status.Purged)
	}
	if !given.Minus(status.Logged).Covers(given) {
		return nil, errCannotSetPurged.New("the added gtid set must not overlap with @@GLOBAL.GTID_EXECUTED")
	}
	return given, nil
}

// Reset is RESET BINARY LOGS AND GTIDS.
func (h *History) Reset(ctx context.Context, firstFile int) error {
	err := h.changeStored(ctx, func(gtid.Set) (gtid.Set, error) { return nil, nil })
	if err != nil || h.Log == nil {
		return err
	}
	return h.Log.Reset(firstFile)
}

func (h *History) notify() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.changed != nil {
		close(h.changed)
		h.changed = nil
	}
}

func (h *History) nextChange() <-chan struct{} {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.changed == nil {
		h.changed = make(chan struct{})
	}
	return h.changed
}

// Await reports whether a set has been executed before the deadline, which may be nil.
func (h *History) Await(ctx context.Context, set gtid.Set, deadline <-chan time.Time) (bool, error) {
	// Other servers of the store tell nobody what they execute.
	const lookInterval = 200 * time.Millisecond
	for {
		changed := h.nextChange()
		status, err := h.Status(ctx)
		if err != nil || status.Logged.Covers(set) {
			return err == nil, err
		}
		select {
		case <-changed:
		case <-status.Changed:
		case <-time.After(lookInterval):
		case <-deadline:
			return false, nil
		case <-ctx.Done():
			return false, context.Cause(ctx)
		}
	}
}

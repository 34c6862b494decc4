package txnrun

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const minProgress = 10 // times each of a workload's goals must be reached

// A workload is a random step that all workers repeat, and the rules it must keep.
// Steps check what they read as they go; check judges what is left at the end.
type workload struct {
	name  string
	setup []string
	goals []string
	step  func(w *worker)
	check func(w *worker)
}

// A trial is the state that the workers of one workload share.
type trial struct {
	db                       target
	seed                     uint64
	workers                  int
	optimistic, serializable bool
	// checksAtCommit is set for a store that has no range locks.
	checksAtCommit bool

	ids    atomic.Int64
	failed atomic.Bool

	mu     sync.Mutex // also guards the workload's record of what was acknowledged
	counts map[string]int
	// progressAt is the time of the last commit, and longestStall the most between two.
	progressAt   time.Time
	longestStall time.Duration
}

type worker struct {
	*client
	*trial
	id     int
	second *client // another connection, for this worker alone
}

func history(args []string, t *Tally) error {
	flags := flag.NewFlagSet("history", flag.ExitOnError)
	port := flags.Int("port", 0, "server port on 127.0.0.1 (required)")
	mode := flags.String("mode", "pessimistic", "pessimistic or optimistic")
	level := flags.String("isolation", "rr", "rr or serializable")
	seconds := flags.Float64("seconds", 16, "running time, shared out among the workloads")
	workers := flags.Int("workers", 6, "connections at work")
	cluster := flags.Bool("tikv", false, "accept 1213 from COMMIT, where TiKV checks ranges")
	only := flags.String("run", "", "run only the workloads whose name matches this pattern")
	init := flags.String("init", "", "SQL to run on each connection, after mode and isolation are set")
	seed := flags.Uint64("seed", uint64(time.Now().UnixMilli()), "seed of the random choices")
	_ = flags.Parse(args) // exits on error
	optimistic, serializable := *mode == "optimistic", *level == "serializable"
	if *port == 0 || flags.NArg() > 0 || !optimistic && *mode != "pessimistic" || !serializable && *level != "rr" {
		return errors.New(usage)
	}
	// No transaction here is long, so a lock wait timeout means a leaked lock or a missed deadlock.
	db := target{port: *port, init: []string{setIsolation[*level], "SET innodb_lock_wait_timeout = 20"}}
	all := []workload{bank(), counter(), uniqueKeys(), foreignKeys(), readYourCommit(*workers)}
	all = append(all, bookings(), quotas(), nextNumbers(), copyThenDelete())
	if optimistic {
		db.init = append(db.init, "SET tidb_txn_mode = 'optimistic'")
	} else {
		all = append(all, jobQueue())
	}
	if serializable {
		all = append(all, writeSkew(), phantom())
	}
	db.init = append(db.init, split(*init, ";")...)
	chosen, err := regexp.Compile(*only)
	if err != nil {
		return err
	}
	all = slices.DeleteFunc(all, func(l workload) bool { return !chosen.MatchString(l.name) })

	fmt.Println("seed", *seed)
	for _, load := range all {
		tr := &trial{db: db, seed: *seed, optimistic: optimistic, serializable: serializable, counts: map[string]int{}}
		tr.workers, tr.checksAtCommit = *workers, *cluster
		err := tr.db.create(strings.ReplaceAll(load.name, "-", "_"), load.setup...)
		if err == nil {
			err = cmp.Or(tr.run(load, time.Duration(*seconds*float64(time.Second))/time.Duration(len(all))), tr.db.drop())
		}
		t.record(load.name, tr.summary(load), err)
	}
	return nil
}

func (tr *trial) run(load workload, share time.Duration) error {
	var team []*worker
	for id := range tr.workers {
		var both [2]*client
		for i := range both {
			c, err := newClient(tr.db, tr.seed, uint64(id))
			if err != nil {
				return err
			}
			defer c.close()
			both[i] = c
		}
		team = append(team, &worker{both[0], tr, id, both[1]})
	}
	// A slow machine gets up to five more seconds to reach the goals.
	start := time.Now()
	running := func() bool {
		elapsed := time.Since(start)
		return !tr.failed.Load() && (elapsed < share || elapsed < share+5*time.Second && !tr.progressed(load))
	}
	failures := make(chan error, tr.workers)
	var wg sync.WaitGroup
	for _, w := range team {
		wg.Go(func() {
			for running() {
				load.step(w)
				if err := cmp.Or(w.err, w.second.err); err != nil {
					tr.failed.Store(true)
					failures <- err
					w.sever() // free whoever waits for its locks
					w.second.sever()
				}
			}
		})
	}
	wg.Wait()
	if len(failures) > 0 {
		return <-failures
	}
	w := team[0]
	load.check(w)
	w.require(tr.progressed(load), "too little progress, want %d of each goal: %s", minProgress, tr.summary(load))
	return cmp.Or(w.err, w.second.err)
}

func (tr *trial) progressed(load workload) bool {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	return !slices.ContainsFunc(load.goals, func(goal string) bool { return tr.counts[goal] < minProgress })
}

func (tr *trial) summary(load workload) (text string) {
	for _, goal := range load.goals {
		text += fmt.Sprintf("%d %s, ", tr.counts[goal], goal)
	}
	return text + fmt.Sprintf("%d aborted, at most %v between commits", tr.counts["aborted"],
		tr.longestStall.Round(time.Millisecond))
}

func (tr *trial) newID() int { return int(tr.ids.Add(1)) }

func (tr *trial) locked(f func()) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	f()
}

func (tr *trial) count(goal string) {
	tr.locked(func() {
		tr.counts[goal]++
		if goal == "aborted" {
			return
		}
		if !tr.progressAt.IsZero() {
			tr.longestStall = max(tr.longestStall, time.Since(tr.progressAt))
		}
		tr.progressAt = time.Now()
	})
}

// readsAreGuarded reports whether a value from a plain read may safely be written back.
func (tr *trial) readsAreGuarded() bool { return tr.optimistic || tr.serializable }

// overwrite stores a value that was computed from a plain read. Where such reads are checked
// at commit, the row may have that value by now, and it is the commit that must fail.
func (w *worker) overwrite(format string, args ...any) {
	if w.checksAtCommit && !w.optimistic {
		w.do(format, args...)
	} else {
		w.change(format, args...)
	}
}

// transact runs body in a transaction, and counts the goal if that commits.
//
// The only aborts it accepts are the constraint errors named, a deadlock in a
// pessimistic statement, and a write conflict in an optimistic COMMIT. On TiKV any COMMIT can lose.
func (w *worker) transact(goal string, body func(), constraints ...int) bool {
	inStatement, inCommit := append([]int{errDeadlock}, constraints...), []int(nil)
	if w.optimistic {
		inStatement, inCommit = constraints, append([]int{errWriteConflict}, constraints...)
	} else if w.checksAtCommit {
		inCommit = []int{errDeadlock}
	}
	w.do("BEGIN")
	body()
	accepted := inStatement
	if w.err == nil {
		w.do("COMMIT")
		accepted = inCommit
	}
	if w.err == nil {
		w.count(goal)
		return true
	}
	if w.forgive(accepted...) {
		w.count("aborted")
	}
	return false
}

// abandon runs body in a transaction and rolls that back.
func (w *worker) abandon(body func()) {
	w.do("BEGIN")
	body()
	w.do("ROLLBACK")
	if !w.optimistic {
		w.forgive(errDeadlock)
	}
}

package tikv_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/percolite/percolite/txn"
)

// TestContract plays testdata/contract, which says what every Store promises.
//
//	== a script's name
//	a: begin; put k 1          clients a, c, ... are on one server, and b, d, ... on another
//	b: begin; getlocked k => blocks
//	a: commit
//	b: => 1
//
// Each line is a statement. The outcome after => is that of its last verb, and is "ok" if not given.
func TestContract(t *testing.T) {
	files, err := filepath.Glob("testdata/contract/*.txt")
	must(t, err)
	protocols := map[string]txn.Protocols{"1pc": {OnePhase: true}, "async": {Async: true}, "2pc": {}}
	eachStore(t, func(t *testing.T, servers []txn.Store) {
		for _, file := range files {
			text, err := os.ReadFile(file)
			must(t, err)
			for _, script := range strings.Split(string(text), "\n== ")[1:] {
				lines := strings.Split(script, "\n")
				for name, protocol := range protocols {
					t.Run(lines[0]+"/"+name, func(t *testing.T) {
						t.Parallel()
						play(t, servers, protocol, lines[1:])
					})
				}
			}
		}
	})
}

var (
	lastActor      atomic.Uint64
	errInterrupted = errors.New("interrupted")
)

// A stage is what the actors of one script share. Their keys and names begin with prefix.
type stage struct {
	servers   []txn.Store
	protocols txn.Protocols
	prefix    string
	actors    map[string]*actor
	// noted is the timestamp that "note" took, for "begin asof".
	noted uint64
}

type actor struct {
	*stage
	id        uint64
	store     txn.Store
	client    txn.Client
	tx        txn.Txn
	mark      txn.Mark
	ctx       context.Context
	interrupt context.CancelCauseFunc
	outcome   chan string
}

func play(t *testing.T, servers []txn.Store, protocols txn.Protocols, lines []string) {
	s := &stage{servers: servers, protocols: protocols, actors: map[string]*actor{}}
	s.prefix = fmt.Sprintf("contract/%d/%d/", time.Now().UnixNano(), lastActor.Add(1))
	for _, line := range lines {
		if line == "" || line[0] == '#' {
			continue
		}
		name, step, _ := strings.Cut(line, ":")
		verbs, want, stated := strings.Cut(step, "=>")
		if want = strings.TrimSpace(want); !stated {
			want = "ok"
		}
		if got := s.actor(t, name).step(t, strings.TrimSpace(verbs), want); got != want {
			t.Fatalf("%s\ngot %s", line, got)
		}
	}
}

func (s *stage) actor(t *testing.T, name string) *actor {
	if s.actors[name] == nil {
		a := &actor{stage: s, id: lastActor.Add(1), store: s.servers[int(name[0]-'a')%2], outcome: make(chan string, 1)}
		a.client = connect(t, a.store, a.id)
		s.actors[name] = a
	}
	return s.actors[name]
}

func (a *actor) step(t *testing.T, verbs, want string) (got string) {
	switch verbs {
	case "":
	case "interrupt":
		a.interrupt(errInterrupted)
	default:
		a.ctx, a.interrupt = context.WithCancelCause(t.Context())
		go func() { a.outcome <- a.statement(verbs) }()
	}
	began := time.Now()
	eventually(t, verbs+" ended or waited", func() bool {
		select {
		case got = <-a.outcome:
		default:
			if want == "blocks" && slices.ContainsFunc(a.store.Report().Waits, func(w txn.WaitReport) bool {
				return w.WaiterID == a.id
			}) {
				got = want
			}
		}
		return got != ""
	})
	// A real TiKV reports a wait as it ends an attempt, after a second, and forgets the wait until the next begins.
	if got == "blocks" && time.Since(began) >= time.Second {
		time.Sleep(time.Second / 3)
	}
	return got
}

func (a *actor) statement(verbs string) (outcome string) {
	if a.tx != nil {
		a.tx.BeginStatement(a.ctx, patience)
	}
	var err error
	for verb := range strings.SplitSeq(verbs, ";") {
		words := strings.Fields(verb)
		if outcome, err = a.do(words[0], words[1:]); err != nil {
			break
		}
	}
	if err = errors.Join(err, a.client.WaitDurable()); err != nil {
		return nameOf(err)
	}
	return outcome
}

var errorNames = map[error]string{
	txn.ErrLocked: "locked", txn.ErrLockTimeout: "timeout", txn.ErrDeadlock: "deadlock",
	txn.ErrReadOnly: "read-only", txn.ErrFutureRead: "future", errInterrupted: "interrupted",
}

func nameOf(err error) string {
	if _, lost := errors.AsType[*txn.ConflictError](err); lost {
		return "conflict"
	}
	for known, name := range errorNames {
		if errors.Is(err, known) {
			return name
		}
	}
	return err.Error()
}

func (a *actor) key(name string) []byte { return []byte(a.prefix + name) }

func (a *actor) do(verb string, args []string) (outcome string, err error) {
	has := func(word string) bool { return slices.Contains(args, word) }
	read := txn.Read{Constraint: has("constraint")}
	if has("update") || verb == "lock" || verb == "getlocked" || verb == "search" {
		read.Intent = txn.ForUpdate
	}
	if has("nowait") {
		read.Wait = txn.NoWait
	}
	switch verb {
	case "begin":
		err = a.begin(has)
	case "commit":
		err, a.tx = a.tx.Commit(a.ctx, a.protocols), nil
	case "rollback":
		a.tx.Rollback()
		a.tx = nil
	case "close":
		a.client.Close()
	case "impatient":
		a.tx.BeginStatement(a.ctx, time.Millisecond)
	case "note":
		a.noted = a.tx.ReadTS(txn.Plain)
	case "mark":
		a.mark = a.tx.Mark()
	case "undo":
		a.tx.RollbackTo(a.mark)
	case "put":
		err = a.tx.Put(a.key(args[0]), []byte(args[1]))
	case "delete":
		err = a.tx.Delete(a.key(args[0]))
	case "lock":
		err = a.tx.Lock(a.key(args[0]), read)
	case "get":
		return spell(a.tx.Get(a.key(args[0]), read))
	case "getlocked":
		return spell(a.tx.GetLocked(a.key(args[0]), read))
	case "overtaken":
		overtaken, err := a.tx.Overtaken(a.key(args[0]))
		return fmt.Sprint(overtaken), err
	case "scan":
		return a.list(a.tx.Scan(txn.Span{Start: a.key(args[0]), End: a.key(args[1])}, has("reverse"), read))
	case "search":
		return a.search(txn.Search{Span: txn.Span{Start: a.key(args[0]), End: a.key(args[1])}, Read: read})
	default:
		return a.doName(verb, args)
	}
	return "ok", err
}

func (a *actor) begin(has func(string) bool) (err error) {
	opts := txn.Options{Optimistic: has("optimistic")}
	switch {
	case has("rc"):
		opts.Isolation = txn.ReadCommitted
	case has("asof"):
		opts.AsOf = a.noted
	case has("future"):
		opts.AsOf = 1 << 62
	}
	if a.tx, err = a.client.Begin(a.ctx, opts); err == nil {
		a.tx.BeginStatement(a.ctx, patience)
	}
	return err
}

func spell(value []byte, err error) (string, error) {
	if value == nil {
		return "nil", err
	}
	return string(value), err
}

// search runs as a statement does, again if the store asks for that.
func (a *actor) search(q txn.Search) (string, error) {
	for mark := a.tx.Mark(); ; a.tx.BeginStatement(a.ctx, patience) {
		a.tx.Defer()
		found, err := a.list(a.tx.Search(q))
		if err = a.tx.Confirm(err); !errors.Is(err, txn.ErrStale) {
			return found, err
		}
		a.tx.RollbackTo(mark)
	}
}

func (a *actor) list(it txn.Iterator, err error) (string, error) {
	if err != nil {
		return "", err
	}
	defer it.Close()
	var found []string
	for it.Next() {
		found = append(found, fmt.Sprintf("%s=%s", it.Key()[len(a.prefix):], it.Value()))
	}
	return fmt.Sprint(found), it.Err()
}

var nameModes = map[string]txn.NameMode{
	"use": txn.NameUse, "write": txn.NameWrite, "freeze": txn.NameFreeze, "exclusive": txn.NameExclusive,
}

func (a *actor) doName(verb string, args []string) (string, error) {
	name := a.prefix + args[0]
	switch verb {
	case "lockname":
		return "ok", a.client.LockName(a.ctx, name, nameModes[args[1]], -1)
	case "tryname":
		return "ok", a.client.LockName(a.ctx, name, nameModes[args[1]], 0)
	case "unlockname":
		a.client.UnlockName(name, nameModes[args[1]])
		return "ok", nil
	case "holder":
		id, _ := a.client.NameHolder(name)
		for letter, other := range a.actors {
			if other.id == id {
				return letter, nil
			}
		}
		return "nobody", nil
	}
	return "", fmt.Errorf("unknown verb %q", verb)
}

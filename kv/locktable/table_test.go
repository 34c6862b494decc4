package locktable

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percolite/percolite/kv/span"
)

// TestScripts plays testdata/waits.txt, whose head describes the format.
func TestScripts(t *testing.T) {
	text, err := os.ReadFile("testdata/waits.txt")
	if err != nil {
		t.Fatal(err)
	}
	for _, script := range strings.Split(string(text), "\n== ")[1:] {
		lines := strings.Split(script, "\n")
		t.Run(lines[0], func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { play(t, lines[1:]) })
		})
	}
}

type player struct {
	table  *Table
	owners map[string]*Owner
	ctx    context.Context

	mu      sync.Mutex
	answers []string
}

func play(t *testing.T, lines []string) {
	ctx, cancel := context.WithCancel(t.Context())
	p := &player{table: New(time.Now), owners: map[string]*Owner{}, ctx: ctx}
	p.table.Prefix = func(key []byte) int { return len(key) - 1 }
	p.table.DeferAfter = 0
	for _, line := range lines {
		if line == "" || line[0] == '#' {
			continue
		}
		command, want, _ := strings.Cut(line, "=>")
		p.do(strings.Fields(command))
		synctest.Wait()
		if got := p.takeAnswers(); got != strings.TrimSpace(want) {
			t.Errorf("%s: got %q", line, got)
		}
	}
	cancel()
	synctest.Wait()
	for _, o := range p.owners {
		o.Release()
		o.ReleaseNames()
	}
	for i := range p.table.shards {
		s := &p.table.shards[i]
		ranges := s.sharedRanges.size + s.exclusiveRanges.size + s.wantedRanges.size
		if p.table.locals.strong[i].Load() != 0 || !s.keys.isEmpty() || len(s.names)+len(s.waiters)+ranges > 0 {
			t.Error("the table is not empty at the end")
		}
	}
}

func (p *player) do(words []string) {
	if words[0] == "sleep" {
		time.Sleep(time.Second)
		return
	}
	who, verb, args := words[0], words[1], words[2:]
	if p.owners[who] == nil {
		p.owners[who] = p.table.NewOwner(uint64(who[0]))
		p.owners[who].KeepNamesLocally()
	}
	o, wait := p.owners[who], Wait{Context: p.ctx, Timeout: -1, Yield: slices.Contains(args, "yield")}
	if slices.Contains(args, "nowait") {
		wait.Timeout = 0
	} else if slices.Contains(args, "briefly") {
		wait.Timeout = time.Second
	}
	mode := func(i int) Mode {
		return Mode(slices.Index([]string{"shared", "write", "freeze", "exclusive"}, args[i]))
	}
	switch verb {
	case "key":
		p.request(who, func() error {
			_, err := o.LockKey([]byte(args[0]), mode(1), wait)
			return err
		})
	case "keep":
		p.request(who, func() error {
			_, err := o.KeepKey([]byte(args[0]), wait)
			return err
		})
	case "range":
		keys := span.Span{Start: []byte(args[0]), End: []byte(args[1])}
		p.request(who, func() error { return o.LockRange(keys, mode(2), wait) })
	case "coalesce":
		o.CoalesceRanges()
	case "unlock":
		o.UnlockLast([]byte(args[0]))
	case "name":
		p.request(who, func() error { return o.LockName(args[0], mode(1), wait) })
	case "unname":
		o.UnlockName(args[0], mode(1))
	case "downgrade":
		o.Downgrade([]byte(args[0]))
	case "changed":
		rows, _ := strconv.ParseInt(args[0], 10, 64)
		o.ChangedRows.Store(rows)
	default:
		o.Release()
	}
}

func (p *player) request(who string, lock func() error) {
	go func() {
		if err := lock(); err != nil {
			who = fmt.Sprint(who, ": ", err)
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		p.answers = append(p.answers, who)
	}()
}

func (p *player) takeAnswers() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	answers := p.answers
	p.answers = nil
	slices.Sort(answers)
	return strings.Join(answers, ", ")
}

func TestReportsNameTheCycle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &player{table: New(time.Now), owners: map[string]*Owner{}, ctx: t.Context()}
		for _, line := range []string{"a key 1 exclusive", "b name t shared", "a name t exclusive", "b key 1 shared"} {
			p.do(strings.Fields(line))
			synctest.Wait()
		}
		describe := func(edges []Edge) (text string) {
			for _, e := range edges {
				text += fmt.Sprintf("%c waits for %c on %s%s. ", e.WaiterID, e.HolderID, e.Key, e.Name)
			}
			return text
		}
		d := p.table.Deadlocks()[0]
		if got := describe(d.Cycle); got != "b waits for a on 1. a waits for b on t. " || d.VictimID != 'b' {
			t.Errorf("the deadlock was %q, with the victim %c", got, d.VictimID)
		}
		if got := describe(p.table.Edges()); got != "a waits for b on t. " {
			t.Errorf("the graph is %q", got)
		}
	})
}

package txnrun

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	stepLimit = 15 * time.Second // for an answer that is due; well under the default lock wait timeout
	setLimit  = 3 * time.Minute  // no scenario starts later than this

	// A statement counts as blocked after this many pauses, each followed by a round
	// trip on an idle connection, so the wait stretches when the machine is slow.
	quietPauses = 10
	quietPause  = 15 * time.Millisecond
)

func scenarios(args []string, t *Tally) error {
	flags := flag.NewFlagSet("scenarios", flag.ExitOnError)
	port := flags.Int("port", 0, "server port on 127.0.0.1 (required)")
	only := flags.String("run", "", "run only the scenarios whose name contains this")
	var skipped []string
	flags.Func("skip", "`file` of parts of names, one a line, of scenarios to leave out", func(path string) error {
		text, err := os.ReadFile(path)
		for line := range strings.Lines(string(text)) {
			if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
				skipped = append(skipped, line)
			}
		}
		return err
	})
	parallel := flags.Int("parallel", 4, "scenarios to run at once")
	_ = flags.Parse(args) // exits on error
	if *port == 0 || flags.NArg() == 0 || *parallel < 1 {
		return errors.New(usage)
	}
	var all []scenario
	for _, path := range flags.Args() {
		parsed, err := parseFile(path)
		if err != nil {
			return err
		}
		all = append(all, parsed...)
	}
	all = slices.DeleteFunc(all, func(s scenario) bool {
		return !strings.Contains(s.name, *only) || slices.ContainsFunc(skipped, func(part string) bool {
			return strings.Contains(s.name, part)
		})
	})

	verdicts, queue := make([]chan error, len(all)), make(chan int, len(all))
	for i := range all {
		verdicts[i] = make(chan error, 1)
		queue <- i
	}
	close(queue)
	start := time.Now()
	for range *parallel {
		go func() {
			for i := range queue {
				if time.Since(start) > setLimit {
					verdicts[i] <- fmt.Errorf("not run: earlier scenarios took over %v", setLimit)
				} else {
					verdicts[i] <- all[i].run(*port, fmt.Sprint(i))
				}
			}
		}()
	}
	for i, s := range all {
		t.record(s.name, "", <-verdicts[i])
	}
	return nil
}

func (s scenario) run(port int, label string) error {
	db := target{port: port, init: []string{setIsolation[s.level]}}
	if err := db.create(label, s.setup...); err != nil {
		return fmt.Errorf("setup: %w", err)
	}
	return cmp.Or(s.play(db), db.drop())
}

func (s scenario) play(db target) (err error) {
	p := player{db: db, actors: map[string]*actor{}}
	if p.idle, err = db.dial(); err != nil {
		return err
	}
	defer p.close()
	for _, step := range s.steps {
		if err := p.take(step); err != nil {
			return fmt.Errorf("line %d: %s\n       %w", step.line, step.text, err)
		}
	}
	return nil
}

// A player holds the connections of one running scenario.
type player struct {
	db     target
	idle   *conn
	actors map[string]*actor
}

// An actor is a named connection, opened when the script first uses it.
type actor struct {
	*conn
	id      string
	pending chan answer // not nil from sending a statement until its answer is taken
}

type answer struct {
	result
	err error
}

func (p *player) actor(name string) (*actor, error) {
	if a := p.actors[name]; a != nil {
		return a, nil
	}
	c, err := p.db.dial()
	if err != nil {
		return nil, err
	}
	p.actors[name] = &actor{conn: c}
	r, err := c.run("SELECT CONNECTION_ID()")
	if err != nil || len(r.rows) != 1 {
		return nil, cmp.Or(err, errors.New("no connection id"))
	}
	p.actors[name].id = r.rows[0][0]
	return p.actors[name], nil
}

func (p *player) hangUp(name string) {
	a := p.actors[name]
	a.sever()
	if a.pending != nil {
		<-a.pending
	}
	a.close()
	delete(p.actors, name)
}

func (p *player) close() {
	for name := range p.actors {
		p.hangUp(name)
	}
	p.idle.close()
}

func (p *player) take(s step) error {
	a, err := p.actor(s.conn)
	if err != nil {
		return err
	}
	if s.statements != nil {
		if err := p.checkStillBlocked(); err != nil {
			return err
		}
	}
	if s.disconnects() {
		p.hangUp(s.conn)
		return nil
	}
	for i, sql := range s.statements {
		a.send(p.expand(sql))
		if i < len(s.statements)-1 {
			if err := a.expect([]string{"ok"}); err != nil {
				return err
			}
		}
	}
	if s.blocks() {
		return p.expectSilence(a)
	}
	return a.expect(s.want)
}

var connReference = regexp.MustCompile(`\{[a-z]\}`)

// expand replaces {a} by the connection id of a.
func (p *player) expand(sql string) string {
	return connReference.ReplaceAllStringFunc(sql, func(reference string) string {
		if a := p.actors[reference[1:2]]; a != nil {
			return a.id
		}
		return reference
	})
}

// checkStillBlocked catches a statement that woke before the step meant to free it.
func (p *player) checkStillBlocked() error {
	for _, name := range slices.Sorted(maps.Keys(p.actors)) {
		if a := p.actors[name]; len(a.pending) > 0 {
			return fmt.Errorf("%s should still be blocked, but %w", name, a.expect(nil))
		}
	}
	return nil
}

func (p *player) expectSilence(a *actor) error {
	start := time.Now()
	for range quietPauses {
		time.Sleep(quietPause)
		// A later answer may be a lock wait timeout that the next step expects.
		if len(a.pending) > 0 && time.Since(start) < 900*time.Millisecond {
			return a.expect(nil)
		}
		if _, err := p.idle.run("SELECT 1"); err != nil {
			return err
		}
	}
	return nil
}

func (a *actor) send(sql string) {
	pending := make(chan answer, 1)
	a.pending = pending
	go func() {
		r, err := a.run(sql)
		pending <- answer{r, err}
	}()
}

// expect takes the pending answer and fails unless it is one of those wanted.
func (a *actor) expect(want []string) error {
	select {
	case got := <-a.pending:
		a.pending = nil
		if slices.Contains(want, got.String()) || got.err == nil && slices.Contains(want, "ok") {
			return nil
		}
		if got.err != nil {
			return fmt.Errorf("got %v: %w", got, got.err)
		}
		return fmt.Errorf("got %v", got)
	case <-time.After(stepLimit):
		return fmt.Errorf("no answer in %v", stepLimit)
	}
}

// String spells the answer the way scripts do.
func (a answer) String() string {
	switch {
	case errorNumber(a.err) != 0:
		return fmt.Sprint("error ", errorNumber(a.err))
	case a.err != nil:
		return "disconnected"
	case !a.isQuery:
		return fmt.Sprint("ok ", a.affected)
	case a.rows == nil:
		return "empty"
	}
	var rows []string
	for _, row := range a.rows {
		rows = append(rows, "("+strings.Join(row, ",")+")")
	}
	return strings.Join(rows, " ")
}

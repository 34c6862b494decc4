package txnrun

import (
	"bytes"
	"cmp"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"net"
	"os/exec"
	"sync"
	"sync/atomic"
	"time"
)

const (
	startLimit    = 90 * time.Second // for the server to accept a connection
	progressLimit = 20 * time.Second // for each thing that a round waits for
)

func crash(args []string, t *Tally) error {
	flags := flag.NewFlagSet("crash", flag.ExitOnError)
	port := flags.Int("port", 0, "port on 127.0.0.1 that the command will listen on (required)")
	rounds := flags.Int("rounds", 5, "times to kill the server under load")
	init := flags.String("init", "", "SQL to run on each connection")
	seed := flags.Uint64("seed", uint64(time.Now().UnixMilli()), "seed of the random choices")
	_ = flags.Parse(args) // exits on error
	if *port == 0 || flags.NArg() == 0 {
		return errors.New(usage)
	}
	fmt.Println("seed", *seed)
	random := rand.New(rand.NewPCG(*seed, 0))
	db := target{port: *port, init: append([]string{"SET innodb_lock_wait_timeout = 20"}, split(*init, ";")...)}
	s := &server{command: flags.Args(), at: target{port: *port}}
	defer s.kill()
	if err := s.start(); err != nil {
		return err
	}
	if err := db.create("crash", ledgerSetup()...); err != nil {
		return err
	}
	l := newLedger()
	for round := 1; round <= *rounds; round++ {
		err := loadAndKill(s, db, l, random, round%2 == 0)
		if err == nil && round%3 == 0 { // once more, while it recovers
			err = s.launch()
			time.Sleep(time.Duration(random.Int64N(int64(s.startTook))))
			s.kill()
		}
		if err == nil {
			err = s.start()
		}
		note := l.summary()
		if err == nil {
			err = l.verify(db)
		}
		t.record(fmt.Sprint("round ", round), note, err)
		if err != nil {
			fmt.Printf("database %s is left as it was; the server's last output:\n%s\n", db.database, s.kill())
			return nil
		}
	}
	return db.drop()
}

// loadAndKill works the server until a random moment, and kills it then.
// If aimed, that moment falls in or just after the COMMIT of a bulk transaction.
func loadAndKill(s *server, db target, l *ledger, random *rand.Rand, aimed bool) error {
	tasks := []func(*client){
		l.transfer, l.transfer, l.transfer, l.transfer,
		l.rewriteBulk, l.toggleIndex, l.takeTicket, l.watchEntries, l.watchBulk,
	}
	var (
		wg       sync.WaitGroup
		killed   atomic.Bool
		failures = make(chan error, len(tasks)+1)
	)
	goal := l.acknowledged() + minProgress
	for i, task := range tasks {
		seed := random.Uint64()
		wg.Go(func() {
			c, err := newClient(db, seed, uint64(i))
			if err == nil {
				defer c.close()
				for c.err == nil && !killed.Load() {
					task(c)
					c.forgive(errDeadlock, errWriteConflict)
				}
				err = c.err
			}
			if err != nil && !killed.Load() {
				failures <- fmt.Errorf("before the kill: %w", err)
			}
		})
	}
	for start := time.Now(); l.acknowledged() < goal && len(failures) == 0; time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > progressLimit {
			failures <- fmt.Errorf("fewer than %d commits in %v", minProgress, progressLimit)
		}
	}
	time.Sleep(time.Duration(random.Int64N(int64(2 * time.Second))))
	if aimed && len(failures) == 0 {
		select {
		case took := <-l.bulkCommitStarts:
			time.Sleep(time.Duration(1.5 * random.Float64() * float64(took)))
		case <-time.After(progressLimit):
			failures <- fmt.Errorf("no bulk transaction got as far as COMMIT in %v", progressLimit)
		}
	}
	killed.Store(true)
	s.kill()
	wg.Wait()
	close(failures)
	return <-failures
}

// A server is the child process under test. Nothing else is ever signalled.
type server struct {
	command   []string
	at        target
	startTook time.Duration

	child  *exec.Cmd
	exited chan struct{}
	output bytes.Buffer // may be read once exited is closed
}

func (s *server) launch() error {
	if c, err := net.DialTimeout("tcp", s.at.address(), time.Second); err == nil {
		_ = c.Close()
		return fmt.Errorf("port %d is in use; the command must be the server itself, or exec it", s.at.port)
	}
	s.output.Reset()
	child, exited := exec.Command(s.command[0], s.command[1:]...), make(chan struct{})
	child.Stdout, child.Stderr, child.WaitDelay = &s.output, &s.output, time.Second
	if err := child.Start(); err != nil {
		return err
	}
	s.child, s.exited = child, exited
	go func() {
		_ = child.Wait()
		close(exited)
	}()
	return nil
}

// start launches the server and waits until it answers.
func (s *server) start() error {
	start := time.Now()
	if err := s.launch(); err != nil {
		return err
	}
	for {
		err := s.at.runAll("SELECT 1")
		if s.startTook = time.Since(start); err == nil {
			return nil
		} else if s.startTook > startLimit {
			return fmt.Errorf("the server was not ready in %v: %w", startLimit, err)
		}
		select {
		case <-s.exited:
			return fmt.Errorf("the server ended by itself (%v): %s", s.child.ProcessState, s.kill())
		case <-time.After(25 * time.Millisecond):
		}
	}
}

// kill sends SIGKILL, waits for the end, and returns the tail of the server's output.
func (s *server) kill() string {
	if s.child == nil {
		return ""
	}
	_ = s.child.Process.Kill()
	<-s.exited
	output := bytes.TrimSpace(s.output.Bytes())
	return cmp.Or(string(output[max(0, len(output)-1500):]), "(none)")
}

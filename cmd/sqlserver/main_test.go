package main

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"
)

// asSQLServer makes the test binary behave as sqlserver, which spares building one.
const asSQLServer = "PERCOLITE_TEST_AS_SQLSERVER"

func TestMain(m *testing.M) {
	if os.Getenv(asSQLServer) != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func command(t *testing.T, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute) // in case a server starts that should not
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, must(os.Executable()), args...)
	cmd.Env = []string{asSQLServer + "=1"}
	return cmd
}

// succeed runs sqlserver to its end, and returns its standard output.
func succeed(t *testing.T, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := command(t, args...)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("sqlserver %v: %v\n%s%s", args, err, stdout, &stderr)
	}
	return string(stdout)
}

// refuse requires exit status 1 and one line on standard error, and returns the standard output.
func refuse(t *testing.T, cmd *exec.Cmd, want string) string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, _ := cmd.Output()
	if got := stderr.String(); cmd.ProcessState.ExitCode() != 1 || strings.Count(got, "\n") != 1 ||
		!strings.Contains(got, want) {
		t.Errorf("sqlserver %v: %v with %q, want one line with %q", cmd.Args[1:], cmd.ProcessState, got, want)
	}
	return string(stdout)
}

// A process is a running sqlserver.
type process struct {
	*exec.Cmd
	port, statusURL string
	log             *bufio.Scanner
}

func serving(t *testing.T, dir string, args ...string) *exec.Cmd {
	return command(t, append([]string{"--datadir", dir, "--port", "0"}, args...)...)
}

func spawn(t *testing.T, cmd *exec.Cmd) *process {
	p := &process{Cmd: cmd, log: bufio.NewScanner(must(cmd.StderrPipe()))}
	must(0, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // the end of the test's context has killed it
	return p
}

// launch returns once the server is ready.
func launch(t *testing.T, cmd *exec.Cmd) *process {
	t.Helper()
	p := spawn(t, cmd)
	log := p.logUntil(t, "msg=ready")
	p.port = regexp.MustCompile(`msg=ready .*address=\S+:(\d+)`).FindStringSubmatch(log)[1]
	p.statusURL = regexp.MustCompile(`http://\S+`).FindString(log)
	return p
}

func (p *process) logUntil(t *testing.T, text string) (log string) {
	t.Helper()
	for !strings.Contains(log, text) {
		if !p.log.Scan() {
			t.Fatalf("the log ended without %q:\n%s", text, log)
		}
		log += p.log.Text() + "\n"
	}
	return log
}

func (p *process) stop(t *testing.T) {
	t.Helper()
	must(0, p.Process.Signal(syscall.SIGTERM))
	p.awaitExit(t)
}

func (p *process) awaitExit(t *testing.T) {
	t.Helper()
	p.logUntil(t, "msg=stopped")
	if err := p.Wait(); err != nil {
		t.Error(err)
	}
}

// A session is one connection.
type session struct {
	t    *testing.T
	conn *sql.Conn
}

func (p *process) pool(t *testing.T, account string) *sql.DB {
	db := must(sql.Open("mysql", account+"@tcp(127.0.0.1:"+p.port+")/?multiStatements=true"))
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func (p *process) connect(t *testing.T, account string) session {
	return session{t, must(p.pool(t, account).Conn(t.Context()))}
}

func (s session) try(statements string) error {
	_, err := s.conn.ExecContext(s.t.Context(), statements)
	return err
}

func (s session) run(statements string) session {
	s.t.Helper()
	if err := s.try(statements); err != nil {
		s.t.Fatalf("%s: %v", statements, err)
	}
	return s
}

// begin runs statements that will wait, and returns the way to their outcome.
func (s session) begin(statements string) <-chan error {
	outcome := make(chan error, 1)
	go func() { outcome <- s.try(statements) }()
	return outcome
}

func (s session) value(query string) (text string) {
	s.t.Helper()
	if err := s.conn.QueryRowContext(s.t.Context(), query).Scan(&text); err != nil {
		s.t.Fatalf("%s: %v", query, err)
	}
	return text
}

func (s session) expect(query, want string) {
	s.t.Helper()
	if got := s.value(query); got != want {
		s.t.Errorf("%s: got %q, want %q", query, got, want)
	}
}

func (s session) awaitWaiters(count int) {
	for s.value("SELECT COUNT(DISTINCT session_id) FROM information_schema.data_lock_waits") != fmt.Sprint(count) {
		time.Sleep(time.Millisecond)
	}
}

func writeFile(dir, name, contents string) string {
	path := filepath.Join(dir, name)
	must(0, os.WriteFile(path, []byte(contents), 0o600))
	return path
}

// fingerprint sums up the names, modes and contents of all that is under dir.
func fingerprint(dir string) string {
	var all bytes.Buffer
	must(0, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil {
			contents, _ := os.ReadFile(path) // a folder has none
			fmt.Fprintf(&all, "%s %v %x\n", path, must(entry.Info()).Mode(), sha256.Sum256(contents))
		}
		return err
	}))
	return all.String()
}

func contains(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}

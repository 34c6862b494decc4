package main

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"
)

func TestDamagedBlockFailsTheHealthCheck(t *testing.T) {
	dir := t.TempDir()
	p := launch(t, serving(t, dir))
	p.connect(t, "root").run(`CREATE TABLE test.t AS
		WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100)
		SELECT RANDOM_BYTES(1000) AS pad FROM n`)
	p.stop(t)
	file := must(filepath.Glob(dir + "/store/*.sst"))[0]
	contents := must(os.ReadFile(file))
	contents[len(contents)/2] ^= 1
	must(0, os.WriteFile(file, contents, 0o600))

	p = launch(t, serving(t, dir, "--status-port", "0"))
	root := p.connect(t, "root")
	if root.try("DO (SELECT SUM(LENGTH(pad)) FROM test.t)") == nil {
		t.Fatal("the damage was not noticed")
	}
	if code, body := get(t, p.statusURL+"/healthz", ""); code != http.StatusServiceUnavailable {
		t.Errorf("got %d %s", code, body)
	}
	root.run("CREATE TABLE test.u AS SELECT 1 AS a").expect("SELECT a FROM test.u", "1")
}

func TestFailedLogEndsTheProcess(t *testing.T) {
	dir := t.TempDir()
	cmd := serving(t, dir)
	// No file may grow past a megabyte or two.
	cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", `ulimit -f 2000 && exec "$@"`, "sh"}, cmd.Args...)
	p := launch(t, cmd)
	root := p.connect(t, "root").run("CREATE TABLE test.t (pad LONGBLOB); INSERT INTO test.t VALUES ('kept')")
	root.run("SET block_encryption_mode = 'aes-128-cbc'") // so that the value does not compress
	if root.try("INSERT INTO test.t VALUES (AES_ENCRYPT(REPEAT('x', 3e6), 'key', RANDOM_BYTES(16)))") == nil {
		t.Fatal("a commit that did not fit the log was acknowledged")
	}
	p.logUntil(t, "the store has failed")
	_ = p.Wait() // the status says more
	if p.ProcessState.ExitCode() != 1 {
		t.Errorf("the process ended with %v", p.ProcessState)
	}
	launch(t, serving(t, dir)).connect(t, "root").expect("SELECT GROUP_CONCAT(pad) FROM test.t", "kept")
}

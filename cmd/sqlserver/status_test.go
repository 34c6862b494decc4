package main

import (
	"io"
	"net/http"
	"strings"
	"testing"
)

// get fetches a URL as "user:password", or anonymously.
func get(t *testing.T, url, account string, adjust ...func(*http.Request)) (code int, body string) {
	request := must(http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil))
	request.Close = true
	if user, password, given := strings.Cut(account, ":"); given {
		request.SetBasicAuth(user, password)
	}
	for _, f := range adjust {
		f(request)
	}
	response, err := new(http.Transport).RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

func TestStatusPortAdmits(t *testing.T) {
	p := launch(t, serving(t, t.TempDir(), "--status-port", "0"))
	p.connect(t, "root").run(`CREATE USER watcher IDENTIFIED BY 'pw', plain IDENTIFIED BY 'pw',
		remote@'192.0.2.1' IDENTIFIED BY 'pw';
		CREATE USER locked IDENTIFIED BY 'pw' ACCOUNT LOCK; GRANT PROCESS ON *.* TO watcher, locked, remote@'192.0.2.1'`)
	contains(t, p.statusURL, "127.0.0.1")
	for path, want := range map[string]string{"/healthz": "ok",
		"/metrics": `percolite_statement_duration_seconds_count{kind="ddl"} 2`} {
		_, body := get(t, p.statusURL+path, "")
		contains(t, body, want)
	}
	for account, want := range map[string]int{
		"": 401, "watcher:wrong": 401, "watcher:": 401, "nobody:pw": 401, "locked:pw": 401, "remote:pw": 401,
		"plain:pw": 403, "watcher:pw": 200, "root:": 200,
	} {
		for _, path := range []string{"/", "/debug/pprof/", "/debug/pprof/heap", "/debug/pprof/cmdline"} {
			if code, body := get(t, p.statusURL+path, account); code != want {
				t.Errorf("%s as %q: got %d, want %d: %.200s", path, account, code, want, body)
			}
		}
	}
	if code, _ := get(t, p.statusURL, "root:", func(r *http.Request) {
		r.Host = "example.com"
	}); code != http.StatusUnauthorized {
		t.Errorf("a login without a password under a foreign name got %d", code)
	}
	if launch(t, serving(t, t.TempDir())).statusURL != "" {
		t.Error("the status port is on by default")
	}
}

func TestStatusPageShowsWaitsAsText(t *testing.T) {
	p := launch(t, serving(t, t.TempDir(), "--status-port", "0"))
	const table = "test.`<i>`"
	a := p.connect(t, "root").run("CREATE TABLE " + table + " (id INT PRIMARY KEY, s TEXT); INSERT INTO " + table +
		" VALUES (1, ''), (2, '')")
	a.run("BEGIN; DELETE FROM " + table + " WHERE id = 1")
	b := p.connect(t, "root").run("BEGIN; DELETE FROM " + table + " WHERE id = 2")
	waited := b.begin("UPDATE " + table + " SET s = '</main><script>alert(1)</script>' WHERE id = 1")
	a.awaitWaiters(1)

	_, page := get(t, p.statusURL, "root:")
	contains(t, page, `class="holder"`, `class="waiter"`, `class="arrow"`, "waits for test.&lt;i&gt; (1)",
		"&lt;/main&gt;&lt;script&gt;alert(1)", "There has been no deadlock", "Throughput", "Garbage collection")
	for _, markup := range []string{"<script>alert", "<i>", "src=", "http"} {
		if strings.Contains(page, markup) {
			t.Errorf("the page has %s", markup)
		}
	}

	if a.try("DELETE FROM "+table+" WHERE id = 2") == nil || <-waited != nil {
		t.Fatal("the deadlock had the wrong victim")
	}
	_, page = get(t, p.statusURL, "root:")
	contains(t, page, "Nobody is waiting", "Rolled back", "test.&lt;i&gt; (2)")
}

func TestStatusPageExplainsTheCostliest(t *testing.T) {
	p := launch(t, serving(t, t.TempDir(), "--status-port", "0"))
	root := p.connect(t, "root").run(`USE test; CREATE TABLE t (id INT PRIMARY KEY, s TEXT); INSERT INTO t VALUES (1, '');
		CREATE USER watcher IDENTIFIED BY 'secret'; GRANT PROCESS ON *.* TO watcher`)
	const costly = "UPDATE t AS `<b>` SET s = '<script>alert(1)</script>' WHERE id = 1"
	hash := root.run(costly).value(`SELECT STATEMENT_DIGEST("` + costly + `")`)
	root.run("UPDATE t SET s = 'kept'")
	address := "?digest=" + hash + "&db=test"

	_, page := get(t, p.statusURL+address, "root:")
	contains(t, page, `href="?digest=`+hash, "`&lt;b&gt;` SET `s` = ?", "&lt;script&gt;alert(1)", "-&gt; Update")
	for _, unwanted := range []string{"<script>alert", "<b>`", "secret"} {
		if strings.Contains(page, unwanted) {
			t.Errorf("the page has %s", unwanted)
		}
	}
	root.expect("SELECT s FROM t", "kept")
	_, page = get(t, p.statusURL+address, "watcher:secret")
	contains(t, page, "Access denied for user")
}

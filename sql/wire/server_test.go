package wire

import (
	"bytes"
	"context"
	"crypto/tls"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	driver "github.com/go-sql-driver/mysql"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn/budget"
)

// A fakeEngine is a Handler whose statements are single words: see fakeSession.run.
type fakeEngine struct {
	accounts sync.Map
	// waiting receives when a statement has begun to wait for its abort.
	waiting chan struct{}
	closed  chan Client
}

func (e *fakeEngine) Credential(user, _ string) (Credential, bool) {
	found, _ := e.accounts.Load(user)
	credential, ok := found.(Credential)
	return credential, ok
}

func (e *fakeEngine) LoginTime() time.Duration  { return time.Minute }
func (e *fakeEngine) LoginFailed(Client, error) {}

func (e *fakeEngine) Open(client Client) (Session, error) {
	if client.Database == "absent" {
		return nil, sqlerr.UnknownDatabase.New(client.Database)
	}
	state := State{Autocommit: true, MaxAllowedPacket: 20 << 20, Results: client.Collation}
	return &fakeSession{engine: e, client: client, state: state, aborted: make(chan struct{}, 1)}, nil
}

func (e *fakeEngine) setPassword(t *testing.T, user, plugin, password string) {
	hash, err := HashPassword(plugin, password)
	must(t, err)
	e.accounts.Store(user, Credential{Plugin: plugin, Hash: hash})
}

type fakeSession struct {
	engine  *fakeEngine
	client  Client
	state   State
	changes []Change
	aborted chan struct{}
}

func (s *fakeSession) Query(text string, multi bool, out Output) (value.Result, string, error) {
	rest := ""
	if multi {
		text, rest, _ = strings.Cut(text, ";")
	}
	result, err := s.run(text, nil, out)
	return result, rest, err
}

func (s *fakeSession) run(text string, params []value.Value, out Output) (value.Result, error) {
	switch verb, argument, _ := strings.Cut(text, " "); verb {
	case "echo":
		if params == nil {
			params = []value.Value{value.Text(argument)}
		}
		return value.Result{}, sendRows(out, 1, params...)
	case "rows":
		n, _ := strconv.Atoi(argument)
		return value.Result{}, sendRows(out, n, value.Text(strings.Repeat("x", 100)))
	case "out":
		out.BeginResults()
		column := value.ResultColumn{Name: "p", Type: value.BigIntType(false)}
		return value.Result{}, out.OutParameters([]int{0}, []value.ResultColumn{column}, []value.Value{value.Int(7)})
	case "whoami":
		return value.Result{}, sendRows(out, 1, value.Text(fmt.Sprint(s.client.User, " ", s.client.Secure)))
	case "load":
		file, err := out.LocalFile(argument)
		if err != nil {
			return value.Result{}, err
		}
		n, err := io.Copy(io.Discard, file)
		return value.Result{AffectedRows: uint64(n)}, err
	case "attributes":
		all := slices.Concat(s.client.ConnectAttributes, s.client.Link.QueryAttributes)
		return value.Result{Info: fmt.Sprint(all, params)}, nil
	case "track":
		s.changes = []Change{{VariableChanged, "autocommit", "OFF"}, {Kind: SchemaChanged, Value: argument}}
		return value.Result{}, nil
	case "impatient":
		s.state.IdleTimeout = time.Millisecond
		return value.Result{}, nil
	case "hurried":
		s.state.WriteTimeout = time.Millisecond
		return value.Result{}, nil
	case "wait":
		s.engine.waiting <- struct{}{}
		<-s.aborted
		return value.Result{}, sqlerr.Interrupted.New()
	case "panic":
		panic("a fault in the engine")
	}
	return value.Result{}, sqlerr.Syntax.New(text, 1)
}

func sendRows(out Output, n int, row ...value.Value) error {
	columns := make([]value.ResultColumn, len(row))
	for i, v := range row {
		columns[i] = value.ResultColumn{Name: "c", Type: value.TypeOf(v, value.CollationDefault)}
	}
	err := out.Columns(columns)
	for ; n > 0 && err == nil; n-- {
		err = out.Row(row)
	}
	return err
}

func (s *fakeSession) Prepare(text string) (Statement, error)      { return &fakeStatement{s, text}, nil }
func (s *fakeSession) UseDatabase(string) error                    { return nil }
func (s *fakeSession) Fields(string) ([]value.ResultColumn, error) { return nil, nil }
func (s *fakeSession) Statistics() string                          { return "Uptime: 1" }
func (s *fakeSession) Reset() error                                { return nil }
func (s *fakeSession) State() State                                { return s.state }
func (s *fakeSession) TakeChanges() []Change                       { return s.changes }
func (s *fakeSession) Abort()                                      { offer(s.aborted, struct{}{}) }
func (s *fakeSession) Close()                                      { offer(s.engine.closed, s.client) }

func offer[T any](channel chan T, v T) {
	select {
	case channel <- v:
	default:
	}
}

type fakeStatement struct {
	session *fakeSession
	text    string
}

func (s *fakeStatement) Params() []*value.Type {
	return slices.Repeat([]*value.Type{value.VarcharType(0, value.CollationDefault)}, strings.Count(s.text, "?"))
}

func (s *fakeStatement) Columns() []value.ResultColumn { return nil }
func (s *fakeStatement) Close()                        {}
func (s *fakeStatement) Execute(params []value.Value, out Output) (value.Result, error) {
	if len(params) == 0 {
		params = nil
	}
	return s.session.run(s.text, params, out)
}

type fixture struct {
	*fakeEngine
	server  *Server
	address string
}

func testTLS(t testing.TB) *tls.Config {
	pem, err := NewCertificate()
	must(t, err)
	certificate, err := tls.X509KeyPair(pem, pem)
	must(t, err)
	return &tls.Config{Certificates: []tls.Certificate{certificate}}
}

func start(t *testing.T) *fixture {
	engine := &fakeEngine{waiting: make(chan struct{}), closed: make(chan Client, 16)}
	engine.setPassword(t, "root", PluginSHA2, "")
	server := NewServer(Config{
		Handler: engine, Version: "8.4.0-test", TempDir: t.TempDir(), TLS: testTLS(t), Budget: budget.New(256 << 20),
	})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	served := make(chan error)
	go func() { served <- server.Serve(listener) }()
	t.Cleanup(func() { must(t, errors.Join(server.Shutdown(t.Context()), <-served)) })
	return &fixture{engine, server, listener.Addr().String()}
}

func (f *fixture) open(t *testing.T, account, options string) *sql.DB {
	db, err := sql.Open("mysql", account+"@tcp("+f.address+")/"+options)
	must(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %.200s, want %.200s", fmt.Sprint(got), fmt.Sprint(want))
	}
}

// answer returns a query's only value, or the number of its error.
func answer(db *sql.DB, query string, args ...any) string {
	var text sql.NullString
	err := db.QueryRow(query, args...).Scan(&text)
	if numbered, ok := errors.AsType[*driver.MySQLError](err); ok {
		return fmt.Sprint("error ", numbered.Number)
	} else if err != nil {
		return err.Error()
	} else if !text.Valid {
		return "NULL"
	}
	return text.String
}

func TestLogin(t *testing.T) {
	f := start(t)
	f.setPassword(t, "ann", PluginSHA2, "a secret longer than the salt is")
	f.setPassword(t, "bob", PluginNative, "secret")
	f.setPassword(t, "cy", PluginSHA2, "secret")
	for _, c := range []struct{ account, options, want string }{
		{"root", "", "root false"},
		{"root:wrong", "", "error 1045"},
		{"root", "absent", "error 1049"},
		{"ann:wrong", "absent", "error 1045"},
		{"ann", "", "error 1045"},
		{"ann:a secret longer than the salt is", "", "ann false"}, // by RSA
		{"ann:a secret longer than the salt is", "", "ann false"}, // from the cache
		{"ann:wrong", "", "error 1045"},
		{"cy:secret", "?tls=skip-verify", "cy true"},
		{"bob:secret", "", "bob false"},
		{"bob:secret", "?tls=skip-verify", "bob true"},
		{"bob:wrong", "", "error 1045"},
		{"nobody", "", "error 1045"},
		{"nobody:secret", "", "error 1045"},
	} {
		t.Run(c.account+c.options, func(t *testing.T) { equal(t, answer(f.open(t, c.account, c.options), "whoami"), c.want) })
	}
	f.setPassword(t, "cy", PluginSHA2, "changed")
	equal(t, answer(f.open(t, "cy:secret", ""), "whoami"), "error 1045")
}

func TestParametersComeBack(t *testing.T) {
	db := start(t).open(t, "root", "")
	for _, param := range []any{int64(-7), uint64(1 << 63), 1.5, "héllo", strings.Repeat("y", 300)} {
		equal(t, answer(db, "echo ?", param), fmt.Sprint(param))
	}
	equal(t, answer(db, "echo ?", nil), "NULL")
	equal(t, answer(db, "nonsense ?", 1), "error 1064")
}

func TestLargePackets(t *testing.T) {
	f := start(t)
	db := f.open(t, "root", "?maxAllowedPacket=30000000")
	// The command, and then the row, fill a frame exactly.
	for _, size := range []int{maxFrame - len("\x03echo "), maxFrame - 4, maxFrame + 100} {
		text := strings.Repeat("z", size)
		equal(t, answer(db, "echo "+text), text)
	}
	longData := strings.Repeat("z", 17<<20)
	inPieces := f.open(t, "root", "?maxAllowedPacket=1000000")
	equal(t, answer(inPieces, "echo ?", longData), longData)
	equal(t, answer(inPieces, "echo ?", longData+longData[:4<<20]), "error 1105")
	equal(t, answer(db, "echo "+longData+longData[:4<<20]), "error 1153")
}

func TestMultipleStatementsStopAtAnError(t *testing.T) {
	rows, err := start(t).open(t, "root", "?multiStatements=true").Query("rows 1000;rows 2;nonsense;rows 3")
	must(t, err)
	var counts []int
	for more := true; more; more = rows.NextResultSet() {
		n := 0
		for ; rows.Next(); n++ {
		}
		counts = append(counts, n)
	}
	equal(t, fmt.Sprint(counts, rows.Err() != nil), "[1000 2] true")
}

func TestResultCharacterSet(t *testing.T) {
	db := start(t).open(t, "root", "?collation=latin1_swedish_ci")
	equal(t, answer(db, "echo é☃"), "\xe9?")
}

func TestLocalFile(t *testing.T) {
	driver.RegisterReaderHandler("zeros", func() io.Reader { return bytes.NewReader(make([]byte, 100_000)) })
	result, err := start(t).open(t, "root", "").Exec("load Reader::zeros")
	must(t, err)
	n, err := result.RowsAffected()
	must(t, err)
	equal(t, n, 100_000)
}

func TestPanicEndsOneConnection(t *testing.T) {
	f := start(t)
	equal(t, answer(f.open(t, "root", ""), "panic"), "error 1105")
	<-f.closed
	equal(t, answer(f.open(t, "root", ""), "echo alive"), "alive")
}

func TestDisconnectAbortsTheStatement(t *testing.T) {
	f := start(t)
	driver.RegisterDialContext("pipe", func(context.Context, string) (net.Conn, error) {
		near, far := net.Pipe()
		go f.server.ServeConn(far)
		return near, nil
	})
	piped, err := sql.Open("mysql", "root@pipe(x)/")
	must(t, err)
	for _, db := range []*sql.DB{f.open(t, "root", ""), f.open(t, "root", "?tls=skip-verify"), piped} {
		ctx, hangUp := context.WithCancel(t.Context())
		go func() {
			<-f.waiting
			hangUp()
		}()
		_, err := db.ExecContext(ctx, "wait")
		equal(t, errors.Is(err, context.Canceled), true)
		equal(t, (<-f.closed).User, "root")
		must(t, db.Close())
	}
}

func TestShutdownAbortsWhatOutlastsIt(t *testing.T) {
	f := start(t)
	must(t, f.open(t, "root", "").Ping())
	db, ended := f.open(t, "root", ""), make(chan string)
	go func() { ended <- answer(db, "wait") }()
	<-f.waiting
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	must(t, f.server.Shutdown(ctx))
	equal(t, len(f.closed), 2)
	equal(t, <-ended, driver.ErrInvalidConn.Error())
}

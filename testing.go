package percolite

// A TB is the part of testing.TB that the helpers for tests use.
type TB interface {
	Helper()
	Cleanup(func())
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// StartTest starts a server in memory for one test, runs statements in the database test,
// and closes the server when the test ends. Any failure fails the test.
//
//	db := percolite.StartTest(t, "CREATE TABLE note (id SERIAL, body TEXT)").DB()
func StartTest(t TB, statements ...string) *Server {
	t.Helper()
	script := "USE test;"
	for _, statement := range statements {
		// The line break ends any comment.
		script += statement + "\n;"
	}
	s, err := Start(Config{InitSQL: script})
	return closeWithTest(t, s, err)
}

// CloneTest is Clone for one test, at whose end the clone is closed. Any failure fails the test.
func (s *Server) CloneTest(t TB) *Server {
	t.Helper()
	clone, err := s.Clone()
	return closeWithTest(t, clone, err)
}

func closeWithTest(t TB, s *Server, startErr error) *Server {
	t.Helper()
	if startErr != nil {
		t.Fatalf("starting Percolite: %v", startErr)
	}
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Errorf("closing Percolite: %v", err)
		}
	})
	return s
}

package session

import (
	"os"

	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/executor/flatfile"
)

// OpenFile implements expr.Connection.
func (s *Session) OpenFile(name string) (*os.File, error) {
	if err := s.Rights().Require(account.File); err != nil {
		return nil, err
	}
	return flatfile.Directory(s.Server.Globals.Named("secure_file_priv").Str()).Open(name)
}

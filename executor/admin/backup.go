package admin

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/execute"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

var errBackupFailed = sqlerr.Define(8124, "HY000", "Backup failed: %v")

// Backup is BACKUP DATABASE.
func (a *Tasks) Backup(r *execute.Request, n *ast.BRIEStmt) error {
	s := r.Stmt
	dir, err := backupDirectory(n.Storage)
	base, verb := "", "copying"
	if len(n.Options) > 0 && err == nil { // the only option is INCREMENTAL FROM
		base, err = backupDirectory(n.Options[0].StrValue)
		verb = "comparing"
	}
	if err != nil {
		return err
	}
	backup, err := a.Store.Backup(s.Context(), dir, base, func(done, total int64) {
		s.SetProgress(fmt.Sprintf("%s: %d of %d MiB", verb, done>>20, total>>20))
	})
	if errors.Is(err, errors.ErrUnsupported) {
		return sqlerr.Unsupported("BACKUP of a store other than the embedded one")
	}
	if err != nil {
		if s.Context().Err() != nil {
			return err
		}
		return errBackupFailed.New(err)
	}
	a.Log.Info("backed up", "directory", dir, "bytes", backup.Size, "user", s.Conn.Account())
	columns := append(execute.TextColumns("Destination"),
		value.ResultColumn{Name: "Size", Type: value.BigIntType(true)},
		value.ResultColumn{Name: "BackupTS", Type: value.BigIntType(true)})
	return r.Reply(columns,
		[][]value.Value{{value.Text(localScheme + dir), value.Uint(uint64(backup.Size)), value.Uint(backup.TS)}})
}

const localScheme = "local://"

func backupDirectory(location string) (string, error) {
	dir, local := strings.CutPrefix(location, localScheme)
	switch {
	case !local:
		return "", sqlerr.Unsupported("BACKUP to anything but 'local://DIR'")
	case dir == "":
		return "", errBackupFailed.New("no directory follows local://")
	}
	return filepath.Abs(dir)
}

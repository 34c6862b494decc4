// Package querylog writes the slow and the general query log in MySQL's formats, which pt-query-digest reads.
//
// A file is opened for each entry, so it can be rotated at any time. [Logs] is safe for concurrent use.
//
// The package is internal to Percolite and makes no promise to other programs.
package querylog

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/percolite/percolite/executor/usage"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/wire"
	"github.com/percolite/percolite/txn/tempfile"
)

const timeFormat = "2006-01-02T15:04:05.000000Z07:00"

// Logs writes the files of one server.
type Logs struct {
	// Directory is where a relative path begins. If it is empty, such a path names no file.
	Directory string
	// Zone is that of the times.
	Zone func() *time.Location
	// Log hears of a file that cannot be written, once until it can be again.
	Log *slog.Logger

	mu      sync.Mutex
	failing bool
}

// A SlowStatement is one entry of the slow log.
type SlowStatement struct {
	Client  *wire.Client
	Account string
	Event   *usage.Event
	Meter   *usage.Meter
	// Text must hold no password.
	Text string
	// Extra asks for more counters.
	Extra bool
}

// oneLine keeps a name from ending its line.
var oneLine = strings.NewReplacer("\n", " ", "\r", " ")

// indented keeps the lines of a statement from passing for the start of an entry.
var indented = strings.NewReplacer("\n", "\n ")

// Slow appends to the slow log.
func (l *Logs) Slow(path string, s *SlowStatement) {
	e, m := s.Event, s.Meter
	host, address := s.Client.Host, ""
	if s.Client.Port != 0 {
		address = host
	}
	entry := fmt.Appendf(nil, "# Time: %s\n# User@Host: %s[%s] @ %s [%s]  Id: %5d\n",
		e.Started.Add(e.Took).In(l.Zone()).Format(timeFormat), oneLine.Replace(s.Account), oneLine.Replace(s.Client.User),
		host, address, s.Client.ID)
	entry = fmt.Appendf(entry, "# Query_time: %.6f  Lock_time: %.6f Rows_sent: %d  Rows_examined: %d",
		e.Took.Seconds(), time.Duration(m.Get(usage.LockTime)).Seconds(), m.Get(usage.RowsSent), m.Get(usage.RowsExamined))
	if s.Extra {
		entry = s.appendExtra(entry)
	}
	entry = append(entry, '\n')
	if e.Schema != "" {
		entry = fmt.Appendf(entry, "use %s;\n", parse.QuoteName(oneLine.Replace(e.Schema)))
	}
	text := indented.Replace(strings.TrimRight(s.Text, "; \t\r\n"))
	if strings.HasPrefix(text, "#") {
		text = " " + text
	}
	l.append(path, fmt.Appendf(entry, "SET timestamp=%d;\n%s;\n", e.Started.Unix(), text))
}

var extraCounters = []struct {
	name    string
	counter usage.Counter
}{
	{"Rows_affected", usage.RowsAffected}, {"Read_first", usage.ReadFirst}, {"Read_last", usage.ReadLast},
	{"Read_key", usage.ReadKey}, {"Read_next", usage.ReadNext}, {"Read_prev", usage.ReadPrev},
	{"Read_rnd_next", usage.ReadRndNext}, {"Sort_merge_passes", usage.SortMergePasses},
	{"Sort_range_count", usage.SortRange}, {"Sort_rows", usage.SortRows}, {"Sort_scan_count", usage.SortScan},
	{"Created_tmp_disk_tables", usage.TmpDiskTables}, {"Created_tmp_tables", usage.TmpTables},
}

func (s *SlowStatement) appendExtra(entry []byte) []byte {
	var errorNumber uint16
	if s.Event.Err != nil {
		errorNumber = s.Event.Err.Code
	}
	entry = fmt.Appendf(entry, " Thread_id: %d Errno: %d", s.Client.ID, errorNumber)
	for _, extra := range extraCounters {
		entry = fmt.Appendf(entry, " %s: %d", extra.name, s.Meter.Get(extra.counter))
	}
	return entry
}

// General appends to the general log.
func (l *Logs) General(path string, at time.Time, connection uint64, command, text string) {
	l.append(path, fmt.Appendf(nil, "%s\t%5d %s\t%s\n",
		at.In(l.Zone()).Format(timeFormat), connection, command, indented.Replace(text)))
}

func (l *Logs) append(path string, entry []byte) {
	if !filepath.IsAbs(path) {
		if l.Directory == "" {
			return
		}
		path = filepath.Join(l.Directory, path)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	err := appendTo(path, entry)
	if err != nil && !l.failing {
		l.Log.Error("cannot write a query log", "file", path, "error", err)
	}
	l.failing = err != nil
}

func appendTo(path string, entry []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o640)
	if err != nil {
		return err
	}
	// A log must not take the room that the store needs to commit.
	if info, statErr := file.Stat(); statErr == nil && info.Mode().IsRegular() {
		err = tempfile.CheckRoom(filepath.Dir(path), int64(len(entry)))
	}
	if err == nil {
		_, err = file.Write(entry)
	}
	return errors.Join(err, file.Close())
}

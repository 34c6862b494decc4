package replication

import (
	"errors"
	"fmt"
	"strings"

	"github.com/percolite/percolite/executor/execute"
	"github.com/percolite/percolite/executor/infoschema"
	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/executor/source"
	"github.com/percolite/percolite/sql/binlog"
	"github.com/percolite/percolite/sql/gtid"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

var (
	errNoLog      = sqlerr.Define(1381, "HY000", "You are not using binary logging")
	errShowEvents = sqlerr.Define(1220, "HY000", "Error when executing command SHOW BINLOG EVENTS: %s")
)

var oldNames = strings.NewReplacer("Replicate", "Replicate", "Replica", "Slave", "Source", "Master", "source", "master")

var listingColumns = map[parse.ReplicationListing]string{
	parse.ShowLogs:      "Log_name, File_size:uint, Encrypted",
	parse.ShowLogStatus: "File, Position:uint, Binlog_Do_DB, Binlog_Ignore_DB, Executed_Gtid_Set:text",
	parse.ShowLogEvents: "Log_name, Pos:uint, Event_type, Server_id:uint32, End_log_pos:uint, Info:text",
	parse.ShowReplicas:  "Server_Id:uint32, Host, Port:uint32, Source_Id:uint32, Replica_UUID",

	parse.ShowReplicaStatus: statusColumns(), parse.ShowSlaveStatus: oldNames.Replace(statusColumns()),
}

func newListing(n *parse.ShowReplication) *infoschema.Lister {
	l := &infoschema.Lister{}
	l.Table = infoschema.DefineTable(infoschema.InformationSchema, "<show>", listingColumns[n.Listing])
	return l
}

// Describe returns the columns of a SHOW.
func Describe(_ *session.Statement, n *parse.ShowReplication) ([]value.ResultColumn, error) {
	return newListing(n).ResultColumns(), nil
}

// Show runs the SHOW statements of the log and of the replica.
func (t *Tasks) Show(r *execute.Request, n *parse.ShowReplication) (err error) {
	l, log := newListing(n), t.History.Log
	l.Stmt = r.Stmt
	switch {
	case n.Listing == parse.ShowReplicaStatus, n.Listing == parse.ShowSlaveStatus:
		err = t.listReplicaStatus(l)
	case log == nil && n.Listing == parse.ShowLogs:
		return errNoLog.New()
	case log == nil:
	case n.Listing == parse.ShowLogEvents:
		return showEvents(r, n, l, log)
	case n.Listing == parse.ShowLogs:
		var ends []binlog.Position
		ends, err = log.Files()
		for _, end := range ends {
			l.Add(end.File, uint64(end.Offset), "No")
		}
	case n.Listing == parse.ShowLogStatus:
		var status source.Status
		status, err = t.History.Status(r.Stmt.Context())
		l.Add(status.End.File, uint64(status.End.Offset), "", "", status.Logged.String())
	default:
		own := uint64(r.Stmt.Conn.Globals().Settings().Replication.ServerID)
		for _, reader := range log.Replicas() {
			l.Add(uint64(reader.ServerID), reader.Registration.Host, uint64(reader.Registration.Port), own, reader.UUID)
		}
	}
	if err != nil {
		return err
	}
	return r.Reply(l.ResultColumns(), l.Rows)
}

// showEvents sends each row as it is read, since a file has millions.
func showEvents(r *execute.Request, n *parse.ShowReplication, l *infoschema.Lister, log *source.Log) error {
	if err := r.Reply(l.ResultColumns(), nil); err != nil {
		return err
	}
	var seen uint64
	from := binlog.Position{File: n.File, Offset: int64(n.From)}
	err := log.EachEvent(from, func(at binlog.Position, e binlog.Event) (bool, error) {
		seen++
		if seen <= n.Skip {
			return true, r.Stmt.Context().Err()
		}
		if seen-n.Skip > n.Count {
			return false, nil
		}
		l.Rows = l.Rows[:0]
		l.Add(at.File, uint64(at.Offset), e.Type.String(), uint64(e.ServerID), uint64(e.End), summary(e))
		return true, r.Out.Row(l.Rows[0])
	})
	switch {
	case errors.Is(err, source.ErrNoSuchFile):
		return errShowEvents.New("Could not find target log")
	case errors.Is(err, binlog.ErrCorrupt):
		return errShowEvents.New("Wrong offset or I/O error")
	}
	return err
}

// summary describes an event of this server's own, whose checksum vouches that it decodes.
func summary(e binlog.Event) string {
	switch e.Type {
	case binlog.TypeFormat:
		return fmt.Sprintf("Server ver: %s, Binlog ver: 4", binlog.ServerName(e.Body))
	case binlog.TypePreviousGTIDs:
		set, _ := gtid.DecodeSet(e.Body)
		return set.String()
	case binlog.TypeGTID:
		start, _ := binlog.DecodeStart(e.Body)
		return fmt.Sprintf("SET @@SESSION.GTID_NEXT= '%s'", start.GTID)
	case binlog.TypeQuery:
		q, _ := binlog.DecodeQuery(e.Body)
		if q.Database != "" && e.Flags&binlog.FlagSuppressUse == 0 {
			return fmt.Sprintf("use %s; %s", parse.QuoteName(q.Database), q.Text)
		}
		return q.Text
	case binlog.TypeRowsQuery:
		return "# " + string(e.Body[1:])
	case binlog.TypeTableMap:
		m, _ := binlog.DecodeTableMap(e.Body)
		return fmt.Sprintf("table_id: %d (%s.%s)", m.ID, m.Database, m.Name)
	case binlog.TypeXid:
		return fmt.Sprintf("COMMIT /* xid=%d */", binlog.Xid(e.Body))
	case binlog.TypeRotate:
		next, _ := binlog.DecodeRotate(e.Body)
		return fmt.Sprintf("%s;pos=%d", next.File, next.Offset)
	}
	if binlog.EndsStatement(e.Body) {
		return fmt.Sprintf("table_id: %d flags: STMT_END_F", binlog.TableID(e.Body))
	}
	return fmt.Sprint("table_id: ", binlog.TableID(e.Body))
}

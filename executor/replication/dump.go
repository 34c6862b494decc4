package replication

import (
	"math"
	"strings"
	"time"

	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/executor/source"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/wire"
)

// Dump sends the log to the client of a statement, who has said in user variables how it wants it.
func (t *Tasks) Dump(s *session.Statement, request wire.DumpRequest, stream wire.EventStream) error {
	if err := s.Access.Rights().Require(account.ReplicationSlave); err != nil {
		return err
	}
	if t.History.Log == nil {
		return source.Refusal("Binary log is not open")
	}
	said := func(name, oldName string) value.Value {
		v, _ := s.Conn.UserVariable(name)
		if v.IsNull() {
			v, _ = s.Conn.UserVariable(oldName)
		}
		return v
	}
	checksum := said("source_binlog_checksum", "master_binlog_checksum")
	if checksum.IsNull() {
		return source.Refusal("Replica can not handle replication events with the checksum that source is " +
			"configured to log")
	}
	reader := source.Reader{
		DumpRequest: request, UUID: said("replica_uuid", "slave_uuid").Str(),
		Checksummed: strings.EqualFold(checksum.Str(), "CRC32"),
	}
	if v := said("rpl_semi_sync_replica", "rpl_semi_sync_slave"); !v.IsNull() {
		reader.SemiSync = s.Eval.ToDouble(v) != 0
	}
	if v := said("source_heartbeat_period", "master_heartbeat_period"); !v.IsNull() && s.Eval.ToDouble(v) > 0 {
		reader.Heartbeat = max(time.Duration(min(s.Eval.ToDouble(v), math.MaxInt64/2)), time.Millisecond)
	}
	s.SetProgress("Sending the binary log")
	return t.History.Log.Dump(s.Context(), reader, stream)
}

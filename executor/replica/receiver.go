package replica

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/percolite/percolite/sql/binlog"
	"github.com/percolite/percolite/sql/gtid"
	"github.com/percolite/percolite/sql/sqlerr"
)

var (
	errSourceRefused = sqlerr.Define(13114, "HY000",
		"Got fatal error %d from source when reading data from binary log: '%s'")
	errSourceUnfit = sqlerr.Define(13117, "HY000", "Fatal error: The replica I/O thread stops because %s")
	errBadEvent    = sqlerr.Define(1743, "HY000",
		"Replication event verification failed while reading from network, after %s position %d: %v")
	errRelayUnwritable = sqlerr.Define(13122, "HY000", "Relay log write failure: %v")
	errRelayUnreadable = sqlerr.Define(13121, "HY000", "Relay log read failure: could not read %s: %v")
)

// cannotConnect is the number that MySQL's client gives a failure to reach a server.
const cannotConnect = 2003

// The bytes before each event of a semi-synchronous source. A receipt begins with the first too.
const semiSyncMark, wantsReceipt = 0xEF, 1

// A fatal error is one that another connection would meet again.
type fatal struct{ reason *sqlerr.Error }

func (f fatal) Error() string { return f.reason.Error() }

// A receiver copies the source's log to the relay, over one connection after another.
type receiver struct {
	*Replica
	self    gtid.UUID
	channel Channel
	relay   *relay
	// attempts counts the connections that have failed in a row.
	attempts uint64
}

func (r *receiver) run(ctx context.Context) error {
	for {
		began := time.Now()
		err := r.receive(ctx)
		if ctx.Err() != nil {
			return nil //nolint:nilerr // being stopped is no failure
		}
		if f, isFatal := errors.AsType[fatal](err); isFatal {
			return f.reason
		}
		r.attempts++
		failure := r.describe(err)
		if r.attempts > r.channel.RetryCount && r.channel.RetryCount != 0 {
			return failure
		}
		r.cfg.Log.Warn("the replica has no connection to its source", "error", failure.Message)
		r.report(func(s *Status) { s.Connected, s.SemiSync, s.ReceiverError = false, false, newFailure(failure) })
		pause := r.channel.ConnectRetry
		if r.attempts == 1 {
			pause = time.Second - time.Since(began) // one that had lasted is tried again at once
		}
		if sleep(ctx, pause) != nil {
			return nil //nolint:nilerr // see above
		}
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (r *receiver) describe(err error) *sqlerr.Error {
	c, code, message := &r.channel, uint16(cannotConnect), err.Error()
	if refusal, ok := errors.AsType[*mysql.MyError](err); ok {
		code, message = refusal.Code, refusal.Message
	}
	return &sqlerr.Error{Code: code, State: "HY000", Message: fmt.Sprintf(
		"Error connecting to source '%s@%s'. This was attempt %d/%d, with a delay of %.0f seconds between attempts. "+
			"Message: %s", c.User, c.address(), r.attempts, c.RetryCount, c.ConnectRetry.Seconds(), message)}
}

// A dump is what has been agreed on a connection.
type dump struct {
	*link
	decoder  binlog.Decoder
	semiSync bool
}

func (r *receiver) receive(ctx context.Context) error {
	patience := time.Duration(r.cfg.Globals.Named("replica_net_timeout").Uint()) * time.Second
	heartbeat := patience / 2
	if r.channel.Heartbeat != nil {
		heartbeat = *r.channel.Heartbeat
	}
	l, err := connect(ctx, &r.channel, max(patience, 2*heartbeat))
	if err != nil {
		return err
	}
	defer l.release()
	d := &dump{link: l}
	if err = r.checkSource(d); err == nil {
		err = r.request(ctx, d, heartbeat)
	}
	if err != nil {
		return err
	}
	out := &relayWriter{relay: r.relay}
	out.received, _, _ = r.relay.state()
	err = r.copyEvents(d, out)
	if closeErr := out.close(); closeErr != nil {
		return fatal{errRelayUnwritable.New(closeErr)}
	}
	refusal, refused := errors.AsType[*mysql.MyError](err)
	if refused && refusal.Code == mysql.ER_MASTER_FATAL_ERROR_READING_BINLOG {
		return fatal{errSourceRefused.New(refusal.Code, refusal.Message)}
	}
	return err
}

// checkSource learns who the source is, and what it can do.
func (r *receiver) checkSource(d *dump) error {
	var id, uuid, clock, mode, checksum, semiSync, oldSemiSync string
	for query, answer := range map[string]*string{
		"@@GLOBAL.server_id": &id, "@@GLOBAL.server_uuid": &uuid, "UNIX_TIMESTAMP()": &clock,
		"@@GLOBAL.gtid_mode": &mode, "@@GLOBAL.binlog_checksum": &checksum,
		"@@GLOBAL.rpl_semi_sync_source_enabled": &semiSync, "@@GLOBAL.rpl_semi_sync_master_enabled": &oldSemiSync,
	} {
		var err error
		if *answer, err = d.ask("SELECT " + query); err != nil {
			return err
		}
	}
	switch {
	case id == fmt.Sprint(r.cfg.Globals.Settings().Replication.ServerID):
		return fatal{errSourceUnfit.New("source and replica have equal MySQL server ids; these ids must be different")}
	case uuid == r.self.String():
		return fatal{errSourceUnfit.New("source and replica have equal MySQL server UUIDs; remove the copy's auto.cnf")}
	case r.channel.AutoPosition && mode != "ON":
		return fatal{errSourceUnfit.New("SOURCE_AUTO_POSITION needs a source with GTID_MODE = ON")}
	}
	d.decoder.Checksummed = checksum == "CRC32"
	d.semiSync = semiSync+oldSemiSync != "" && r.cfg.Globals.Named("rpl_semi_sync_replica_enabled").Int() != 0
	sourceTime, _ := strconv.ParseInt(clock, 10, 64) // without it, the lag is only wrong
	r.report(func(s *Status) {
		s.SourceID, _ = strconv.ParseUint(id, 10, 32)
		s.SourceUUID = uuid
		s.clockLead = time.Now().Unix() - sourceTime
	})
	return nil
}

func (r *receiver) request(ctx context.Context, d *dump, heartbeat time.Duration) error {
	checksum, semiSync := "NONE", 0
	if d.decoder.Checksummed {
		checksum = "CRC32"
	}
	if d.semiSync {
		semiSync = 1
	}
	_, err := d.Execute(fmt.Sprintf("SET @source_heartbeat_period = %[1]d, @master_heartbeat_period = %[1]d, "+
		"@source_binlog_checksum = '%[2]s', @master_binlog_checksum = '%[2]s', @replica_uuid = '%[3]s', "+
		"@slave_uuid = '%[3]s', @rpl_semi_sync_replica = %[4]d, @rpl_semi_sync_slave = %[4]d",
		heartbeat.Nanoseconds(), checksum, r.self, semiSync))
	if err != nil {
		return err
	}
	globals := r.cfg.Globals
	serverID, port := globals.Settings().Replication.ServerID, globals.Named("report_port").Uint()
	if port == 0 {
		port = globals.Named("port").Uint()
	}
	if err := d.register(serverID, globals.Named("report_host").Str(), uint16(port)); err != nil {
		return err
	}
	from, retrieved, _ := r.relay.state()
	var has gtid.Set
	if r.channel.AutoPosition {
		if has, err = r.cfg.History.Executed(ctx); err != nil {
			return err
		}
		has.AddAll(retrieved)
	}
	return d.requestDump(serverID, from, has)
}

// copyEvents writes whenever the source pauses. One sync and one receipt then serve all the transactions before.
func (r *receiver) copyEvents(d *dump, out *relayWriter) error {
	var receipt []byte
	for first := true; ; first = false {
		packet, err := d.next()
		if err != nil {
			return err
		}
		wanted := false
		if d.semiSync && len(packet) >= 2 && packet[0] == semiSyncMark {
			wanted, packet = packet[1]&wantsReceipt != 0, packet[2:]
		}
		e, err := d.decoder.Decode(packet)
		if err != nil {
			return fatal{errBadEvent.New(out.received.File, out.received.Offset, err)}
		}
		if err := out.add(e, d.decoder.Checksummed); err != nil {
			return fatal{errRelayUnwritable.New(err)}
		}
		if first {
			r.attempts = 0
			r.report(func(s *Status) { s.Connected, s.SemiSync, s.ReceiverError = true, d.semiSync, Failure{} })
		}
		if wanted {
			receipt = binlog.AppendRotate(append(receipt[:0], semiSyncMark), out.received)
		}
		if d.in.Buffered() > 0 && len(out.buf) < relayFlushBytes {
			continue
		}
		if err := out.flush(len(receipt) > 0); err != nil {
			return fatal{errRelayUnwritable.New(err)}
		}
		if len(receipt) > 0 {
			if err := d.send(receipt); err != nil {
				return err
			}
			receipt = receipt[:0]
		}
	}
}

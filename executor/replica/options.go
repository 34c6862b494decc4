package replica

import (
	"math"
	"strconv"
	"time"

	"github.com/percolite/percolite/sql/binlog"
	"github.com/percolite/percolite/sql/gtid"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
)

var (
	errBadUntil = sqlerr.Define(1277, "HY000",
		"Incorrect parameter or combination of parameters for START REPLICA UNTIL")
	errPositionAndAuto = sqlerr.Define(1776, "HY000", "Parameters SOURCE_LOG_FILE, SOURCE_LOG_POS, RELAY_LOG_FILE "+
		"and RELAY_LOG_POS cannot be set when SOURCE_AUTO_POSITION is active.")
)

// A change is what a CHANGE REPLICATION SOURCE makes of the channel, and of the place to read from.
type change struct {
	Channel
	from binlog.Position
	// touches has the threads that depend on what it has set.
	touches           Threads
	moved, positioned bool
}

func newChange(c Channel, from binlog.Position, options []parse.Option) (*change, error) {
	ch := &change{Channel: c}
	for _, o := range options {
		if err := ch.set(o); err != nil {
			return nil, err
		}
	}
	if ch.positioned && ch.AutoPosition {
		return nil, errPositionAndAuto.New()
	}
	// A position means nothing on another source, or in another file.
	if ch.from.File == "" && !ch.moved {
		ch.from.File = from.File
		if ch.from.Offset == 0 {
			ch.from.Offset = from.Offset
		}
	}
	ch.from.Offset = max(ch.from.Offset, int64(len(binlog.Magic)))
	ch.touches.Applier = ch.touches.Applier || ch.positioned || ch.AutoPosition != c.AutoPosition ||
		ch.moved && !ch.AutoPosition
	return ch, nil
}

func (ch *change) set(o parse.Option) error {
	texts := map[string]*string{
		"SOURCE_HOST": &ch.Host, "SOURCE_USER": &ch.User, "SOURCE_PASSWORD": &ch.Password, "SOURCE_BIND": &ch.Bind,
		"SOURCE_SSL_CA": &ch.CA, "SOURCE_SSL_CERT": &ch.Certificate, "SOURCE_SSL_KEY": &ch.Key,
		"SOURCE_TLS_VERSION": &ch.TLSVersions, "SOURCE_LOG_FILE": &ch.from.File,
	}
	switches := map[string]*bool{
		"SOURCE_AUTO_POSITION": &ch.AutoPosition, "SOURCE_SSL": &ch.TLS,
		"SOURCE_SSL_VERIFY_SERVER_CERT": &ch.VerifyName, "GET_SOURCE_PUBLIC_KEY": &ch.GetPublicKey,
	}
	ch.moved = ch.moved || o.Name == "SOURCE_HOST" || o.Name == "SOURCE_PORT"
	ch.positioned = ch.positioned || o.Name == "SOURCE_LOG_FILE" || o.Name == "SOURCE_LOG_POS"
	ch.touches.Receiver = ch.touches.Receiver || o.Name != "SOURCE_DELAY"
	n, _ := strconv.ParseFloat(o.Value, 64) // the parser has judged it, if it is a number
	valid := o.IsNumber
	switch {
	case texts[o.Name] != nil:
		*texts[o.Name], valid = o.Value, !o.IsNumber && (o.Value != "" || o.Name != "SOURCE_HOST")
	case switches[o.Name] != nil:
		*switches[o.Name] = n != 0
	case o.Name == "SOURCE_PORT":
		ch.Port, valid = uint16(n), valid && n <= math.MaxUint16
	case o.Name == "SOURCE_LOG_POS":
		ch.from.Offset, valid = int64(n), valid && n <= math.MaxUint32
	case o.Name == "SOURCE_RETRY_COUNT":
		ch.RetryCount = uint64(min(n, math.MaxInt32))
	case o.Name == "SOURCE_CONNECT_RETRY":
		ch.ConnectRetry = seconds(max(n, 1))
	case o.Name == "SOURCE_HEARTBEAT_PERIOD":
		ch.Heartbeat = new(seconds(n).Round(time.Millisecond))
	case o.Name == "SOURCE_DELAY":
		ch.Delay, ch.touches.Applier = seconds(n), true
	default:
		return sqlerr.Unsupported(o.Name)
	}
	if !valid {
		return sqlerr.WrongArguments.New(o.Name)
	}
	return nil
}

func seconds(n float64) time.Duration {
	return time.Duration(min(n, math.MaxInt32) * float64(time.Second))
}

// Until says where applying ends. The zero Until is never.
type Until struct {
	// Before ends it at the first of these GTIDs, and After once all of them have been executed.
	Before, After gtid.Set
	// Position ends it before the first transaction that begins there or later, and Time
	// before the first that the source committed then or later.
	Position binlog.Position
	Time     time.Time
}

// UntilOf reads the options of START REPLICA UNTIL.
func UntilOf(options []parse.Option) (u Until, err error) {
	for _, o := range options {
		switch {
		case o.Name == "SQL_BEFORE_GTIDS" && len(options) == 1:
			u.Before, err = gtid.ParseSet(o.Value)
		case o.Name == "SQL_AFTER_GTIDS" && len(options) == 1:
			u.After, err = gtid.ParseSet(o.Value)
		case o.Name == "SOURCE_LOG_FILE":
			u.Position.File = o.Value
		case o.Name == "SOURCE_LOG_POS":
			u.Position.Offset, _ = strconv.ParseInt(o.Value, 10, 64) // it stays zero if it is no number
		default:
			return u, errBadUntil.New()
		}
	}
	if (u.Position.File == "") != (u.Position.Offset == 0) {
		return u, errBadUntil.New()
	}
	return u, err
}

// Name returns the condition as SHOW REPLICA STATUS calls it, or "" if there is none.
func (u *Until) Name() string {
	switch {
	case u.Before != nil:
		return "SQL_BEFORE_GTIDS"
	case u.After != nil:
		return "SQL_AFTER_GTIDS"
	case u.Position.File != "":
		return "Source"
	}
	return ""
}

// isReached looks at what has been done.
func (u *Until) isReached(executed gtid.Set, done binlog.Position) bool {
	return u.After != nil && executed.Covers(u.After) || u.Position.File != "" && reaches(done, u.Position)
}

// excludes looks at the next transaction.
func (u *Until) excludes(t *transaction) bool {
	return u.Before.Contains(t.origin.GTID) || !u.Time.IsZero() && !t.committed.Before(u.Time) ||
		u.Position.File != "" && reaches(t.start, u.Position)
}

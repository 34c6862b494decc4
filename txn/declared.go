package txn

import (
	"errors"
	"log/slog"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// Config configures an embedded store. Zero values choose the defaults.
type Config struct {
	Dir                                             string
	InMemory                                        bool
	CacheSize                                       int64
	TotalSizeLimit, EntrySizeLimit, EntryCountLimit int64
	Logger                                          *slog.Logger
	FS                                              vfs.FS
	Clock                                           func() time.Time
}

// ErrDiskFull refuses a commit while the disk is nearly full.
var ErrDiskFull = errors.New("the disk is nearly full")

// Embedded is the Store that runs in this process.
type Embedded struct{ Store }

// Open opens or creates an embedded store.
func Open(cfg Config) (*Embedded, error) { return nil, errors.ErrUnsupported }

// DropRange records in t that span is dropped; GC deletes it once the safe point passes t's commit.
func DropRange(t Txn, span Span) error { return errors.ErrUnsupported }

// ReclaimRange takes span back from GC, if t commits. It reports false if GC came first.
func ReclaimRange(t Txn, span Span) (ok bool, err error) { return false, errors.ErrUnsupported }

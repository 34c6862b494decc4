package txn

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/percolite/percolite/kv/span"
)

// copyingKey is in a cluster from the start of a copy until that is verified. Its
// value is the key from which the copy goes on, and is written with each batch.
var copyingKey = []byte("\x00copying")

// copied covers every other key. Those of dropped ranges are the first, and follow copyingKey.
var copied = Span{Start: []byte(droppedPrefix), End: []byte{0xFF}}

// copyBatchBytes is how much one transaction of a copy passes over, whether or not it must write it.
const copyBatchBytes = 1 << 20

// Why a copy is refused or fails.
var (
	ErrCopyUnfinished = errors.New("a migration into this cluster has not finished: run sqlserver migrate again")
	errTargetInUse    = errors.New("the cluster is not empty: migrate needs one that no server has used")
	errTargetBusy     = errors.New("another migration is running, or was killed and has yet to lose its lease: try " +
		"again shortly")
	errCopyDiffers = errors.New("the cluster still differs from the source after it was repaired")
)

// CopyProgress says how far a pass over the data has come.
type CopyProgress struct {
	// Verifying is set in the passes after the first, and Resumed if that did not begin at the start.
	Verifying, Resumed bool
	// Keys and Bytes count what the pass has read from the source, and Written the keys that it had to change.
	Keys, Bytes, Written int64
}

// Survey reports whether a cluster holds nothing. It fails if a Copy into it is unfinished.
func Survey(ctx context.Context, cluster Store) (empty bool, err error) {
	err = Transact(ctx, cluster, func(t Txn) error {
		keys, err := t.Scan(Span{copyingKey, copied.End}, false, Read{})
		if err != nil {
			return err
		}
		defer keys.Close()
		if empty = !keys.Next(); !empty && bytes.Equal(keys.Key(), copyingKey) {
			return ErrCopyUnfinished
		}
		return keys.Err()
	})
	return empty, err
}

// FindOversized calls report for each entry of source that a cluster would refuse.
func FindOversized(ctx context.Context, source Txn, entrySizeLimit int64, report func(key []byte, size int)) error {
	entries, err := source.Scan(copied, false, Read{})
	if err != nil {
		return err
	}
	defer entries.Close()
	for ctx.Err() == nil && entries.Next() {
		key := entries.Key()
		if size := len(key) + len(entries.Value()); int64(size) > entrySizeLimit || len(key) > ClusterKeySizeLimit {
			report(key, size)
		}
	}
	return cmp.Or(context.Cause(ctx), entries.Err())
}

// Copy makes an empty cluster hold what the snapshot source does, or finishes an earlier
// Copy. It then compares every key and value. If the source has changed since an
// interruption, that repairs the copy, and it compares again.
func Copy(ctx context.Context, source Txn, target Store, report func(CopyProgress)) (CopyProgress, error) {
	client := target.Connect(0)
	defer client.Close()
	if err := client.LockName(ctx, "migrate", NameExclusive, copyPatience); errors.Is(err, ErrLockTimeout) {
		return CopyProgress{}, errTargetBusy
	} else if err != nil {
		return CopyProgress{}, err
	}
	from, err := beginCopy(ctx, target)
	if err != nil {
		return CopyProgress{}, err
	}
	c := copier{source: source, target: target, report: report}
	c.Resumed = !bytes.Equal(from, copied.Start)
	const maxVerifications = 2
	for range 1 + maxVerifications {
		if err := c.pass(ctx, from); err != nil {
			return c.CopyProgress, err
		}
		if c.Verifying && c.Written == 0 {
			return c.CopyProgress, Transact(ctx, target, func(t Txn) error { return t.Delete(copyingKey) })
		}
		c.CopyProgress, from = CopyProgress{Verifying: true}, copied.Start
	}
	return c.CopyProgress, errCopyDiffers
}

// copyPatience outlasts the lease of a migration that was killed.
const copyPatience = time.Minute

// beginCopy marks the cluster, which keeps servers from starting on it, and returns where to go on.
func beginCopy(ctx context.Context, target Store) (from []byte, err error) {
	err = Transact(ctx, target, func(t Txn) error {
		position, err := t.GetLocked(copyingKey, Read{Intent: ForUpdate})
		if from = bytes.Clone(position); from != nil || err != nil {
			return err
		}
		existing, err := t.Scan(copied, false, Read{})
		if err != nil {
			return err
		}
		defer existing.Close()
		members, err := target.Members() // a server that is starting has stored nothing yet
		if err == nil && (existing.Next() || len(members) > 1) {
			err = errTargetInUse
		}
		from = copied.Start
		return cmp.Or(err, existing.Err(), t.Put(copyingKey, from))
	})
	return from, err
}

type copier struct {
	source Txn
	target Store
	report func(CopyProgress)
	CopyProgress
}

func (c *copier) pass(ctx context.Context, from []byte) error {
	entries, err := c.source.Scan(Span{from, copied.End}, false, Read{})
	if err != nil {
		return err
	}
	defer entries.Close()
	for !bytes.Equal(from, copied.End) {
		batch, end := map[string][]byte{}, copied.End
		for size := 0; entries.Next(); {
			key, value := entries.Key(), entries.Value()
			batch[string(key)] = bytes.Clone(value)
			c.Keys, c.Bytes, size = c.Keys+1, c.Bytes+int64(len(key)+len(value)), size+len(key)+len(value)
			if size >= copyBatchBytes {
				end = span.After(key)
				break
			}
		}
		if err := entries.Err(); err != nil {
			return err
		}
		err := Transact(ctx, c.target, func(t Txn) error { return c.reconcile(t, Span{from, end}, batch) })
		if err != nil {
			return err
		}
		from = end
		c.report(c.CopyProgress)
	}
	return nil
}

// reconcile makes wanted the contents of sp in the target.
func (c *copier) reconcile(t Txn, sp Span, wanted map[string][]byte) error {
	existing, err := t.Scan(sp, false, Read{})
	if err != nil {
		return err
	}
	defer existing.Close()
	for existing.Next() {
		key := string(existing.Key())
		if value, found := wanted[key]; !found {
			wanted[key] = nil
		} else if bytes.Equal(value, existing.Value()) {
			delete(wanted, key)
		}
	}
	for key, value := range wanted {
		c.Written++
		if value == nil {
			err = t.Delete([]byte(key))
		} else {
			err = t.Put([]byte(key), value)
		}
		if err != nil {
			return err
		}
	}
	if !c.Verifying {
		err = t.Put(copyingKey, sp.End)
	}
	return cmp.Or(existing.Err(), err)
}

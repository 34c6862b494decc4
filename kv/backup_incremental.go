package kv

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/klauspost/compress/zstd"
)

// compareStep is how many bytes are compared between two looks at the context, the progress and the free space.
const compareStep = 8 << 20

// BackupChanges makes dir an incremental backup: what the store has at the watermark that differs from base,
// which is a full backup or another incremental one. It reads all of both. Writers carry on meanwhile.
func (s *Store) BackupChanges(
	ctx context.Context, disk vfs.FS, dir, base string, progress func(done, total int64),
) (backup Backup, err error) {
	if disk == s.opts.FS && isWithin(disk, dir, s.opts.Dir) {
		return Backup{}, errors.New("it is inside the data directory")
	}
	older, err := openChain(ctx, disk, base)
	if err != nil {
		return Backup{}, err
	}
	defer func() { err = errors.Join(err, older.close()) }()
	description := increment{BaseSum: older.sum}
	if description.Base, err = filepath.Rel(dir, base); err != nil {
		return Backup{}, err
	}
	lock, err := claimForBackup(disk, dir)
	if err != nil {
		return Backup{}, err
	}
	defer func() { err = errors.Join(err, lock.Close()) }()

	path := disk.PathJoin(dir, changesFile)
	err = s.withCut(func(cut *Store, ts uint64) (err error) {
		description.TS = ts
		comparison := comparison{ctx: ctx, disk: disk, dir: dir, cut: cut, progress: progress}
		description.StateSum, err = comparison.writeFile(path, older)
		return err
	})
	if err == nil {
		description.Format, err = readFile(s.opts.FS, s.path(formatFile))
	}
	if err == nil {
		description.ChangesSum, backup.Size, err = sumFile(ctx, disk, path)
	}
	if err != nil {
		return Backup{}, errors.Join(NameDamage(err), disk.RemoveAll(path))
	}
	if err := description.write(disk, dir); err != nil {
		return Backup{}, err
	}
	backup.TS = description.TS
	return backup, markFinished(disk, dir)
}

// withCut lends a checkpoint that holds every commit up to ts, and no other. It shares the store's tables.
func (s *Store) withCut(use func(cut *Store, ts uint64) error) (err error) {
	disk := s.opts.FS
	dir := disk.PathJoin(s.path(stagingFolder), fmt.Sprint("checkpoint-", s.staged.Add(1)))
	defer func() { err = errors.Join(err, disk.RemoveAll(dir)) }()
	ts, err := s.checkpoint(disk.PathJoin(dir, pebbleFolder))
	if err != nil {
		return err
	}
	cut := newBareStore(disk, dir)
	if err := cut.openPebble(); err != nil {
		return fmt.Errorf("the checkpoint does not open: %w", err)
	}
	if err = cut.removeCommitsAbove(ts); err == nil {
		err = use(cut, ts)
	}
	return errors.Join(err, cut.db.Close())
}

// A comparison writes the changes that lead from a chain to a cut.
type comparison struct {
	ctx      context.Context
	disk     vfs.FS
	dir      string
	cut      *Store
	progress func(done, total int64)
}

// writeFile returns the sum of the cut's state.
func (c *comparison) writeFile(path string, older *chain) (sum uint64, err error) {
	file, err := c.disk.Create(path, vfs.WriteCategoryUnspecified)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	// A file may change the bytes that it is given, so it gets them from a buffer of its own.
	buffered := bufio.NewWriterSize(file, changesWindow)
	packer, err := zstd.NewWriter(buffered, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest),
		zstd.WithWindowSize(changesWindow))
	if err != nil {
		return 0, err
	}
	out := bufio.NewWriter(packer)
	if sum, err = c.write(out, older); err != nil {
		return 0, err
	}
	return sum, errors.Join(out.Flush(), packer.Close(), buffered.Flush(), file.Sync())
}

func (c *comparison) write(out *bufio.Writer, older *chain) (sum uint64, err error) {
	iter, err := c.cut.db.NewIter(nil)
	if err != nil {
		return 0, err
	}
	defer func() { _ = iter.Close() }() // it returns the error of the last move, which has been seen
	both := newPairing(c.cut.pebbleOpts.Comparer.Compare, older, &storedEntries{iter: iter})
	state := newStateSum()
	for unreported := compareStep; ; {
		key, before, now, _, err := both.step()
		if key == nil {
			return state.digest.Sum64(), err
		}
		if now != nil {
			state.add(key, now)
		}
		if now == nil || before == nil || !bytes.Equal(before, now) {
			if err := writeChange(out, key, now); err != nil {
				return 0, err
			}
		}
		unreported += len(key) + len(now)
		if unreported >= compareStep {
			unreported = 0
			if err := c.report(key); err != nil {
				return 0, err
			}
		}
	}
}

func (c *comparison) report(reached []byte) error {
	first, _ := column(0).bounds()
	last, _ := column(0xFF).bounds()
	done, doneErr := c.cut.db.EstimateDiskUsage(first, reached)
	total, totalErr := c.cut.db.EstimateDiskUsage(first, last)
	c.progress(int64(done), int64(total))
	return errors.Join(doneErr, totalErr, context.Cause(c.ctx), checkRoom(c.disk, c.dir, compareStep))
}

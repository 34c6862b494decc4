package kv

import (
	"context"
	"errors"
	"fmt"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// VerifyBackup checks every file of the last of dirs and of the backups that it rests on, and that together
// they hold what the store did. It returns their directories, the full one first. Any dirs before the last
// say where those are now.
func VerifyBackup(ctx context.Context, dirs []string) (chained []string, err error) {
	c, err := openChain(ctx, vfs.Default, dirs...)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(NameDamage(err), c.close()) }()
	if err := c.checkTables(ctx); err != nil {
		return nil, err
	}
	for _, l := range c.links {
		chained = append(chained, l.dir)
	}
	return chained, c.checkState(ctx, c)
}

func (c *chain) checkTables(ctx context.Context) error {
	v := verifier{ctx: ctx, store: c.full}
	for path := range c.full.opts.FS.(*overlay).tables {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		if err := v.readTable(path); err != nil {
			return fmt.Errorf("file %s is damaged: %w", path, err)
		}
	}
	return nil
}

// checkState compares entries with the sum that the last link recorded.
func (c *chain) checkState(ctx context.Context, all entries) error {
	last := c.links[len(c.links)-1]
	if last.increment == nil {
		return nil
	}
	state := newStateSum()
	for ctx.Err() == nil {
		key, value, err := all.next()
		switch {
		case key != nil:
			state.add(key, value)
		case err == nil && state.digest.Sum64() != last.StateSum:
			return fmt.Errorf("the backups up to %s do not add up to what was stored", last.dir)
		default:
			return err
		}
	}
	return context.Cause(ctx)
}

// Restore makes target, which must be missing, empty or an unfinished restore, a data directory
// with the state of the last of dirs; see VerifyBackup. It is marked as unfinished until it is whole.
func Restore(ctx context.Context, target string, dirs []string, progress func(done, total int64)) (err error) {
	disk := vfs.Default
	c, err := openChain(ctx, disk, dirs...)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(NameDamage(err), c.close()) }()
	if err := c.checkTables(ctx); err != nil {
		return err
	}
	lock, err := claimForBackup(disk, target)
	if err != nil {
		return fmt.Errorf("cannot restore to %s: %w", target, err)
	}
	defer func() { err = errors.Join(err, lock.Close()) }()
	folder := disk.PathJoin(target, pebbleFolder)
	copier := copier{
		ctx: ctx, from: disk, to: disk, progress: progress,
		source: disk.PathJoin(c.links[0].dir, pebbleFolder), target: folder,
	}
	if err = c.restoreFormat(disk, target); err == nil {
		err = copier.copyFolder()
	}
	if err == nil {
		err = c.applyTo(ctx, newBareStore(disk, target))
	}
	if err == nil {
		err = writeInventory(disk, target)
	}
	if err != nil {
		return errors.Join(err, disk.RemoveAll(folder))
	}
	return markFinished(disk, target)
}

func (c *chain) restoreFormat(disk vfs.FS, target string) error {
	format, err := readFile(disk, disk.PathJoin(c.links[0].dir, formatFile))
	if last := c.links[len(c.links)-1]; last.increment != nil {
		format = last.Format
	}
	if err == nil {
		err = writeDurably(disk, target, formatFile, format)
	}
	if err == nil {
		_, err = readFormat(disk, target)
	}
	return err
}

// applyTo brings a copy of the full backup up to the last link, and checks the result.
func (c *chain) applyTo(ctx context.Context, s *Store) error {
	if err := s.openPebble(); err != nil {
		return err
	}
	err := s.checkAllTables(ctx)
	for _, l := range c.links[1:] {
		if err == nil {
			err = s.applyChanges(ctx, l)
		}
	}
	var iter *pebble.Iterator
	if err == nil {
		iter, err = s.db.NewIter(nil)
	}
	if err == nil {
		err = errors.Join(c.checkState(ctx, &storedEntries{iter: iter}), iter.Close())
	}
	if err != nil {
		return errors.Join(err, s.db.Close())
	}
	return s.closeFlushed()
}

func (s *Store) applyChanges(ctx context.Context, l link) (err error) {
	changes, closeChanges, err := l.openChanges(s.opts.FS)
	if err != nil {
		return err
	}
	batch := s.db.NewBatch()
	defer func() { err = errors.Join(err, batch.Close(), closeChanges()) }()
	for {
		key, value, err := changes.next()
		switch {
		case err != nil:
		case key == nil:
			return batch.Commit(pebble.NoSync)
		case value == nil:
			err = batch.Delete(key, nil)
		default:
			err = batch.Set(key, value, nil)
		}
		if err == nil && batch.Len() >= cutBatchSize {
			err = errors.Join(batch.Commit(pebble.NoSync), context.Cause(ctx), checkRoom(s.opts.FS, s.opts.Dir, 0))
			batch.Reset()
		}
		if err != nil {
			return err
		}
	}
}

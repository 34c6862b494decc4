package kv

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/klauspost/compress/zstd"
)

// An incremental backup is a directory with these two files.
const (
	changesFile   = "CHANGES"   // see changes.go; packed by zstd
	incrementFile = "INCREMENT" // an increment as one line of JSON, and then that line's SHA-256
)

const (
	changesWindow = 1 << 20
	bareCacheSize = 64 << 20
)

// An increment describes an incremental backup.
type increment struct {
	// Base is the path from this backup to the one before it.
	Base string
	// BaseSum is the SHA-256 of the base's INCREMENT or INVENTORY, which a server that uses the directory changes.
	BaseSum, ChangesSum string
	// Format is the store's FORMAT file.
	Format       string
	TS, StateSum uint64
}

func sumOf(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func (i *increment) write(disk vfs.FS, dir string) error {
	line, err := json.Marshal(i)
	if err != nil {
		return err
	}
	return writeDurably(disk, dir, incrementFile, fmt.Sprintf("%s\n%s\n", line, sumOf(string(line))))
}

func parseIncrement(text string) (*increment, bool) {
	line, sum, _ := strings.Cut(text, "\n")
	i := new(increment)
	return i, sum == sumOf(line)+"\n" && json.Unmarshal([]byte(line), i) == nil
}

func readFile(disk vfs.FS, path string) (string, error) {
	file, err := disk.Open(path)
	if err != nil {
		return "", nameMissing(path, err)
	}
	contents, err := io.ReadAll(file)
	return string(contents), errors.Join(err, file.Close())
}

func nameMissing(path string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("file %s is missing", path)
	}
	return err
}

func sumFile(ctx context.Context, disk vfs.FS, path string) (sum string, size int64, err error) {
	file, err := disk.Open(path)
	if err != nil {
		return "", 0, nameMissing(path, err)
	}
	defer func() { _ = file.Close() }() // it was only read
	digest := sha256.New()
	for ctx.Err() == nil {
		n, err := io.CopyN(digest, file, copyStep)
		size += n
		if errors.Is(err, io.EOF) {
			return fmt.Sprintf("%x", digest.Sum(nil)), size, nil
		} else if err != nil {
			return "", 0, err
		}
	}
	return "", 0, context.Cause(ctx)
}

// A link is one backup of a chain. The full one has no increment.
type link struct {
	dir, sum string
	*increment
}

func readLink(disk vfs.FS, dir string) (link, error) {
	names, err := disk.List(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return link{}, fmt.Errorf("backup %s is missing", dir)
	case err != nil:
		return link{}, err
	case slices.Contains(names, unfinishedFile):
		return link{}, fmt.Errorf("backup %s did not finish: it has the file %s", dir, unfinishedFile)
	case !slices.Contains(names, incrementFile) && !slices.Contains(names, changesFile):
		inventory, err := readFile(disk, disk.PathJoin(dir, inventoryFile))
		return link{dir: dir, sum: sumOf(inventory)}, err
	}
	path := disk.PathJoin(dir, incrementFile)
	text, err := readFile(disk, path)
	if err != nil {
		return link{}, err
	}
	description, sound := parseIncrement(text)
	if !sound {
		return link{}, fmt.Errorf("file %s is damaged", path)
	}
	return link{dir, sumOf(text), description}, nil
}

// followChain returns the backups up to the last of dirs, the full one first. Any dirs
// before the last say where the bases are now, in place of the paths that were recorded.
func followChain(ctx context.Context, disk vfs.FS, dirs []string) ([]link, error) {
	newest, err := readLink(disk, dirs[len(dirs)-1])
	if err != nil {
		return nil, err
	}
	links, given := []link{newest}, dirs[:len(dirs)-1]
	for l := newest; l.increment != nil; l = links[len(links)-1] {
		path := disk.PathJoin(l.dir, changesFile)
		if sum, _, err := sumFile(ctx, disk, path); err != nil {
			return nil, err
		} else if sum != l.ChangesSum {
			return nil, fmt.Errorf("file %s is damaged", path)
		}
		dir := filepath.Join(l.dir, l.Base)
		if len(given) > 0 {
			dir, given = given[len(given)-1], given[:len(given)-1]
		}
		base, err := readLink(disk, dir)
		if err != nil {
			return nil, fmt.Errorf("%w, and %s rests on it", err, l.dir)
		}
		if base.sum != l.BaseSum {
			return nil, fmt.Errorf("file %s is not the one that %s was taken from", base.describedBy(disk), l.dir)
		}
		links = append(links, base)
	}
	if len(given) > 0 {
		return nil, fmt.Errorf("backup %s is no part of the chain", given[len(given)-1])
	}
	slices.Reverse(links)
	return links, nil
}

func (l link) describedBy(disk vfs.FS) string {
	if l.increment == nil {
		return disk.PathJoin(l.dir, inventoryFile)
	}
	return disk.PathJoin(l.dir, incrementFile)
}

// openChanges returns the changes of an incremental backup, and the way to close them.
func (l link) openChanges(disk vfs.FS) (entries, func() error, error) {
	file, err := disk.Open(disk.PathJoin(l.dir, changesFile))
	if err != nil {
		return nil, nil, err
	}
	unpacker, err := zstd.NewReader(file, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(changesWindow))
	if err != nil {
		return nil, nil, errors.Join(err, file.Close())
	}
	return &changeReader{in: bufio.NewReader(unpacker)}, file.Close, nil
}

// newBareStore returns a store that is only for its Pebble database, which is not yet open.
func newBareStore(disk vfs.FS, dir string) *Store {
	return &Store{failed: make(chan struct{}), opts: Options{
		Dir: dir, FS: disk, Logger: slog.New(slog.DiscardHandler),
		CacheSize: bareCacheSize, MaxOpenFiles: copyOpenFiles, noCompactions: true,
	}}
}

// A chain yields, once, the entries that a restore of its links would have. It changes none of their files.
type chain struct {
	entries
	links []link
	// sum identifies the last link.
	sum     string
	full    *Store
	closers []func() error
}

func openChain(ctx context.Context, disk vfs.FS, dirs ...string) (*chain, error) {
	links, err := followChain(ctx, disk, dirs)
	if err != nil {
		return nil, err
	}
	c := &chain{links: links, sum: links[len(links)-1].sum, full: newBareStore(disk, links[0].dir)}
	if err := c.open(disk); err != nil {
		return nil, errors.Join(fmt.Errorf("backup %s: %w", links[0].dir, NameDamage(err)), c.close())
	}
	return c, nil
}

func (c *chain) open(disk vfs.FS) error {
	lock, err := c.full.claimOffline()
	if err != nil {
		return err
	}
	c.closers = append(c.closers, lock.Close)
	if err := c.full.openPebble(); err != nil {
		return err
	}
	c.closers = append(c.closers, c.full.db.Close)
	iter, err := c.full.db.NewIter(nil)
	if err != nil {
		return err
	}
	c.closers = append(c.closers, func() error {
		_ = iter.Close() // it returns the error of the last move, which has been seen
		return nil
	})
	c.entries = &storedEntries{iter: iter}
	for _, l := range c.links[1:] {
		changes, closeChanges, err := l.openChanges(disk)
		if err != nil {
			return err
		}
		c.closers = append(c.closers, closeChanges)
		c.entries = changedEntries{newPairing(c.full.pebbleOpts.Comparer.Compare, c.entries, changes)}
	}
	return nil
}

func (c *chain) close() (err error) {
	for _, closeOne := range slices.Backward(c.closers) {
		err = errors.Join(err, closeOne())
	}
	return err
}

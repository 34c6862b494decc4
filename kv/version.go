package kv

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// The FORMAT file says that a directory is ours. Its first line has the version of all that is
// stored, by every layer. Any further line names a feature that the data uses and that a server must
// know before it even recovers, as it would a prepared transaction or a change log. So such a
// feature needs no new version, and keeps older servers from only the directories that use it.
const (
	formatVersion = 2
	formatLine    = "Percolite data directory, format %d\n"
)

// readFormat returns the version of a directory that this server can use.
func readFormat(disk vfs.FS, dir string) (version int, err error) {
	const maxSize = 1 << 10
	f, err := disk.Open(disk.PathJoin(dir, formatFile))
	if err != nil {
		return 0, err
	}
	contents, err := io.ReadAll(io.LimitReader(f, maxSize))
	if err := errors.Join(err, f.Close()); err != nil {
		return 0, err
	}
	_, err = fmt.Sscanf(string(contents), formatLine, &version)
	_, rest, _ := strings.Cut(string(contents), "\n")
	switch features := strings.Fields(rest); {
	case err != nil || version < 1:
		return 0, fmt.Errorf("its %s file is not that of a Percolite data directory", formatFile)
	case version > formatVersion:
		return 0, fmt.Errorf("its format %d is newer than this server's, %d", version, formatVersion)
	case len(features) > 0:
		return 0, fmt.Errorf("it uses features that this server lacks: %q", features)
	}
	return version, nil
}

func writeFormat(disk vfs.FS, dir string) error {
	return writeDurably(disk, dir, formatFile, fmt.Sprintf(formatLine, formatVersion))
}

// upgradeFormat must come before the first write that an older server would misread. Whatever format 1
// stored means the same in format 2, so replacing the file is the whole upgrade, and is atomic.
func (s *Store) upgradeFormat() error {
	if s.opts.Offline {
		return nil
	}
	version, err := readFormat(s.opts.FS, s.opts.Dir)
	if err != nil || version == formatVersion {
		return err
	}
	if err := writeFormat(s.opts.FS, s.opts.Dir); err != nil {
		return fmt.Errorf("upgrading its format: %w", err)
	}
	s.opts.Logger.Info("upgraded the data directory", "from_format", version, "to_format", formatVersion)
	return nil
}

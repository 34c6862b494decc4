package kv

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// Pebble takes a log or manifest that has lost its end for one that a crash cut short,
// and carries on from an older state. A directory at rest has no such excuse, so a clean
// stop and a backup leave an inventory of Pebble's files, which the next start checks
// and removes. A line has a file's name and size and, unless it is a table, whose blocks
// have their own, its checksum.

// removeLogs frees the space that Pebble keeps in logs for reuse. All must have been flushed.
func removeLogs(disk vfs.FS, folder string) error {
	names, err := disk.List(folder)
	for _, name := range names {
		if strings.HasSuffix(name, logSuffix) {
			err = errors.Join(err, disk.Remove(disk.PathJoin(folder, name)))
		}
	}
	return err
}

func inventoryLine(disk vfs.FS, folder, name string) (string, error) {
	file, err := disk.Open(disk.PathJoin(folder, name))
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }() // it was only read
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	sum := crc32.NewIEEE()
	if !strings.HasSuffix(name, tableSuffix) {
		_, err = io.Copy(sum, file)
	}
	return fmt.Sprintf("%s %d %08x\n", name, info.Size(), sum.Sum32()), err
}

func writeInventory(disk vfs.FS, dir string) error {
	folder := disk.PathJoin(dir, pebbleFolder)
	names, err := disk.List(folder)
	if err != nil {
		return err
	}
	slices.Sort(names)
	var inventory strings.Builder
	for _, name := range names {
		if name == lockFile {
			continue
		}
		line, err := inventoryLine(disk, folder, name)
		if err != nil {
			return err
		}
		inventory.WriteString(line)
	}
	return writeDurably(disk, dir, inventoryFile, inventory.String())
}

// checkFiles names a file of Pebble's in dir that is missing or has changed.
func checkFiles(disk vfs.FS, dir string) error {
	folder, path := disk.PathJoin(dir, pebbleFolder), disk.PathJoin(dir, inventoryFile)
	file, err := disk.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return checkManifestMarker(disk, folder)
	} else if err != nil {
		return err
	}
	inventory, err := io.ReadAll(file)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	for want := range strings.Lines(string(inventory)) {
		name, _, _ := strings.Cut(want, " ")
		got, err := inventoryLine(disk, folder, name)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return fmt.Errorf("file %s is missing, going by %s", disk.PathJoin(folder, name), path)
		case err != nil:
			return err
		case got != want:
			return fmt.Errorf("file %s is damaged, going by %s", disk.PathJoin(folder, name), path)
		}
	}
	return nil
}

// checkManifestMarker keeps Pebble from taking a folder for new, and deleting its tables.
func checkManifestMarker(disk vfs.FS, folder string) error {
	names, _ := disk.List(folder) // a new store has no folder, and Pebble reports any other failure
	isTable := func(name string) bool { return strings.HasSuffix(name, tableSuffix) }
	isMarker := func(name string) bool { return strings.HasPrefix(name, "marker.manifest.") }
	if slices.ContainsFunc(names, isTable) && !slices.ContainsFunc(names, isMarker) {
		return fmt.Errorf("file %s is missing", disk.PathJoin(folder, "marker.manifest.*"))
	}
	return nil
}

// useInventory checks the files, and durably removes the inventory before any of them changes.
func useInventory(disk vfs.FS, dir string) error {
	if err := checkFiles(disk, dir); err != nil {
		return err
	}
	if err := disk.Remove(disk.PathJoin(dir, inventoryFile)); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return syncDirectory(disk, dir)
}

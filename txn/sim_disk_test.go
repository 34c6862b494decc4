package txn_test

import (
	"errors"
	"strings"
	"sync"

	"github.com/cockroachdb/pebble/v2/vfs"
)

var errInjected = errors.New("injected disk failure")

// A gatedDisk holds each sync of the log until the scheduler ends it, so that others
// run while a commit is readable in Pebble but not yet durable.
type gatedDisk struct {
	vfs.FS
	mu     sync.Mutex
	isShut bool
	held   chan error // set while a sync waits
}

func newGatedDisk(fs vfs.FS) *gatedDisk { return &gatedDisk{FS: fs} }

func (d *gatedDisk) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	f, err := d.FS.Create(name, category)
	if err == nil && strings.HasSuffix(name, ".log") {
		f = gatedFile{f, d}
	}
	return f, err
}

func (d *gatedDisk) shut() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.isShut = true
}

func (d *gatedDisk) open() {
	d.mu.Lock()
	d.isShut = false
	d.mu.Unlock()
	d.endSync(nil)
}

func (d *gatedDisk) waiting() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.held != nil
}

// endSync lets the waiting sync, if there is one, succeed or fail.
func (d *gatedDisk) endSync(err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.held != nil {
		d.held <- err
		d.held = nil
	}
}

func (d *gatedDisk) await() error {
	outcome := make(chan error, 1)
	d.mu.Lock()
	if d.isShut {
		d.held = outcome
	} else {
		outcome <- nil
	}
	d.mu.Unlock()
	return <-outcome
}

type gatedFile struct {
	vfs.File
	disk *gatedDisk
}

func (f gatedFile) SyncData() error { return f.Sync() }

func (f gatedFile) Sync() error {
	if err := f.disk.await(); err != nil {
		return err
	}
	return f.File.Sync()
}

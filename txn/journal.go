package txn

import (
	"context"
	"errors"
	"io"

	"github.com/percolite/percolite/kv"
	"github.com/percolite/percolite/txn/folder"
)

// A Journal is what a transaction says about itself, for whoever follows the store's commits. It goes back
// with the writes to a mark, and is stored by the write that decides the commit. A long one waits in the store.
type Journal struct {
	store *Embedded
	entry kv.JournalEntry
	// err fails the commit of a journal that could not go back to a mark.
	err error
}

func (t *transaction) Journal() *Journal {
	t.journal.store, t.journal.entry.StartTS = t.store, t.startTS
	return &t.journal
}

// Size counts the bytes of the journal.
func (j *Journal) Size() int64 {
	size := int64(len(j.entry.Tail))
	if j.entry.Chunks > 0 {
		size += int64(j.entry.Chunks) * int64(j.store.tuning.journalChunk)
	}
	return size
}

// Append adds bytes. If it fails it may have added some, and the caller must return to a mark.
func (j *Journal) Append(data []byte) error {
	e, chunkSize := &j.entry, j.store.tuning.journalChunk
	for len(e.Tail)+len(data) > chunkSize {
		room := chunkSize - len(e.Tail)
		e.Tail, data = append(e.Tail, data[:room]...), data[room:]
		if err := j.store.kv.PutJournalChunk(e.StartTS, e.Chunks, e.Tail); err != nil {
			return err
		}
		e.Chunks++
		e.Tail = e.Tail[:0]
	}
	e.Tail = append(e.Tail, data...)
	return nil
}

func (j *Journal) truncate(size int64) {
	if size >= j.Size() {
		return
	}
	e, store, chunkSize := &j.entry, j.store.kv, int64(j.store.tuning.journalChunk)
	if last := int(size / chunkSize); last < e.Chunks {
		chunk, err := store.JournalChunk(e.Tail[:0], e.StartTS, last)
		if err == nil {
			err = store.DropJournalChunks(e.StartTS, last)
		}
		if err != nil {
			j.err = err
			return
		}
		e.Chunks, e.Tail = last, chunk
	}
	e.Tail = e.Tail[:size%chunkSize]
}

// handOver gives the chunks to the store's reader, unless the commit is known to have failed.
func (j *Journal) handOver(outcome error) {
	if outcome == nil || errors.Is(outcome, ErrUndetermined) {
		j.entry.Chunks = 0
	}
}

// reset empties the journal, and keeps only enough memory for a small one.
func (j *Journal) reset() {
	const maxKept = 16 << 10
	if j.entry.Chunks > 0 {
		// Only a store that has failed refuses this, and its next start removes them.
		_ = j.store.kv.DropJournalChunks(j.entry.StartTS, 0)
	}
	j.entry.Chunks, j.entry.Tail, j.err = 0, j.entry.Tail[:0], nil
	if cap(j.entry.Tail) > maxKept {
		j.entry.Tail = nil
	}
}

// A JournalStore is a Store whose transactions have journals.
type JournalStore interface {
	// FollowJournals returns the one follower of the store, and the state that it last saved, or nil. It must
	// precede the first use of a journal, and a state must be saved before that too.
	FollowJournals() (*JournalFollower, []byte, error)
	// Folder is the data directory, on the store's own disk.
	Folder() folder.Folder
}

// Folder implements JournalStore.
func (e *Embedded) Folder() folder.Folder { return folder.On(e.cfg.FS, e.cfg.Dir) }

// FollowJournals implements JournalStore.
func (e *Embedded) FollowJournals() (*JournalFollower, []byte, error) {
	state, err := e.kv.JournalState()
	if err == nil && state != nil {
		err = e.kv.DropStrayJournalChunks()
	}
	return &JournalFollower{store: e.kv}, state, err
}

// A JournalFollower reads the journals of the durable commits, in their order. What it has read since its last
// Save comes again after a crash. It holds back neither commits nor the safe point, and serves one goroutine at a time.
type JournalFollower struct {
	store *kv.Store
	// read is the last commit that it has given, and saved the last that is gone from the store.
	read, saved uint64
	chunked     []uint64
	reader      journalReader
}

// Read gives visit each new journal, until there are no more or it returns false. After an error, call Rewind.
func (f *JournalFollower) Read(visit func(commitTS uint64, journal io.Reader) (more bool, err error)) error {
	return f.store.ReadJournal(f.read, f.store.Watermark(), func(commitTS uint64, e kv.JournalEntry) (bool, error) {
		f.read = commitTS
		if e.Chunks > 0 {
			f.chunked = append(f.chunked, e.StartTS)
		}
		f.reader = journalReader{store: f.store, entry: e}
		return visit(commitTS, &f.reader)
	})
}

// Save durably replaces the journals that have been read with the caller's state.
func (f *JournalFollower) Save(state []byte) error {
	err := f.store.TrimJournal(f.saved, f.read, f.chunked, state)
	if err == nil {
		f.saved, f.chunked = f.read, nil
	}
	return err
}

// Rewind goes back to the last Save.
func (f *JournalFollower) Rewind() { f.read, f.chunked = f.saved, nil }

type journalReader struct {
	store *kv.Store
	entry kv.JournalEntry
	// next is the number of the chunk after unread. The tail counts as the last.
	next          int
	chunk, unread []byte
}

func (r *journalReader) Read(p []byte) (n int, err error) {
	for ; len(r.unread) == 0; r.next++ {
		switch {
		case r.next > r.entry.Chunks:
			return 0, io.EOF
		case r.next == r.entry.Chunks:
			r.unread = r.entry.Tail
		default:
			if r.chunk, err = r.store.JournalChunk(r.chunk[:0], r.entry.StartTS, r.next); err != nil {
				return 0, err
			}
			r.unread = r.chunk
		}
	}
	n = copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// A Witness wants a part in the transaction that publishes a statement's effect, when that is one of
// the server's own. It may add writes, and to the journal.
type Witness interface{ Witness(Txn) error }

type witnessKey struct{}

// WithWitness returns a context whose publishing transactions are shown to w.
func WithWitness(ctx context.Context, w Witness) context.Context {
	return context.WithValue(ctx, witnessKey{}, w)
}

// Announce shows t to the witness of ctx, if it has one. It must come just before the commit.
func Announce(ctx context.Context, t Txn) error {
	if w, ok := ctx.Value(witnessKey{}).(Witness); ok {
		return w.Witness(t)
	}
	return nil
}

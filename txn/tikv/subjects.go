package tikv

import (
	"context"
	"sync"

	"github.com/percolite/percolite/txn"
)

// A subject is this server's copy of some stored state.
type subject struct {
	// mu is held while the copy is loaded or changed.
	mu   sync.Mutex
	load func(context.Context) error
	// version is the board's count of changes, as of which the copy is current.
	version uint64
}

func (s *subject) catchUp(ctx context.Context, version uint64) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.catchUpLocked(ctx, version)
}

func (s *subject) catchUpLocked(ctx context.Context, version uint64) error {
	if s.version >= version {
		return nil
	}
	err := s.load(ctx)
	if err == nil {
		s.version = version
	}
	return err
}

// change makes the change that follows version. One that fails is left to be loaded
// like another server's, since its commit may have happened all the same.
func (s *subject) change(ctx context.Context, version uint64, change func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.catchUpLocked(ctx, version); err != nil {
		return err
	}
	err := change()
	if err == nil {
		s.version = version + 1
	}
	return err
}

func (s *store) Follow(ctx context.Context, name string, load func(context.Context) error) error {
	followed := &subject{load: load}
	followed.mu.Lock()
	defer followed.mu.Unlock()
	s.follower.mu.Lock()
	s.follower.subjects[name] = followed
	s.follower.mu.Unlock()
	followed.version = s.member.latest().Subjects[name]
	return load(ctx)
}

func (s *store) Change(ctx context.Context, name string, change func() error) error {
	version, err := s.changeInTurn(ctx, name, change)
	if err != nil {
		return err
	}
	// The change stands even if this wait is cut short, and the others still load it.
	var revision uint64
	_ = s.member.await(ctx, func(b *board) (bool, error) {
		if revision == 0 && b.Subjects[name] > version {
			revision = b.Revision
		}
		return revision != 0 && b.answered(revision), nil
	})
	return nil
}

// changeInTurn returns the version that the change followed.
func (s *store) changeInTurn(ctx context.Context, name string, change func() error) (version uint64, err error) {
	id := s.member.stake(claim{Owner: s.newOwnerID(), Name: []byte(subjectPrefix + name), Mode: txn.NameExclusive})
	defer s.member.withdraw(id)
	err = s.member.await(ctx, func(b *board) (bool, error) {
		turn := b.claim(id)
		version = b.Subjects[name]
		return turn != nil && turn.Since != 0, nil
	})
	if err != nil {
		return 0, err
	}
	s.follower.mu.Lock()
	followed := s.follower.subjects[name]
	s.follower.mu.Unlock()
	return version, followed.change(ctx, version, change)
}

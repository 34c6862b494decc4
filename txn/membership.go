package txn

import (
	"context"
	"sync"
)

// Membership is the part of a Store by which the servers that share it keep in step.
// The embedded store has one member, for which all of it is trivial.
//
// In a cluster each server is a member under a lease, and neither reads nor commits at a
// timestamp that its lease does not cover. The others evict a member whose lease has run
// out, so whatever they do without it comes after all that it did.
type Membership interface {
	// Slots is how many servers can share the store. It is a power of two.
	Slots() int
	// Self is this server, and Members are all that have not left or been evicted.
	Self() Member
	Members() ([]Member, error)
	// Departures is signalled after another member has left or been evicted.
	Departures() <-chan struct{}

	// A subject is stored state of which each server keeps a copy in memory. Follow
	// calls load at once, and again after each Change by another server.
	Follow(ctx context.Context, subject string, load func(context.Context) error) error
	// Change calls change, which must update both the store and this server's copy,
	// while that copy is current and nobody else changes the subject. It returns when
	// every member has loaded the result.
	Change(ctx context.Context, subject string, change func() error) error
}

// A Member is one run of a server on a store.
type Member struct {
	// ID is never used again. Slot is below the store's Slots, and no other present member has it.
	ID   uint64
	Slot int
}

// soleMember is the Membership of a store that nobody shares.
type soleMember struct {
	self Member
	// turns maps each subject to the *sync.Mutex that its changes hold.
	turns sync.Map
}

func (m *soleMember) Slots() int                  { return 1 }
func (m *soleMember) Self() Member                { return m.self }
func (m *soleMember) Members() ([]Member, error)  { return []Member{m.self}, nil }
func (m *soleMember) Departures() <-chan struct{} { return nil }

func (m *soleMember) Follow(ctx context.Context, _ string, load func(context.Context) error) error {
	return load(ctx)
}

func (m *soleMember) Change(_ context.Context, subject string, change func() error) error {
	found, _ := m.turns.LoadOrStore(subject, new(sync.Mutex))
	turn := found.(*sync.Mutex)
	turn.Lock()
	defer turn.Unlock()
	return change()
}

package tikv

import (
	"fmt"
	"slices"
	"strings"

	"github.com/percolite/percolite/txn"
)

// maxServers is how many servers can share a cluster.
const maxServers = 256

// boardFormat covers the board and the layout of all keys. What format 1 stored means the same in 2.
const boardFormat = 2

// The board is all that the servers of a cluster agree on. It is one JSON value,
// changed only by transaction, so its history is a single line. Its methods are
// plain logic; member.go reads and writes it, and follower.go acts on it.
//
// Whatever every server must act on raises Revision. A server acts, and then writes
// that revision to its seat. So the asker waits until each seat has it, or is gone.
type board struct {
	Format int
	// Features names what the data uses that a server must know, beyond the format. This one knows none.
	Features []string `json:",omitempty"`
	Revision uint64
	// LastMember is the last id given to a member.
	LastMember uint64
	// Seats and Claims are oldest first.
	Seats  []seat
	Claims []claim `json:",omitempty"`
	// Subjects counts the changes of each.
	Subjects map[string]uint64

	// Round is set while the collector is asking how far the safe point may rise.
	Round      *round `json:",omitempty"`
	Collection txn.Collection
}

// A seat is a member's part of the board. Others only ever remove it.
type seat struct {
	txn.Member
	// Joined is the timestamp at which it first asked for the seat, and Expiry the last one of its lease.
	Joined, Expiry uint64
	answer
	// Waits are the long waits in the member's table of named locks.
	Waits []wait `json:",omitempty"`
}

// An answer is a member's reply to a revision.
type answer struct {
	Seen uint64
	// Blocked are the active claims that must still wait for one of its clients.
	Blocked []claimID `json:",omitempty"`
	// Floor is, during a round, the timestamp below which it will not read, and Holder the reason.
	Floor  uint64     `json:",omitempty"`
	Holder txn.Holder `json:",omitzero"`
}

// Ids of clients and of claims have the member's id above a count of its own.
type (
	ownerID uint64
	claimID uint64
)

func (o ownerID) member() uint64 { return uint64(o) >> 32 }

// A claim asks for a named lock in a mode that keeps others out: NameFreeze or NameExclusive.
// The other modes, which every statement takes, never leave their server. Instead,
// each server takes an active claim's lock in its own table on the claimant's behalf.
type claim struct {
	ID    claimID
	Owner ownerID
	// Client is the id that reports know the owner by.
	Client uint64
	// Name is not a string, since JSON would alter one that is not UTF-8.
	Name []byte
	Mode txn.NameMode
	// Asked is the Unix millisecond at which it was made.
	Asked int64
	// Since is the revision at which it became active, or zero while it is queued.
	Since uint64
}

// The right to change a subject is a claim too, on a name that no client can have.
const subjectPrefix = "\x00"

func (c *claim) subject() (subject string, is bool) {
	return strings.CutPrefix(string(c.Name), subjectPrefix)
}

func (c *claim) sameName(other *claim) bool { return slices.Equal(c.Name, other.Name) }

// A wait is an edge of the cluster's wait-for graph of named locks.
type wait struct{ Waiter, Holder ownerID }

func newBoard() *board {
	return &board{Format: boardFormat, Revision: 1, Subjects: map[string]uint64{}}
}

// accept refuses a board that this server would misread, and upgrades one of an older format. Servers
// of that format refuse the result, so none may still have a lease at now.
func (b *board) accept(now uint64) error {
	switch {
	case b.Format > boardFormat:
		return fmt.Errorf("the cluster's data has format %d, which is newer than this server's, %d", b.Format, boardFormat)
	case len(b.Features) > 0:
		return fmt.Errorf("the cluster's data uses features that this server lacks: %q", b.Features)
	case b.Format < boardFormat && len(b.expired(now)) < len(b.Seats):
		return fmt.Errorf("the cluster's data has format %d, and cannot be upgraded until all its older servers "+
			"have stopped, or lost their leases", b.Format)
	}
	b.Format = boardFormat
	return nil
}

func (b *board) seat(member uint64) *seat {
	if i := slices.IndexFunc(b.Seats, func(s seat) bool { return s.ID == member }); i >= 0 {
		return &b.Seats[i]
	}
	return nil
}

func (b *board) claim(id claimID) *claim {
	if i := slices.IndexFunc(b.Claims, func(c claim) bool { return c.ID == id }); i >= 0 {
		return &b.Claims[i]
	}
	return nil
}

// admit returns the seat that was asked for at joined, adding it unless an earlier attempt did.
func (b *board) admit(joined uint64) (*seat, error) {
	if i := slices.IndexFunc(b.Seats, func(s seat) bool { return s.Joined == joined }); i >= 0 {
		return &b.Seats[i], nil
	}
	for slot := range maxServers {
		if !slices.ContainsFunc(b.Seats, func(s seat) bool { return s.Slot == slot }) {
			b.LastMember++
			b.Seats = append(b.Seats, seat{Member: txn.Member{ID: b.LastMember, Slot: slot}, Joined: joined})
			return &b.Seats[len(b.Seats)-1], nil
		}
	}
	return nil, fmt.Errorf("the cluster already has %d servers", maxServers)
}

// remove ends a membership, with its claims.
func (b *board) remove(member uint64) {
	b.Seats = slices.DeleteFunc(b.Seats, func(s seat) bool { return s.ID == member })
	b.setClaims(member, nil)
}

// expired lists the members whose leases do not cover now.
func (b *board) expired(now uint64) (members []uint64) {
	for _, s := range b.Seats {
		if s.Expiry < now {
			members = append(members, s.ID)
		}
	}
	return members
}

// setClaims makes wanted the claims of a member, and activates all that can be.
func (b *board) setClaims(member uint64, wanted []claim) {
	b.Claims = slices.DeleteFunc(b.Claims, func(c claim) bool {
		if c.Owner.member() != member || slices.ContainsFunc(wanted, func(w claim) bool { return w.ID == c.ID }) {
			return false
		}
		// Whether or not its owner lived to say so, the subject may have changed.
		if subject, is := c.subject(); is && c.Since != 0 {
			b.Subjects[subject]++
			b.Revision++
		}
		return true
	})
	for _, c := range wanted {
		if b.claim(c.ID) == nil {
			b.Claims = append(b.Claims, c)
		}
	}
	for i := range b.Claims {
		if c := &b.Claims[i]; c.Since == 0 && len(b.blockers(c)) == 0 {
			if _, is := c.subject(); !is {
				b.Revision++
			}
			c.Since = b.Revision
		}
	}
}

// blockers returns the claims that the queued claim c waits for. It does not overtake
// older ones, unless they may be waiting for a claim that its owner has already.
func (b *board) blockers(c *claim) (blockers []*claim) {
	ahead := !slices.ContainsFunc(b.Claims, func(held claim) bool {
		return held.Owner == c.Owner && held.Since != 0 && held.sameName(c)
	})
	for i := range b.Claims {
		other := &b.Claims[i]
		ahead = ahead && other.ID != c.ID
		conflicts := other.Owner != c.Owner && other.sameName(c) &&
			(c.Mode == txn.NameExclusive || other.Mode == txn.NameExclusive)
		if conflicts && (other.Since != 0 || ahead) {
			blockers = append(blockers, other)
		}
	}
	return blockers
}

// answered reports whether every member has acted on a revision.
func (b *board) answered(revision uint64) bool {
	return !slices.ContainsFunc(b.Seats, func(s seat) bool { return s.Seen < revision })
}

// blocked reports whether some member's client keeps an active claim from its lock.
func (b *board) blocked(id claimID) bool {
	return slices.ContainsFunc(b.Seats, func(s seat) bool { return slices.Contains(s.Blocked, id) })
}

// queueWaits returns the waits of queued claims. Unlike those that members report, they are never out of date.
func (b *board) queueWaits() (waits []wait) {
	for i := range b.Claims {
		if c := &b.Claims[i]; c.Since == 0 {
			for _, blocker := range b.blockers(c) {
				waits = append(waits, wait{c.Owner, blocker.Owner})
			}
		}
	}
	return waits
}

// isVictim reports whether owner has the highest id in some cycle of waits.
func (b *board) isVictim(owner ownerID) bool {
	waits := b.queueWaits()
	for _, s := range b.Seats {
		waits = append(waits, s.Waits...)
	}
	return inCycle(slices.DeleteFunc(waits, func(w wait) bool { return w.Waiter > owner }), owner)
}

func inCycle(waits []wait, owner ownerID) bool {
	reached := map[ownerID]bool{}
	for frontier := []ownerID{owner}; len(frontier) > 0; frontier = frontier[1:] {
		for _, w := range waits {
			if w.Waiter == frontier[0] && !reached[w.Holder] {
				reached[w.Holder] = true
				frontier = append(frontier, w.Holder)
			}
		}
	}
	return reached[owner]
}

package expr

import (
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// scannedNotes is how many notes are found by a scan, which for so few is faster than a map.
const scannedNotes = 8

// Scratch holds what calls keep between the rows of one execution, such as a
// compiled pattern or the value of an invariant operand. The zero value is empty.
type Scratch struct {
	notes []note
	// overflow locates the notes past scannedNotes.
	overflow map[*Call]int
	// stack holds the arguments of the calls in progress.
	stack []value.Value
	// subjects is where on the stack the values of the innermost opWith in progress begin.
	subjects int
	// built is the bytes of all counted results, and held the sum of the notes' sizes.
	built, held int
}

// A note is what one call keeps.
type note struct {
	call  *Call
	known bool
	value value.Value
	state any
	// size is that of the latest counted result.
	size int
}

// Clear ends an execution.
func (s *Scratch) Clear() {
	if s.overflow != nil {
		*s = Scratch{}
	}
	clear(s.notes)
	s.notes, s.built, s.held = s.notes[:0], 0, 0
	s.pop(0)
}

// note finds or adds the note of c. The pointer is valid until something is evaluated.
func (s *Scratch) note(c *Call) *note {
	for i := range min(len(s.notes), scannedNotes) {
		if s.notes[i].call == c {
			return &s.notes[i]
		}
	}
	if i, ok := s.overflow[c]; ok {
		return &s.notes[i]
	}
	if len(s.notes) >= scannedNotes {
		if s.overflow == nil {
			s.overflow = map[*Call]int{}
		}
		s.overflow[c] = len(s.notes)
	}
	s.notes = append(s.notes, note{call: c})
	return &s.notes[len(s.notes)-1]
}

// pop drops the stack above base.
func (s *Scratch) pop(base int) {
	clear(s.stack[base:])
	s.stack = s.stack[:base]
}

// StateOf returns the T that a call keeps for this execution. It starts as T's zero value.
func StateOf[T any](x Invocation) *T {
	n := x.Scratch.note(x.Call)
	state, ok := n.state.(*T)
	if !ok {
		state = new(T)
		n.state = state
	}
	return state
}

// WarnOnce raises a warning that is about the call itself, however many rows it serves.
func (x Invocation) WarnOnce(warning sqlerr.Kind) {
	if warned := StateOf[bool](x); !*warned {
		*warned = true
		x.Warn(warning.New())
	}
}

// Once returns an expression to evaluate in place of e: if e has one value
// throughout an execution, it computes that value on first use only.
func Once(e Expr) Expr {
	if isInvariantCall(e) {
		return &remembered{e.(*Call)}
	}
	return e
}

type remembered struct{ *Call }

func (r *remembered) Eval(env *Env) (value.Value, error) {
	if n := env.Scratch.note(r.Call); n.known {
		return n.value, nil
	}
	v, err := r.eval(env)
	n := env.Scratch.note(r.Call)
	n.value, n.known = v, err == nil
	return v, err
}

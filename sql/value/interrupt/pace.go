// Package interrupt lets a long computation notice that its statement has ended, at little cost for each step.
//
// The package is internal to Percolite and makes no promise to other programs.
package interrupt

import "context"

// stepsPerCheck is a few milliseconds of work.
const stepsPerCheck = 1 << 18

// A Pace lets a search that may take more than linear time end with its statement.
type Pace struct {
	Cancel context.Context
	// Err is why the search was given up. Its answer then means nothing.
	Err   error
	steps int
}

// Step counts work, roughly in bytes compared, and reports whether to go on.
func (p *Pace) Step(work int) bool {
	p.steps += work
	if p.steps >= stepsPerCheck {
		p.steps, p.Err = 0, context.Cause(p.Cancel)
	}
	return p.Err == nil
}

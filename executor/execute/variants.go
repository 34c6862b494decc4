package execute

import (
	"slices"

	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/value"
)

// maxVariants is how many plans are kept for one statement, each for values that the earlier ones do not suit.
const maxVariants = 4

// variantMark follows a plan's key in that of the next variant. No other key ends so, since no text is that long.
const variantMark = "\xff\xff\xff\xff"

// suits reports whether the plan's assumptions hold for these values.
func (x *Executable) suits(params []value.Value) bool {
	return !slices.ContainsFunc(x.Plan.Assumptions, plan.Assumption.IsDue) || x.frame.Stmt.Suits(x.Plan, params)
}

// cachedFor returns a cached executable that suits the values, or else the key under which to remember one.
func (f *Frame) cachedFor(key []byte, params []value.Value) (x *Executable, vacant []byte, err error) {
	for variant := 1; ; variant++ {
		if x, err = f.cached(key); x == nil || err != nil || x.suits(params) {
			return x, key, err
		}
		if variant == maxVariants {
			return nil, key, nil
		}
		key = append(key, variantMark...)
	}
}

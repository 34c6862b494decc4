//go:build !invariants && !race

package invariants

// Enabled is false: the compiler removes the checks.
const Enabled = false

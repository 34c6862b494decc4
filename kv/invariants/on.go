//go:build invariants || race

package invariants

// Enabled is true in a build with the tag invariants, or with the race detector.
const Enabled = true

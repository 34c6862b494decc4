// Package invariants switches on the self-checks that are too costly for a release.
// A check sits behind "if invariants.Enabled", and panics. The same builds switch on Pebble's own.
//
// The package is internal to Percolite and makes no promise to other programs.
package invariants

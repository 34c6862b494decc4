// Package kv is the multi-version store: Percolator's columns on one Pebble
// database, and the actions that change them.
//
// Each action has a file, and says what a second call does:
//
//	prewrite.go           store the data and the locks
//	commit.go             swap the primary's lock for a write record, which decides; then the others
//	resolve.go            roll other locks forward or back, once that is decided
//	rollback.go           give up, and bar a late prewrite
//	check_status.go       ask a primary for its transaction's fate
//	check_secondaries.go  the same for async commit, where every key has a say
//	heartbeat.go          extend a primary lock's time to live
//	one_phase.go          prewrite and commit in one batch
//	bulk_commit.go        the same for any size, in sorted tables
//
// format.go draws the keys and records, and watermark.go says what a reader may see.
//
// A [Store] is safe for concurrent use. The actions of one transaction exclude each
// other by a latch. Two transactions are kept from writing one key at once by the
// lock table (package locktable), in which a coordinator holds every key that it
// writes, and after that by the prewrite lock itself.
//
// All writes go to one log, of which a crash keeps a prefix. Only the write that
// decides a commit is therefore synced: it makes all before it durable, and what
// is lost after it is done again by whoever meets the locks.
//
// The package is internal to Percolite and makes no promise to other programs.
package kv

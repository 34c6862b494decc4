package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const (
	errOutOfRange = 1690
)

// A tally counts how queries fared.
type tally struct {
	agreed int
	// refused are those of agreed that gave the same error on both sides, and empty those that gave no rows.
	refused, empty int
	// excused counts, by cause, the differences that the docs list.
	excused     map[string]int
	differences []difference
}

type difference struct {
	seed       uint64
	sql, sides string
}

func (d difference) String() string { return fmt.Sprintf("seed %d: %s;\n%s", d.seed, d.sql, d.sides) }

func (t *tally) String() string {
	var text strings.Builder
	excused := 0
	for _, cause := range slices.Sorted(maps.Keys(t.excused)) {
		fmt.Fprintf(&text, "%6d %s\n", t.excused[cause], cause)
		excused += t.excused[cause]
	}
	fmt.Fprintf(&text, "%d agreed (%d on an error, %d on no rows), %d differed for a known cause, %d for none",
		t.agreed, t.refused, t.empty, excused, len(t.differences))
	return text.String()
}

// A round is the databases and the queries of one seed.
type round struct {
	*generator
	ctx       context.Context
	seed      uint64
	queries   int
	tally     *tally
	databases []*database
}

// runRound runs check, and drops the databases that it opened.
func runRound(ctx context.Context, seed uint64, queries int, t *tally, check func(*round) error) error {
	r := &round{generator: newGenerator(seed), ctx: ctx, seed: seed, queries: queries, tally: t}
	err := check(r)
	for _, d := range r.databases {
		err = errors.Join(err, d.close(ctx))
	}
	if err != nil {
		return fmt.Errorf("seed %d: %w", seed, err)
	}
	return nil
}

// A side is one way to get an answer. Its database is made when it is first asked.
type side struct {
	name, port string
	setup      []string
	manner     manner
	database   *database
}

func (r *round) ask(s *side, query statement) (answer, error) {
	if s.database == nil {
		d, err := openDatabase(r.ctx, s.port, "querygen_"+strings.ToLower(rand.Text()[:10]), s.setup)
		if err != nil {
			return answer{}, err
		}
		s.database, r.databases = d, append(r.databases, d)
	}
	return s.database.ask(r.ctx, query, s.manner)
}

// record counts the outcome of comparing two sides. cause is what would explain a difference, if anything does.
func (r *round) record(query statement, first, second *side, a, b answer, cause string) {
	if a.failsWith(errOutOfRange) || b.failsWith(errOutOfRange) {
		cause = "overflow in a row that only one plan evaluates"
	}
	switch t := r.tally; {
	case a.equal(b):
		if t.agreed++; a.refusal != nil {
			t.refused++
		} else if len(a.rows) == 0 {
			t.empty++
		}
	case cause != "":
		t.excused[cause]++
	default:
		sides := fmt.Sprintf("    %s: %s\n    %s: %s", first.name, a.describe(b), second.name, b.describe(a))
		t.differences = append(t.differences, difference{r.seed, query.text(), sides})
	}
}

// inBatches has every scan that can run in batches do so, however short.
const inBatches = "SET percolite_gather_min_rows = 1"

// againstItself checks that a Percolite server gives one answer however it is asked.
func (r *round) againstItself(port string) error {
	indexed := committedSetup(r.tables, true)
	analyzed := append(slices.Clip(indexed), "ANALYZE TABLE t0, t1, t2, t3")
	plain := &side{name: "without indexes", port: port, setup: committedSetup(r.tables, false)}
	others := []*side{
		{name: "with indexes", port: port, setup: indexed},
		{name: "prepared", port: port, setup: analyzed, manner: prepared},
		{name: "primed", port: port, setup: indexed, manner: primed},
		{name: "as a view", port: port, setup: indexed, manner: asView},
		{name: "in a transaction", port: port, setup: bufferedSetup(r.chance, r.tables)},
		{name: "in batches", port: port, setup: append(committedSetup(r.tables, false), inBatches)},
		{name: "in batches, with indexes", port: port, setup: append(slices.Clip(analyzed), inBatches), manner: prepared},
		{name: "spilling", port: port, setup: append(committedSetup(r.tables, false), "SET tidb_mem_quota_query = 1024")},
	}
	for range r.queries {
		query := r.next()
		want, err := r.ask(plain, query)
		other, got := others[0], want
		for i := 0; i < len(others) && err == nil && got.equal(want); i++ {
			other = others[i]
			got, err = r.ask(other, query)
			if other.manner == asView && got.unpadded(query).equal(want.unpadded(query)) {
				got = want
			}
		}
		if err != nil {
			return err
		}
		r.record(query, plain, other, want, got, "")
	}
	return nil
}

// plainPlans turns off the rewrites by which MySQL's answers are known to change.
const plainPlans = "SET optimizer_switch = 'semijoin=off,materialization=off,derived_merge=off," +
	"derived_condition_pushdown=off,block_nested_loop=off,hash_set_operations=off', windowing_use_high_precision = ON"

// againstMySQL checks that a server answers as MySQL does.
func (r *round) againstMySQL(port, mysqlPort string) error {
	ours := &side{name: "Percolite", port: port, setup: committedSetup(r.tables, true)}
	theirs := &side{name: "MySQL", port: mysqlPort, setup: ours.setup}
	theirsPlain := &side{port: mysqlPort, setup: append(committedSetup(r.tables, false), plainPlans)}
	for range r.queries {
		query := r.next()
		got, err := r.ask(ours, query)
		if err != nil {
			return err
		}
		want, err := r.ask(theirs, query)
		cause := ""
		if err == nil && !got.equal(want) {
			var second answer
			second, err = r.ask(theirsPlain, query)
			if cause = knownCause(query.text(), want, got); got.equal(second) {
				cause = "MySQL's plans disagree, and one gives our answer"
			}
		}
		if err != nil {
			return err
		}
		r.record(query, theirs, ours, want, got, cause)
	}
	return nil
}

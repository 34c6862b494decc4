package main

import (
	"fmt"
	"strings"
	"time"
)

const (
	// A query is too slow if it takes slowFactor times as long as on another side, and noise longer.
	slowFactor = 3
	noise      = 500 * time.Microsecond
	// primers is how many other values a shape runs with first, so that its plan is cached for one of those.
	primers = 3
	// repeats is how often a query runs at most. The quickest run counts.
	repeats = 3
)

// A timing is one side's answer to a query, and how long it took.
type timing struct {
	side   *side
	answer answer
	took   time.Duration
}

// measure runs a query again for as long as it seems slower than enough.
func (r *round) measure(s *side, query statement, enough time.Duration) (t timing, err error) {
	t = timing{side: s, took: time.Hour}
	for run := 0; run < repeats && t.took > enough && err == nil; run++ {
		start := time.Now()
		t.answer, err = r.ask(s, query)
		t.took = min(t.took, time.Since(start))
	}
	return t, err
}

// A race compares the server's own plans with each index that could be forced on it, and with MySQL if there is one.
type race struct {
	*round
	skewed             skewedGenerator
	text, bound, mysql *side
	// timed is false if only the answers count.
	timed bool
}

// againstTheClock checks the answers to queries over skewed tables of some size and, if timed is set, their times.
func (r *round) againstTheClock(port, mysqlPort string, rows int, timed bool) error {
	c := race{round: r, skewed: newSkewedGenerator(r.seed, rows), timed: timed}
	c.text = &side{name: "as text", port: port, setup: skewedSetup(rows)}
	if _, err := r.ask(c.text, statement{marked: "SELECT 1"}); err != nil {
		return err
	}
	c.bound = &side{name: "prepared", manner: prepared, database: c.text.database}
	if mysqlPort != "" {
		c.mysql = &side{name: "MySQL", port: mysqlPort, setup: append(skewedSetup(rows), "ANALYZE TABLE event, person")}
	}
	for range r.queries {
		if err := c.run(c.skewed.shape("<query>")); err != nil {
			return err
		}
	}
	return nil
}

func hinted(marked, hint string) statement {
	return statement{marked: strings.Replace(marked, hintMark, hint, 1), ordered: strings.Contains(marked, "ORDER BY")}
}

func (c *race) run(shape string) error {
	own := pick(c.skewed.chance, []*side{c.text, c.bound})
	for range primers {
		if _, err := c.ask(own, hinted(c.skewed.fill(shape), "")); err != nil {
			return err
		}
	}
	marked := c.skewed.fill(shape)
	query := hinted(marked, "")
	ours, err := c.measure(own, query, noise)
	if err != nil {
		return err
	}
	best, err := c.quickestOther(marked, ours)
	if c.timed && err == nil && ours.took > slowFactor*best.took+noise {
		sides := fmt.Sprintf("    %s: %v\n    %s: %v", own.name, ours.took, best.side.name, best.took)
		c.tally.differences = append(c.tally.differences, difference{c.seed, query.text(), sides})
	}
	return err
}

// quickestOther runs a query in the other ways, and records whether their answers are ours.
func (c *race) quickestOther(marked string, ours timing) (best timing, err error) {
	best = ours
	try := func(s *side, hint string) {
		if err != nil {
			return
		}
		var other timing
		// One run is enough for a side that is not close to winning.
		query := hinted(marked, hint)
		if other, err = c.measure(s, query, time.Hour-1); err == nil && c.timed && other.took < ours.took/2 {
			other, err = c.measure(s, query, 0)
		}
		if err == nil {
			c.record(hinted(marked, ""), ours.side, s, ours.answer, other.answer, "")
		}
		if other.took < best.took {
			best = other
		}
	}
	forcing := func(hint string) { try(&side{name: hint, database: c.text.database}, hint) }
	forcing("USE INDEX ()")
	for _, key := range append([]string{"KEY PRIMARY"}, eventKeys...) {
		name := strings.Fields(key)[1]
		if (!c.timed || ours.took > noise) && (name == "PRIMARY" || strings.Contains(marked, name)) {
			forcing("FORCE INDEX (" + name + ")")
		}
	}
	if c.mysql != nil {
		try(c.mysql, "")
	}
	return best, err
}

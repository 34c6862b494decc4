// Querygen checks a server with random schemas, rows and queries.
//
//	querygen -port P              one answer with and without indexes, prepared, from a cached plan,
//	                              as a view, in a transaction, in batches, and spilling
//	querygen -port P -mysql M     the answer of the MySQL server on port M
//	querygen -port P -times       over skewed tables, the answer of each index that could be forced (and
//	                              of MySQL, with -mysql), in no more than three times the quickest's time
//	querygen -schema -seed S      prints the tables of a seed, to repeat a difference by hand
//
// Servers are on 127.0.0.1, with the user root and no password. Each seed gives
// one schema and the same queries every time. Differences are printed shortest
// first, and make the exit status 1.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
)

const queriesPerSeed = 500

func main() {
	port := flag.String("port", "4000", "port of the server to check")
	mysqlPort := flag.String("mysql", "", "port of a MySQL 8.4 server to compare it with")
	seed := flag.Uint64("seed", 1, "first seed")
	queries := flag.Int("queries", 100_000, "number of queries")
	show := flag.Int("show", 10, "differences to print")
	schema := flag.Bool("schema", false, "print the statements that make the seed's tables")
	times := flag.Bool("times", false, "compare times too, over skewed tables")
	rows := flag.Int("rows", 100_000, "rows of the largest skewed table")
	flag.Parse()
	if *schema {
		setup := committedSetup(newGenerator(*seed).tables, true)
		if *times {
			setup = skewedSetup(*rows)
		}
		fmt.Println(strings.Join(setup, ";\n") + ";")
		return
	}

	check := func(r *round) error { return r.againstItself(*port) }
	if *times {
		check = func(r *round) error { return r.againstTheClock(*port, *mysqlPort, *rows, true) }
	} else if *mysqlPort != "" {
		check = func(r *round) error { return r.againstMySQL(*port, *mysqlPort) }
	}
	total := tally{excused: map[string]int{}}
	var err error
	for left, next := *queries, *seed; left > 0 && err == nil; left, next = left-queriesPerSeed, next+1 {
		err = runRound(context.Background(), next, min(left, queriesPerSeed), &total, check)
	}
	slices.SortStableFunc(total.differences, func(a, b difference) int { return len(a.sql) - len(b.sql) })
	for _, d := range total.differences[:min(*show, len(total.differences))] {
		fmt.Println(d)
	}
	fmt.Println(&total)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
	if len(total.differences) > 0 {
		os.Exit(1)
	}
}

package main

import (
	"regexp"
	"slices"
	"strings"
)

// A knownDifference is a fault, a limit or an oddity of MySQL 8.4 that Percolite does not copy, or a shortfall of
// Percolite's own. docs/mysql-faults.md and docs/compatibility.md list them. Such queries are still generated: they
// nearly always agree, and are checked against Percolite itself.
type knownDifference struct {
	cause string
	// query, unless nil, matches the queries that can meet it, and shows the answers that show it.
	query *regexp.Regexp
	shows func(mysql, ours answer) bool
}

var knownDifferences = []knownDifference{
	{cause: "MySQL refuses a window function in an IN subquery", shows: refusesWith("contained window functions")},
	{cause: "MySQL refuses an IN subquery that groups by an expression",
		shows: refusesWith("of HAVING clause is not in GROUP BY")},
	{cause: "MySQL fails within a temporary table", shows: func(mysql, _ answer) bool {
		return mysql.failsWith(1022, 1030)
	}},
	{cause: "MySQL takes a qualified name for a later alias", shows: refusesWith("forward reference in item list")},
	{cause: "each reports another of a query's mixes of collations", shows: func(mysql, ours answer) bool {
		return mysql.failsWith(1267, 1270, 1271) && ours.failsWith(1267, 1270, 1271)
	}},
	{"MySQL changes the type of NULLIF of a constant in a temporary table", regexp.MustCompile(`NULLIF\(-?\d`),
		differInClasses},
	{"MySQL returns the constant of NULLIF as a YEAR's text",
		regexp.MustCompile(`NULLIF\(\w+\('[^']*'\), x\d+\.year\d\)`), differInClasses},
	{"MySQL checks no collations in a list of rows", regexp.MustCompile(`\) (NOT )?IN \(\(\d`),
		func(mysql, ours answer) bool {
			return mysql.refusal == nil && ours.failsWith(1267)
		}},
	{"Percolite keeps a derived table's short unsigned result a BIGINT, which a UNION makes a DECIMAL",
		regexp.MustCompile(`(FROM|JOIN) \(SELECT.*( DIV |\.year\d \* )`), differInIntegerWidth},
	{cause: "MySQL refuses to convert a constant to latin1", shows: func(mysql, ours answer) bool {
		return refusesWith("COERCIBLE")(mysql, ours) && refusesWith("(latin1")(mysql, ours)
	}},
	{cause: "MySQL pads a decimal only if its plan has a temporary table", shows: differInZeros},
	{cause: "MySQL converts latin1 twice in a grouped MIN or MAX", shows: func(mysql, _ answer) bool {
		return slices.ContainsFunc(mysql.rows, func(row string) bool { return strings.Contains(strings.ToLower(row), "ã") })
	}},
	wrongRows("MySQL misses a TIME in a list that mixes types",
		`\.[hc]\d (NOT )?(IN \((TIME|'\d\d:|NULL, )|BETWEEN (NULL|TIME'[^']*' AND NULL))`),
	wrongRows("MySQL misses a date written as a number in a list that mixes types", `IN \([^()]*20200301`),
	wrongRows("MySQL reads a BIT as bytes in IF, CASE and their kin",
		`(IF|CASE|COALESCE|GREATEST|LEAST|LAG).*\.bit\d|\.bit\d.*(UNION|INTERSECT|EXCEPT)|(UNION|INTERSECT|EXCEPT).*\.bit\d`),
	wrongRows("MySQL takes a row comparison to reject the NULLs of an outer join",
		`(LEFT|RIGHT) JOIN.*(\) < \(|\) IN \(\()`),
	wrongRows("MySQL mishandles INTERSECT and EXCEPT in a subquery that runs again",
		`(IN|ANY|ALL|EXISTS|LATERAL) \(SELECT.*(INTERSECT|EXCEPT)`),
	wrongRows("MySQL drops DISTINCT and GROUP BY from an EXISTS that has an OFFSET", `EXISTS \(SELECT.*OFFSET`),
	wrongRows("MySQL keeps the rows of a LATERAL table that it should compute again",
		`LATERAL \(SELECT.*(GROUP BY|LIMIT)`),
	wrongRows("MySQL cuts a YEAR in a UNION", `\.year\d.*(UNION|INTERSECT|EXCEPT)|(UNION|INTERSECT|EXCEPT).*\.year\d`),
	wrongRows("MySQL cuts the result of REPLACE in a temporary table", `REPLACE\(`),
	wrongRows("MySQL takes FIELD for NULL beside a subquery", `FIELD\(.*SELECT|(IN|ANY|ALL) \(SELECT.*FIELD\(`),
	wrongRows("MySQL drops one of two NOTs over ANY or ALL", `NOT \(\(NOT .*(ANY|ALL) \(`),
	wrongRows("MySQL pushes an IN test beneath ROLLUP", `(IN|ANY|ALL) \(SELECT.*ROLLUP`),
	wrongRows("MySQL takes FIELD to reject the NULLs of an outer join", `(LEFT|RIGHT) JOIN.* WHERE .*FIELD\(x\d+\.\w+, x`),
	wrongRows("MySQL finds the largest BIGINT UNSIGNED at -1 in a list that mixes types",
		`\.i\d (NOT )?IN \(([^()]*['.][^()]*, -1[,)]|([^()]*, )?-1, [^()]*['.])`),
	wrongRows("MySQL gives a constant table's one row a frame that should be empty",
		`OVER \([^()]*(\([^ ]*\)[^()]*)*BETWEEN (1 FOLLOWING AND|`+
			`3 PRECEDING AND 2 PRECEDING).* FROM \(SELECT [^()]*(\([^()]*\)[^()]*)?(MIN|MAX|COUNT|GROUP_CONCAT)\(`),
	wrongRows("MySQL takes a NULL for the MIN of a window in descending order",
		`MIN\(x\d+\.\w+\) OVER \((PARTITION BY [^()]*)?ORDER BY x\d+\.\w+ DESC`),
	wrongRows("MySQL loses the rows of a CTE with EXCEPT that is read twice and filtered",
		`^WITH w AS \(SELECT.* EXCEPT .*\) SELECT .* w AS .* w AS .*WHERE`),
	wrongRows("MySQL tests only some columns of a row against a grouped derived table",
		`, x\d+\.\w+\) NOT IN \(SELECT (DISTINCT )?[^ ]+ AS c0, x\d+\.c\d AS c1 FROM (\(SELECT.*GROUP BY|w AS)`),
	wrongRows("MySQL cuts ASCII to two digits as a DECIMAL in a temporary table",
		`(AVG\(|SELECT )ASCII\(.*(UNION|INTERSECT|EXCEPT)`),
	wrongRows("MySQL reads a subquery's DATE as text in TIME", `\bTIME\(\(SELECT`),
	wrongRows("MySQL overwrites a constant date's text in CONCAT",
		`CONCAT\(CAST\((DATE|TIMESTAMP)'[^']*' AS CHAR\), (-?\d|x\d+\.i)`),
}

func refusesWith(message string) func(mysql, ours answer) bool {
	return func(mysql, _ answer) bool {
		return mysql.refusal != nil && strings.Contains(mysql.refusal.Message, message)
	}
}

func wrongRows(cause, query string) knownDifference {
	return knownDifference{cause, regexp.MustCompile(query), func(mysql, ours answer) bool {
		return mysql.refusal == nil && ours.refusal == nil && slices.Equal(mysql.classes, ours.classes)
	}}
}

func differInClasses(mysql, ours answer) bool {
	return mysql.refusal == nil && ours.refusal == nil && !slices.Equal(mysql.classes, ours.classes)
}

// differInIntegerWidth reports whether the rows agree, and only a DECIMAL stands where MySQL has an integer.
func differInIntegerWidth(mysql, ours answer) bool {
	return differInClasses(mysql, ours) && slices.Equal(mysql.rows, ours.rows) &&
		slices.EqualFunc(mysql.classes, ours.classes, func(theirs, our string) bool {
			return theirs == our || theirs == "int" && our == "decimal"
		})
}

var trailingZeros = regexp.MustCompile(`\.0+\b|(\.\d*[1-9])0+\b`)

func differInZeros(mysql, ours answer) bool {
	trimmed := func(a answer) answer {
		a.rows = slices.Clone(a.rows)
		for i, row := range a.rows {
			a.rows[i] = trailingZeros.ReplaceAllString(row, "$1")
		}
		slices.Sort(a.rows)
		return a
	}
	return len(strings.Join(mysql.rows, "")) != len(strings.Join(ours.rows, "")) && trimmed(mysql).equal(trimmed(ours))
}

// knownCause returns what may explain two answers that differ, or nothing.
func knownCause(query string, mysql, ours answer) string {
	for _, known := range knownDifferences {
		if (known.query == nil || known.query.MatchString(query)) && known.shows(mysql, ours) {
			return known.cause
		}
	}
	return ""
}

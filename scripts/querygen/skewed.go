package main

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
)

// skewedSetup makes tables whose averages mislead. A few tenants and people own most events. The rare states are the
// newest, as in a queue. The times follow or oppose the id, and a city fixes its country. Nothing is analyzed.
func skewedSetup(rows int) []string {
	return []string{
		fmt.Sprint("SET cte_max_recursion_depth = ", rows),
		"CREATE TABLE state (id INT PRIMARY KEY, name VARCHAR(10) NOT NULL UNIQUE)",
		"INSERT INTO state VALUES (0, 'done'), (1, 'failed'), (2, 'running'), (3, 'pending')",
		"CREATE TABLE event (id INT PRIMARY KEY, tenant INT NOT NULL, person INT NOT NULL, state INT NOT NULL, " +
			"status VARCHAR(10) NOT NULL, created INT NOT NULL, due INT, kind INT, city INT NOT NULL, " +
			"country INT NOT NULL, flag BOOL NOT NULL, amount INT NOT NULL, note CHAR(32) NOT NULL, " +
			strings.Join(eventKeys, ", ") + ")",
		fmt.Sprintf(`INSERT INTO event
			WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %[1]d)
			SELECT i, 1000 DIV (1 + CRC32(i) %% 1000),
				1 + %[2]d DIV (2 + CRC32(-i) %% %[2]d) + CRC32(i * 3) %% 2 * (i %% %[2]d),
				s, ELT(s + 1, 'done', 'failed', 'running', 'pending'), i + i %% 7, IF(i %% 3 = 0, NULL, (%[1]d - i) DIV 4),
				NULLIF(CRC32(i * 5) %% 9, 8), c, c DIV 10, i %% 997 = 0, CRC32(i * 11) %% 1000, MD5(i)
			FROM (SELECT i, CRC32(i * 7) %% 200 AS c,
				CASE WHEN i > %[1]d - 10 THEN 3 WHEN i > %[1]d * 0.96 THEN 2 ELSE i %% 200 = 0 END AS s FROM n) AS m`,
			rows, rows/5),
		"CREATE TABLE person (id INT PRIMARY KEY, name VARCHAR(20) NOT NULL UNIQUE, town INT NOT NULL, age INT, KEY (town))",
		fmt.Sprint("INSERT INTO person SELECT id, CONCAT('p', id), tenant, amount % 80 FROM event WHERE id <= ", rows/5),
	}
}

var eventKeys = []string{
	"KEY status (status)", "KEY state (state)", "KEY created (created)", "KEY tenant (tenant, created)",
	"KEY kind (kind, due DESC, amount)", "KEY person (person)", "KEY city (city)", "KEY country (country)",
	"KEY flag (flag, kind, due)",
}

// In the forms, a word in angle brackets stands for one of its alternatives, and one in braces for a value.
// Every query has one right answer. <hint> marks the table on which each index is forced in turn.
var skewedForms = map[string][]string{
	"query": {
		"SELECT COUNT(*), MAX(note) FROM event e <hint> WHERE <where>",
		"SELECT COUNT(*) FROM event e <hint> WHERE <where>",
		"SELECT * FROM event e <hint> WHERE <where> ORDER BY <order> LIMIT <limit>",
		"SELECT * FROM event e <hint> WHERE <where> ORDER BY <order> LIMIT <limit>",
		"SELECT * FROM event e <hint> ORDER BY <order> LIMIT <limit>",
		"SELECT id FROM event e <hint> WHERE <where> ORDER BY <order> LIMIT <limit> FOR UPDATE<skip>",
		"SELECT COUNT(*) FROM (SELECT note FROM event e <hint> WHERE <where> LIMIT 10) AS few",
		"SELECT <extremes> FROM event e <hint> WHERE <where>",
		"SELECT DISTINCT <group> FROM event e <hint> <filter>",
		"SELECT COUNT(DISTINCT <group>) FROM event e <hint> <filter>",
		"SELECT kind, <extremes> FROM event e <hint> <filter> GROUP BY kind",
		"SELECT flag, kind, <extremes> FROM event e <hint> <filter> GROUP BY flag, kind",
		"SELECT tenant, <extremes> FROM event e <hint> <filter> GROUP BY tenant",
		"SELECT person, SUM(amount) FROM event e <hint> <filter> GROUP BY person ORDER BY person DESC LIMIT 5",
		"SELECT COUNT(*), MAX(note) FROM event e <hint> JOIN person p ON p.id = e.person WHERE <where> AND <person>",
		"SELECT e.id, name FROM event e <hint> <join> person p ON p.id = e.person <filter> ORDER BY <order> LIMIT <limit>",
		"SELECT e.id, name FROM event e <hint> JOIN person p ON p.id = e.person WHERE <person> ORDER BY <order> LIMIT 10",
		"SELECT COUNT(*), MAX(note) FROM event e <hint> JOIN state s ON s.id = e.state WHERE s.name = {status}",
		"SELECT COUNT(*), MAX(note) FROM event e <hint> WHERE state = (SELECT id FROM state WHERE name = {status})",
		"SELECT COUNT(age) FROM person p WHERE <not> EXISTS (SELECT 1 FROM event e <hint> WHERE person = p.id AND <where>)",
		"SELECT COUNT(age) FROM person p WHERE id <not> IN (SELECT person FROM event e <hint> WHERE <where>) AND <person>",
		"SELECT COUNT(note) FROM event e <hint> WHERE EXISTS (SELECT 1 FROM person p WHERE p.id = person AND <person>)",
		"SELECT * FROM (SELECT city, MAX(note) FROM event e <hint> GROUP BY city) AS g WHERE city = {city}",
		"SELECT id, (SELECT MAX(created) FROM event e <hint> WHERE person = p.id) FROM person p WHERE <person> " +
			"ORDER BY id LIMIT 20",
	},
	"filter": {"", "WHERE <where>"},
	"where": {
		"<test>", "<test>", "<test> AND <test>", "<test> AND <test>", "(<test> OR <test>)", "<test> AND (<test> OR <test>)",
	},
	"test": {
		"status = {status}", "status = {status}", "status NOT IN ('done', {status})", "status <> {status}",
		"created > {time}", "created < {time}", "created BETWEEN {time} AND {time}", "created NOT BETWEEN {time} AND {time}",
		"tenant = {tenant}", "tenant IN ({tenant}, {tenant})", "(tenant, created) > ({tenant}, {time})",
		"({tenant} IS NULL OR tenant = {tenant})", "person = {person}", "city = {city}", "country = {country}",
		"kind = {kind}", "kind IS NULL", "kind > {kind}", "due = {due}", "due < {due}", "due IS NULL", "flag", "NOT flag",
		"amount = {amount}", "amount > {amount}", "e.id > {time}",
	},
	"person": {"town = {tenant}", "name = {name}", "age = {kind}", "p.id < {person}", "age > {kind}"},
	"order": {
		"e.id", "e.id DESC", "created, e.id", "created DESC, e.id DESC", "tenant, created, e.id", "amount DESC, e.id",
	},
	"limit":    {"1", "10", "20", "10 OFFSET 500"},
	"extremes": {"MIN(due)", "MAX(due)", "MIN(due), MAX(due)", "MIN(created)", "MAX(created)", "MAX(e.id)"},
	"group":    {"kind", "status", "tenant", "flag, kind", "country"},
	"skip":     {"", " SKIP LOCKED"},
	"join":     {"JOIN", "LEFT JOIN"},
	"not":      {"", "", "NOT"},
}

const hintMark = "<hint>"

var formWord, valueWord = regexp.MustCompile(`<[a-z]+>`), regexp.MustCompile(`\{[a-z]+\}`)

// A skewedGenerator writes queries over the tables of skewedSetup.
type skewedGenerator struct {
	chance
	rows int
}

func newSkewedGenerator(seed uint64, rows int) skewedGenerator {
	return skewedGenerator{chance{rand.New(rand.NewPCG(seed, 1))}, rows}
}

// shape expands a form until only its values and its hint are open.
func (g skewedGenerator) shape(form string) string {
	return formWord.ReplaceAllStringFunc(form, func(word string) string {
		if word == hintMark {
			return word
		}
		return g.shape(pick(g.chance, skewedForms[strings.Trim(word, "<>")]))
	})
}

// fill gives a shape values, which are rare or common by chance.
func (g skewedGenerator) fill(shape string) string {
	return valueWord.ReplaceAllStringFunc(shape, func(word string) string {
		return parameter(g.value(strings.Trim(word, "{}")))
	})
}

func (g skewedGenerator) value(of string) string {
	switch of {
	case "status":
		return g.oneOf("'done'|'failed'|'running'|'pending'|'pending'")
	case "name":
		return fmt.Sprintf("'p%d'", g.nearAnEnd(g.rows/5))
	}
	return strconv.Itoa(g.nearAnEnd(map[string]int{
		"time": g.rows, "due": g.rows / 4, "person": g.rows / 5, "tenant": 1000, "amount": 1000, "city": 200,
		"country": 20, "kind": 8,
	}[of]))
}

// nearAnEnd picks a number up to limit, whose distance from one of the ends has any number of digits.
func (g skewedGenerator) nearAnEnd(limit int) int {
	distance := g.IntN(1 + limit>>g.IntN(2*len(strconv.Itoa(limit))+3))
	if g.percent(50) {
		return limit - distance
	}
	return distance
}

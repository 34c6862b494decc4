package main

import "strings"

// A form is SQL with holes, which fill replaces:
//
//	$i $d $f $s $b $t $h $j   an expression of that kind
//	$n                        a number of any kind
//	$=                        an expression of the kind that the whole form is about
//	$?                        a condition
//	$k                        a small constant

func lines(text string) []string { return strings.Split(strings.TrimSpace(text), "\n") }

var constants = map[kind][]string{
	kindInteger: list("0|1|2|3|4|5|10|-1|-2|100|127|2020"),
	kindDecimal: list("0.0|1.0|1.5|2.50|-1.25|0.1|10.000"),
	kindDouble:  list("0e0|1e0|1.5e0|-1.25e0|1e1"),
	kindText:    words,
	kindBytes:   list("_binary'a'|_binary'A'|_binary'ab'|_binary''|_binary'1'|_binary'abc'"),
	kindDateTime: list("DATE'2020-01-01'|DATE'2020-03-01'|TIMESTAMP'2020-02-29 12:30:45'|" +
		"TIMESTAMP'2020-02-29 12:30:45.5'"),
	kindTime: list("TIME'00:00:00'|TIME'12:30:45'|TIME'09:00:00.5'"),
	kindJSON: list(`CAST('1' AS JSON)|JSON_ARRAY(1, 2, 3)|JSON_OBJECT('a', 1)|CAST('"a"' AS JSON)`),
}

// searched are the constants that a column is compared with, which need not be of its kind.
var searched = map[kind][]string{
	kindInteger: list("0|1|1|2|2|3|4|5|10|-1|127|128|2020|2147483648|1.5|2.0|-0.5|1e0|2.5e0|'1'|'2'|'1.5'"),
	kindDecimal: list("0|1|2|3|1.5|1.50|0.1|-1.25|1.499|10000|1.5e0|'1.5'"),
	kindDouble:  list("0|1|2|1.5|0.125|0.1|1.5e0|1e6|'1.5'"),
	kindText:    words,
	kindBytes:   words,
	kindDateTime: append(list("'2020-02-29 12:30:45.5'|'2020-2-29'|20200301|DATE'2020-02-29'"),
		append(dates, dateTimes...)...),
	kindTime: append(list("TIME'12:30:45'|TIME'12:30:45.25'"), times[:3]...),
	kindJSON: list("1|2|'a'|TRUE|JSON_ARRAY(1, 2, 3)"),
}

// choices hold for every kind.
var choices = lines(`
COALESCE($=, $=)
IFNULL($=, $=)
IF($?, $=, $=)
CASE WHEN $? THEN $= WHEN $? THEN $= END
CASE $i WHEN $k THEN $= ELSE $= END`)

var functions = map[kind][]string{
	kindInteger: lines(`
($i + $i)
($i - $k)
($i * $k)
($i DIV $i)
($i % $i)
(- $i)
($i & $k)
($i >> $k)
($?)
ABS($i)
SIGN($n)
NULLIF($i, $i)
GREATEST($i, $i)
LEAST($i, $i, $k)
CAST($d AS SIGNED)
CHAR_LENGTH($s)
LENGTH($s)
LENGTH($b)
ASCII($s)
LOCATE($s, $s)
STRCMP($s, $s)
FIELD($s, $s, $s)
FIND_IN_SET($s, 'a,b,e')
CRC32($s)
YEAR($t)
MONTH($t)
DAYOFWEEK($t)
WEEK($t, 3)
TO_DAYS($t)
DATEDIFF($t, $t)
TIMESTAMPDIFF(MONTH, $t, $t)
EXTRACT(DAY FROM $t)
HOUR($h)
JSON_LENGTH($j)
JSON_DEPTH($j)
JSON_CONTAINS($j, '1')`),
	kindDecimal: lines(`
($d + $d)
($d - $i)
($d * $d)
($d * $k)
($i / $i)
($d / $k)
($d % $k)
(- $d)
ABS($d)
ROUND($d, 1)
TRUNCATE($d, 1)
FLOOR($d)
NULLIF($d, $i)
COALESCE($d, $i)
GREATEST($d, $i)
CAST($i AS DECIMAL(25,3))
CAST($f AS DECIMAL(20,4))`),
	kindDouble: lines(`
($f + $n)
($f - $f)
($f * $k)
($f / $k)
($s + $k)
ABS($f)
SQRT($f)
POW($f, 2)
CEILING($f)
ROUND($f, 1)
LEAST($f, $d)
COALESCE($f, $i)
CAST($d AS DOUBLE)`),
	kindText: lines(`
CONCAT($s, $s)
CONCAT($s, $k)
CONCAT_WS('-', $s, $s)
UPPER($s)
LOWER($s)
TRIM($s)
REVERSE($s)
LEFT($s, $k)
SUBSTRING($s, $k)
SUBSTRING($s, $k, $k)
SUBSTRING_INDEX($s, 'a', 1)
REPLACE($s, 'a', $s)
LPAD($s, $k, 'b')
REPEAT($s, $k)
INSERT($s, $k, 1, 'e')
ELT($k, $s, $s)
NULLIF($s, $s)
HEX($s)
HEX($b)
CAST($i AS CHAR)
CAST($t AS CHAR)
CONVERT($s USING utf8mb4)
DATE_FORMAT($t, '%Y-%m')
MONTHNAME($t)
JSON_TYPE($j)
JSON_UNQUOTE($j)`),
	kindBytes: lines(`
CAST($s AS BINARY)
CONCAT($b, $b)
LEFT($b, $k)
REVERSE($b)
UNHEX(HEX($s))`),
	kindDateTime: lines(`
($t + INTERVAL $k DAY)
($t - INTERVAL $k MONTH)
($t + INTERVAL $k HOUR)
DATE($t)
LAST_DAY($t)
CAST($t AS DATETIME)
GREATEST($t, $t)
TIMESTAMP($t, $h)`),
	kindTime: lines(`
TIME($t)
ADDTIME($h, $h)
TIMEDIFF($h, $h)
SEC_TO_TIME($k)
LEAST($h, $h)`),
	kindJSON: lines(`
JSON_EXTRACT($j, '$.a')
JSON_EXTRACT($j, '$[0]')
JSON_ARRAY($s, $j)
JSON_OBJECT('a', $j, 'b', $s)
JSON_SET($j, '$.b', $k)
JSON_MERGE_PRESERVE($j, $j)
JSON_KEYS($j)`),
}

var connectives = lines(`
($? AND $?)
($? AND $?)
($? OR $?)
($? OR $?)
($? XOR $?)
(NOT ($?))
(($?) IS TRUE)
(($?) IS NOT FALSE)
(($?) IS NULL)`)

var comparisons = lines(`
$= = $=
$= = $=
$= <> $=
$= < $=
$= >= $=
$= <=> $=
$= IS NULL
$= IS NOT NULL`)

var predicates = lines(`
$n = $n
$n < $n
$i = $s
$i BETWEEN $i AND $n
$s NOT BETWEEN $s AND $s
$t BETWEEN $t AND $t
$i IN ($i, $i, $k)
$s NOT IN ($s, $s)
$s LIKE CONCAT($s, '%')
CONVERT($s USING utf8mb4) REGEXP '^[ab]'
($i, $s) = ($i, $s)
($i, $i) < ($i, $k)
($i, $s) IN (` + strings.Repeat("($k, 'a'), ($k, 'B'), ", 8) + `(1, ''))
($i, $i) IN (($k, $k), ($k, $i))`)

// aggregates gives, by the kind of their result, calls that do not depend on the order of rows.
var aggregates = map[kind][]string{
	kindInteger:  list("COUNT(*)|COUNT(*)|COUNT($s)|COUNT($i)|MIN($i)|MAX($i)|BIT_OR($i % 64 + 64)|BIT_XOR(LENGTH($s))"),
	kindDecimal:  list("SUM($i)|SUM($d)|AVG($i)|AVG($d)|MIN($d)|MAX($d)"),
	kindDouble:   list("MIN($f)|MAX($f)|SUM(FLOOR($f) % 1000)|AVG(CEILING($f) % 1000)"),
	kindBytes:    list("MIN($b)|MAX($b)"),
	kindDateTime: list("MIN($t)|MAX($t)"),
	kindTime:     list("MIN($h)|MAX($h)"),
}

// groupAggregates cannot be window functions.
var groupAggregates = map[kind][]string{
	kindInteger: list("COUNT(DISTINCT $s)|COUNT(DISTINCT $i)|COUNT(DISTINCT $i, $t)|JSON_LENGTH(JSON_ARRAYAGG($i))"),
	kindDecimal: list("SUM(DISTINCT $i)|AVG(DISTINCT $d)"),
	kindDouble:  list("ROUND(VAR_POP($i % 50) * PI(), 3)|ROUND(STDDEV_SAMP($i % 50) * PI(), 3)"),
	kindText: list("GROUP_CONCAT(DISTINCT HEX($s) ORDER BY 1)|" +
		"GROUP_CONCAT(DISTINCT $i + 0 ORDER BY 1 DESC SEPARATOR ';')"),
}

var (
	frames = list("||ROWS UNBOUNDED PRECEDING|ROWS 1 PRECEDING|ROWS BETWEEN 2 PRECEDING AND 1 FOLLOWING|" +
		"ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING|ROWS BETWEEN 1 FOLLOWING AND 3 FOLLOWING|" +
		"ROWS BETWEEN 3 PRECEDING AND 2 PRECEDING")
	rangeFrames = list("RANGE 1 PRECEDING|RANGE BETWEEN 2 PRECEDING AND 1 FOLLOWING|" +
		"RANGE BETWEEN CURRENT ROW AND 2 FOLLOWING|" +
		"RANGE BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING|RANGE CURRENT ROW")
)

package parse

import "github.com/percolite/percolite/sql/sqlerr"

// The limits on one statement. TiDB's parser has none, and walks its own tree
// recursively, so all but maxTreeDepth are checked before it runs.
const (
	maxTokens = 4_000_000
	// maxCostlyTokens leaves out the literals and commas of VALUES rows and IN
	// lists, whose nodes are a tenth of the size of others.
	maxCostlyTokens = 500_000
	// maxLiteralRows bounds the transaction's memory, to which a short row adds fifty times its text.
	maxLiteralRows = 2_000_000
	maxParentheses = 4000
	// maxTreeDepth does not limit chains of AND, OR or UNION.
	maxTreeDepth = 10_000
	// maxLockingClauses counts as one those that differ only in their tables.
	maxLockingClauses = 64
	// TiDB's parser takes quadratic time over runs of these two.
	maxJoins           = 20_000
	maxAdjacentStrings = 256
)

var errTooLarge = sqlerr.Define(3170, "HY000", "Parser bailed out for this query: it has more than %d %s.")

// A group is an open parenthesis.
type group struct {
	open int32
	// list is set for a VALUES row or an IN list, and row only for the former.
	list, row bool
}

// A meter counts what the limits bound.
type meter struct {
	groups                 []group
	closedRow              bool
	costly, joins, strings int
}

// tokenize fills in the tokens, pairs the parentheses and applies the limits.
// It stops after an invalid token, which no rule of the grammar accepts.
func (s *source) tokenize() error {
	scan := scanner{sql: s.sql, mode: s.mode}
	var groups [16]group
	count := meter{groups: append(groups[:0], group{open: -1})}
	listed := false
	for t := scan.next(); t.kind != tokenEnd; t = scan.next() {
		if t.kind == tokenHint {
			s.addHint(t)
			count.costly += int(t.end-t.start) / 4 // TiDB's parser reads it too
			continue
		}
		i := s.add(t)
		if t.kind == tokenInvalid {
			break
		}
		count.add(s, i)
		if err := count.check(len(s.tokens)); err != nil {
			return err
		}
		if len(s.tokens) == keptTokens && s.gate != nil {
			if err := s.gate.AdmitTree(s.treeSize(scan)); err != nil {
				return err
			}
		}
		if !listed && len(count.groups) == 1 && s.isAt(i, "VALUES", "VALUE") && s.isAt(0, "INSERT", "REPLACE") {
			s.literalRows, listed = findLiteralRows(scan), true
		} else if s.literalRows != nil && scan.at == s.literalRows.start.at {
			scan = s.literalRows.end
			if s.literalRows.Count >= maxLiteralRows {
				return errTooLarge.New(maxLiteralRows, "rows")
			}
		}
	}
	for _, unclosed := range count.groups[1:] {
		s.tokens[unclosed.open].close = int32(len(s.tokens))
	}
	return nil
}

// treeSize estimates the memory of the tree and plan, from the tokens so far and those that rest has yet to scan.
func (s *source) treeSize(rest scanner) int64 {
	const listTokenSize, otherTokenSize = 160, 1000
	all, others := int64(len(s.tokens)), int64(0)
	for all < maxTokens && others < maxCostlyTokens {
		if s.literalRows != nil && rest.at == s.literalRows.start.at {
			rest = s.literalRows.end
		}
		t := rest.next()
		if t.kind == tokenEnd || t.kind == tokenInvalid {
			break
		}
		all++
		if !t.isLiteral() && t.kind != tokenParam && s.sql[t.start] != ',' {
			others++
		}
	}
	return (all-others)*listTokenSize + others*otherTokenSize
}

func (c *meter) add(s *source, i int) {
	t, inner := &s.tokens[i], &c.groups[len(c.groups)-1]
	c.strings++
	if t.kind != tokenString {
		c.strings = 0
	}
	cheap := inner.list && (t.isLiteral() || t.kind == tokenParam)
	switch s.word(i) {
	case "NULL":
		cheap = inner.list
	case "(":
		row := s.isAt(i-1, "VALUES", "VALUE") || c.closedRow && s.isAt(i-2, ")") && s.isAt(i-1, ",")
		list := row || s.isAt(i-1, "IN") || inner.list && s.isAt(i-1, "(", ",")
		cheap = row && len(c.groups) == 1
		c.groups = append(c.groups, group{open: int32(i), list: list, row: row})
	case ")":
		if inner.open >= 0 {
			s.tokens[inner.open].close = int32(i)
			c.closedRow, cheap = inner.row, true
			c.groups = c.groups[:len(c.groups)-1]
		}
	case ",":
		cheap = inner.list || c.closedRow && s.isAt(i-1, ")")
	case "SELECT", "BY":
		inner.list, inner.row = false, false
	case "JOIN", "STRAIGHT_JOIN":
		c.joins++
	}
	if !cheap {
		c.costly++
	}
}

func (c *meter) check(tokens int) error {
	switch {
	case len(c.groups)-1 > maxParentheses:
		return sqlerr.NestedTooDeep.New(maxParentheses)
	case tokens > maxTokens:
		return errTooLarge.New(maxTokens, "tokens")
	case c.costly > maxCostlyTokens:
		return errTooLarge.New(maxCostlyTokens, "tokens outside VALUES and IN lists")
	case c.joins > maxJoins:
		return errTooLarge.New(maxJoins, "joins")
	case c.strings > maxAdjacentStrings:
		return errTooLarge.New(maxAdjacentStrings, "adjacent strings")
	}
	return nil
}

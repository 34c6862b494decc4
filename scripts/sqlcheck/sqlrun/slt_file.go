package sqlrun

import (
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
)

// A record is one statement or query of a sqllogictest script.
type record struct {
	line      int // of the "statement" or "query" header
	sql       string
	wantError bool
	types     string // I, R or T for each column; empty for a statement
	sort      string
	label     string
	want      []string // the values, or one "N values hashing to MD5" line
}

func readScript(path string) ([]record, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	var r io.Reader = f
	if strings.HasSuffix(path, ".gz") {
		if r, err = gzip.NewReader(f); err != nil {
			return nil, err
		}
	}
	text, err := io.ReadAll(r)
	if err != nil {
		return nil, err
	}
	return parseScript(string(text))
}

// parseScript returns the records that apply to the engine "mysql".
func parseScript(text string) ([]record, error) {
	var (
		records []record
		header  []string // of the current record, once seen
		start   int
		body    []string
		foreign bool // the record is meant for other engines
	)
	for i, line := range strings.Split(text+"\n", "\n") {
		line = strings.TrimSuffix(line, "\r")
		switch {
		case strings.HasPrefix(line, "#"):
		case strings.TrimSpace(line) == "":
			switch {
			case header == nil || foreign:
			case header[0] == "halt":
				return records, nil
			case header[0] == "hash-threshold":
				// It decided which answers were written as hashes, and they show that themselves.
			default:
				rec, err := parseRecord(start, header, body)
				if err != nil {
					return nil, err
				}
				records = append(records, rec)
			}
			header, body, foreign = nil, nil, false
		case header != nil:
			body = append(body, line)
		default:
			words := strings.Fields(line)
			if len(words) > 1 && (words[0] == "skipif" || words[0] == "onlyif") {
				foreign = foreign || strings.EqualFold(words[1], "mysql") == (words[0] == "skipif")
			} else {
				header, start = words, i+1
			}
		}
	}
	return records, nil
}

func parseRecord(line int, header, body []string) (record, error) {
	rec := record{line: line}
	h := append(header, "", "", "") // the last words are optional
	switch {
	case h[0] == "statement" && (h[1] == "ok" || h[1] == "error"):
		rec.wantError = h[1] == "error"
	case h[0] == "query" && h[1] != "" && strings.Trim(h[1], "IRT") == "" &&
		slices.Contains([]string{"", "nosort", "rowsort", "valuesort"}, h[2]):
		rec.types, rec.sort, rec.label = h[1], h[2], h[3]
		if i := slices.Index(body, "----"); i >= 0 {
			body, rec.want = body[:i], body[i+1:]
		}
	default:
		return rec, fmt.Errorf("line %d: bad record %q", line, strings.Join(header, " "))
	}
	rec.sql = strings.Join(body, "\n")
	return rec, nil
}

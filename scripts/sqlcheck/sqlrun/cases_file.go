package sqlrun

import (
	"fmt"
	"strings"
)

// A section is a run of statements that share a connection and a database.
type section struct {
	name       string
	statements []*statement
}

type statement struct {
	line   int
	source string   // its text in the file, with the comments and headings before it
	sql    string   // without the closing semicolon
	answer []string // without the "> " marks
}

// A caseFile prints back as it was read, apart from answers that were changed.
type caseFile struct {
	sections []*section
	trailer  string
}

func parseCases(text string) (*caseFile, error) {
	var (
		f           caseFile
		sec         *section
		last        *statement // the one that an answer line would belong to
		source, sql string
		n, start    int
	)
	for raw := range strings.Lines(text) {
		n++
		line := strings.TrimRight(raw, "\r\n")
		if sql == "" && strings.HasPrefix(line, ">") {
			if last == nil {
				return nil, fmt.Errorf("line %d: answer without a statement", n)
			}
			last.answer = append(last.answer, strings.TrimPrefix(line[1:], " "))
			continue
		}
		source, last = source+line+"\n", nil
		blank := strings.TrimSpace(line) == ""
		switch {
		case sql != "" && (blank || strings.HasPrefix(line, "== ") || strings.HasPrefix(line, "> ")):
			return nil, fmt.Errorf("line %d: statement does not end in a semicolon", start)
		case blank, sql == "" && strings.HasPrefix(line, "#"):
		case strings.HasPrefix(line, "== "):
			sec = &section{name: line[3:]}
			f.sections = append(f.sections, sec)
		case sec == nil:
			return nil, fmt.Errorf("line %d: statement before the first \"== section\"", n)
		default:
			if sql == "" {
				start = n
			}
			sql += line + "\n"
			if whole, ok := strings.CutSuffix(strings.TrimSpace(sql), ";"); ok {
				last = &statement{line: start, source: source, sql: whole}
				sec.statements = append(sec.statements, last)
				source, sql = "", ""
			}
		}
	}
	if sql != "" {
		return nil, fmt.Errorf("line %d: statement does not end in a semicolon", start)
	}
	f.trailer = source
	return &f, nil
}

func (f *caseFile) String() string {
	var b strings.Builder
	for _, sec := range f.sections {
		for _, st := range sec.statements {
			b.WriteString(st.source)
			for _, line := range st.answer {
				b.WriteString("> " + line + "\n")
			}
		}
	}
	return b.String() + f.trailer
}

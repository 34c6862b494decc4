package txnrun

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A scenario is one script at one isolation level.
type scenario struct {
	name  string
	level string // a key of setIsolation, or "" for the server's default
	setup []string
	steps []step
}

// A step is a line `conn: SQL; SQL => outcome | outcome`.
// One without SQL takes the answer of the statement that conn is blocked in.
type step struct {
	line       int
	text       string
	conn       string
	statements []string
	want       []string // any of these may come of the last statement
}

func (s step) blocks() bool      { return s.want[0] == "blocks" }
func (s step) disconnects() bool { return slices.Equal(s.statements, []string{"disconnect"}) }

var (
	headerSyntax  = regexp.MustCompile(`^== (\S+)(?: @ (.+))?$`)
	stepSyntax    = regexp.MustCompile(`^([a-z]):(.*?)(?: => (.+))?$`)
	outcomeSyntax = regexp.MustCompile(`^(ok|ok \d+|error \d+|empty|\(.*\)|blocks|disconnected)$`)
)

// parseFile reads a script file, whose lines are
//
//	# a comment
//	setup: SQL; SQL            runs first: in every scenario if it precedes them all, or else in its own
//	== name @ rc rr            starts a scenario, for each level listed or for the server's default
//	a: SQL; SQL => ok | empty  a step of connection a, with the outcomes allowed; the default is ok
//
// An outcome is ok, ok N for N affected rows, error N, empty, rows such as (1,2) (3,4), blocks or
// disconnected. In SQL, {a} stands for the id of connection a, and "disconnect" cuts the connection.
func parseFile(path string) ([]scenario, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	scripts := []scenario{{}} // the first holds only the setup that all the others share
	for i, line := range strings.Split(string(text), "\n") {
		line = strings.TrimSpace(line)
		last := &scripts[len(scripts)-1]
		if line == "" || line[0] == '#' {
			continue
		} else if m := headerSyntax.FindStringSubmatch(line); m != nil {
			name := filepath.Base(path) + "/" + m[1]
			scripts = append(scripts, scenario{name: name, level: m[2], setup: slices.Clone(scripts[0].setup)})
		} else if sql, ok := strings.CutPrefix(line, "setup:"); ok && last.steps == nil {
			last.setup = append(last.setup, split(sql, ";")...)
		} else if s, ok := parseStep(i+1, line); ok && len(scripts) > 1 {
			last.steps = append(last.steps, s)
		} else {
			return nil, fmt.Errorf("%s:%d: cannot parse %q", path, i+1, line)
		}
	}
	var all []scenario
	for _, script := range scripts[1:] {
		if err := script.validate(); err != nil {
			return nil, fmt.Errorf("%s: %w", script.name, err)
		}
		all = append(all, script.atEachLevel()...)
	}
	return all, nil
}

func parseStep(number int, line string) (step, bool) {
	m := stepSyntax.FindStringSubmatch(line)
	if m == nil {
		return step{}, false
	}
	s := step{line: number, text: line, conn: m[1], statements: split(m[2], ";"), want: split(m[3], "|")}
	if s.want == nil {
		s.want = []string{"ok"}
	}
	return s, !slices.ContainsFunc(s.want, func(w string) bool { return !outcomeSyntax.MatchString(w) })
}

func split(text, separator string) (parts []string) {
	for part := range strings.SplitSeq(text, separator) {
		if part = strings.TrimSpace(part); part != "" {
			parts = append(parts, part)
		}
	}
	return parts
}

// validate checks the levels, and that every blocked statement is followed up once.
func (s scenario) validate() error {
	if s.steps == nil {
		return fmt.Errorf("no steps")
	}
	for level := range strings.FieldsSeq(s.level) {
		if setIsolation[level] == "" {
			return fmt.Errorf("unknown isolation level %q", level)
		}
	}
	blocked := map[string]bool{}
	for _, step := range s.steps {
		if !step.disconnects() && blocked[step.conn] != (step.statements == nil) {
			return fmt.Errorf("line %d: a step has no SQL exactly when its connection is blocked", step.line)
		}
		blocked[step.conn] = step.blocks()
	}
	for name := range blocked {
		if blocked[name] {
			return fmt.Errorf("%s is left blocked", name)
		}
	}
	return nil
}

// atEachLevel turns a script whose header lists several levels into one scenario for each.
func (s scenario) atEachLevel() (all []scenario) {
	if s.level == "" {
		return []scenario{s}
	}
	for level := range strings.FieldsSeq(s.level) {
		all = append(all, scenario{s.name + "@" + level, level, s.setup, s.steps})
	}
	return all
}

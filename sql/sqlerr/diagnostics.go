package sqlerr

// maxConditions is MySQL's default max_error_count. Further ones are only counted.
const maxConditions = 1024

// A Level is the severity of a condition.
type Level uint8

// The levels, in rising severity.
const (
	LevelNote Level = iota
	LevelWarning
	LevelError
)

func (l Level) String() string {
	return [...]string{"Note", "Warning", "Error"}[l]
}

// A Condition is one row of SHOW WARNINGS.
type Condition struct {
	Level Level
	Err   *Error
}

// Diagnostics collects the conditions of one statement. The zero value is empty.
type Diagnostics struct {
	// Strict is set while a statement that changes data runs in strict mode
	// without IGNORE. Bad data is then an error rather than a warning.
	Strict bool
	// Ignore is set while a statement with IGNORE runs, which turns some errors into warnings.
	Ignore bool

	conditions []Condition
	count      int
	escalated  *Error
}

// BadData reports a value that was truncated, out of range or invalid, and lets
// evaluation go on with the adjusted value. Under Strict the first such report
// becomes the statement's error: see Escalated.
func (d *Diagnostics) BadData(err *Error) {
	if !d.Strict {
		d.Add(LevelWarning, err)
	} else if d.escalated == nil {
		d.escalated = err
	}
}

// Escalated returns the bad data that must fail the statement, if any. Whoever
// sets Strict checks it before each write and at the end.
func (d *Diagnostics) Escalated() error {
	if d.escalated == nil {
		return nil
	}
	return d.escalated
}

// Quietly runs f outside strict mode, and drops the conditions that it raises.
func (d *Diagnostics) Quietly(f func()) {
	kept := *d
	*d = Diagnostics{}
	f()
	*d = kept
}

// Warn records a warning that strict mode leaves a warning.
func (d *Diagnostics) Warn(err *Error) { d.Add(LevelWarning, err) }

// Note records a note.
func (d *Diagnostics) Note(err *Error) { d.Add(LevelNote, err) }

// Add records a condition.
func (d *Diagnostics) Add(level Level, err *Error) {
	d.count++
	if len(d.conditions) < maxConditions {
		d.conditions = append(d.conditions, Condition{level, err})
	}
}

// Conditions returns those kept, oldest first. They are valid until Reset.
func (d *Diagnostics) Conditions() []Condition { return d.conditions }

// Count is the number of conditions raised, kept or not.
func (d *Diagnostics) Count() int { return d.count }

// Reset empties d and clears Strict and Ignore.
func (d *Diagnostics) Reset() {
	*d = Diagnostics{conditions: d.conditions[:0]}
}

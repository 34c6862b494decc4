package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// The errors about stored programs that several packages raise.
var (
	ErrNoSuchTrigger        = sqlerr.Define(1360, "HY000", "Trigger does not exist")
	ErrTriggerInWrongSchema = sqlerr.Define(1435, "HY000", "Trigger in wrong schema")
	ErrNoSuchEvent          = sqlerr.Define(1539, "HY000", "Unknown event '%s'")
)

// A Program defines a procedure, function, trigger or event. Once published it is immutable, as a [Table] is.
// A trigger is a part of its table's definition, and the others have records of their own.
type Program struct {
	Kind           parse.ProgramKind
	Database, Name string
	// Body is the text, whose strings may hold any bytes.
	Body                     []byte
	DefinerUser, DefinerHost string
	InvokerSecurity          bool `json:",omitempty"`
	// Mode, Client and Collation are sql_mode, character_set_client and collation_connection when it was made.
	Mode                                 string
	Client, Collation, DatabaseCollation value.Collation
	Created, Altered                     time.Time
	Comment                              string `json:",omitempty"`

	// These describe a routine. ParameterText is the list as it was written, and Returns is nil for a procedure.
	ParameterText string      `json:",omitempty"`
	Parameters    []Parameter `json:",omitempty"`
	Returns       *value.Type `json:",omitempty"`
	Deterministic bool        `json:",omitempty"`
	DataAccess    string      `json:",omitempty"`
	// HasEffects is that of its [parse.Body].
	HasEffects bool `json:",omitempty"`

	Firing   parse.Firing `json:",omitzero"`
	Schedule *Schedule    `json:",omitempty"`
}

// A Parameter is one of a routine's.
type Parameter struct {
	// Mode is IN, OUT or INOUT.
	Mode, Name string
	Type       *value.Type
}

// FullName is the name with its database, for messages.
func (p *Program) FullName() string { return p.Database + "." + p.Name }

// Definer spells the definer as user@host.
func (p *Program) Definer() string { return p.DefinerUser + "@" + p.DefinerHost }

func (p *Program) checkKinds() error {
	if p == nil {
		return errRecordDamaged
	}
	if _, unknown := value.ParseMode(p.Mode); unknown != "" {
		return fmt.Errorf("%w: unknown sql_mode %s", errUnknownDefinition, unknown)
	}
	err := errors.Join(checkCollation(p.Client), checkCollation(p.Collation), checkCollation(p.DatabaseCollation))
	for _, parameter := range p.Parameters {
		err = errors.Join(err, (&Column{Type: parameter.Type}).checkKinds())
	}
	return errors.Join(err, (&Column{Type: p.Returns}).checkKinds())
}

// A programName identifies a routine or an event within its database. Letter case does not count.
type programName struct {
	kind parse.ProgramKind
	name string
}

func nameOfProgram(kind parse.ProgramKind, name string) programName {
	return programName{kind, strings.ToLower(name)}
}

func programKey(p *Program) []byte {
	return recordKey(recordProgram, appendStrings(nil, p.Database, string(p.Kind), strings.ToLower(p.Name)))
}

// Program returns the stored program of a name, or nil.
func (s *Schema) Program(kind parse.ProgramKind, database, name string) *Program {
	if kind == parse.Trigger {
		if t := s.ConstraintOwner(database, TriggerName, name); t != nil {
			return t.Triggers[t.FindTrigger(name)]
		}
		return nil
	}
	if space := s.databases.get(database); space != nil {
		return space.programs.get(nameOfProgram(kind, name))
	}
	return nil
}

// Programs lists a database's routines and events by kind and name.
func (s *Schema) Programs(database string) []*Program {
	space := s.databases.get(database)
	if space == nil {
		return nil
	}
	return slices.SortedFunc(space.programs.values(), func(a, b *Program) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)))
	})
}

// FindTrigger returns the position of a trigger, ignoring case, or -1.
func (t *Table) FindTrigger(name string) int {
	wanted := nameOfProgram(parse.Trigger, name)
	return slices.IndexFunc(t.Triggers, func(p *Program) bool { return nameOfProgram(p.Kind, p.Name) == wanted })
}

// HasTrigger reports whether the table has a trigger of one kind.
func (t *Table) HasTrigger(firing parse.Firing) bool {
	return slices.ContainsFunc(t.Triggers, func(p *Program) bool { return p.Firing == firing })
}

func (s *Schema) putProgram(p *Program) {
	s.own(p.Database).programs.put(nameOfProgram(p.Kind, p.Name), p)
}

func (s *Schema) loadProgram(record []byte) error {
	p := new(Program)
	if err := DecodeRecord(record, p); err != nil {
		return err
	}
	if s.Database(p.Database) == nil {
		return fmt.Errorf("it is in the missing database %q", p.Database)
	}
	s.putProgram(p)
	return p.checkKinds()
}

// keepPrograms takes from an older schema the definitions that are the same, so that their plans stay valid.
func (s *Schema) keepPrograms(old *Schema) {
	for _, database := range s.Databases() {
		for _, p := range s.Programs(database.Name) {
			if before := old.Program(p.Kind, p.Database, p.Name); reflect.DeepEqual(before, p) {
				s.putProgram(before)
			}
		}
	}
}

// PutProgram adds a routine or an event to a database that exists, in place of any of its name.
func (ch *Change) PutProgram(p *Program) {
	ch.Schema().putProgram(p)
	ch.putJSON(programKey(p), p)
}

// DropProgram removes a routine or an event.
func (ch *Change) DropProgram(p *Program) {
	ch.UnnameProgram(p)
	if p.Schedule != nil {
		ch.keep(ch.txn.Delete(lastRunKey(p)))
	}
}

// UnnameProgram frees the name of an event that is put under another in the same change.
func (ch *Change) UnnameProgram(p *Program) {
	ch.Schema().own(p.Database).programs.delete(nameOfProgram(p.Kind, p.Name))
	ch.keep(ch.txn.Delete(programKey(p)))
}

// maxVariableBytes is the size of the longest VARCHAR.
const maxVariableBytes = 65535

// VariableType completes the type of a parameter, a variable or a result, in a database of the given collation.
// A VARCHAR that is too long becomes a TEXT.
func VariableType(declared parse.DeclaredType, database value.Collation) (*value.Type, error) {
	t := declared.Type
	if t.IsString() || t.Members != nil {
		if declared.CollationName != "" && declared.Charset == "" {
			return nil, sqlerr.Unsupported("COLLATE with no CHARACTER SET in SP parameters, RETURNS, DECLARE")
		}
		var err error
		if t.Collation, err = ResolveCollation(declared.Charset, declared.CollationName, database); err != nil {
			return nil, err
		}
		if declared.BinaryCollation {
			t.Collation = t.Collation.Bin()
		}
		t.Coercibility = value.CoercibilityColumn
	}
	if err := CompleteType(&t, ""); err != nil {
		return nil, err
	}
	if t.Code == value.TypeVarchar && t.MaxBytes() > maxVariableBytes {
		FitLargeString(&t, t.MaxBytes())
	}
	return &t, nil
}

// TypeVariables fills in the types of a body's variables. t is the table of a trigger, and otherwise nil.
func TypeVariables(body *parse.Body, database value.Collation, t *Table) (err error) {
	for _, v := range body.Variables {
		if v.Row == "" {
			if v.Type, err = VariableType(v.Declared, database); err != nil {
				return err
			}
		} else if position := t.FindColumn(v.Name); position >= 0 {
			v.Type = t.Columns[position].Type.WithNotNull(false)
		}
	}
	return nil
}

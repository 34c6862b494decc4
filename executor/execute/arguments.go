package execute

import (
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/value"
)

// Arguments are the parameters of one execution. Binding sees only their
// classes, and a cached plan's key holds those whole.
type Arguments struct {
	Values  []value.Value
	classes []value.Class
	// lifted is set if they stand for the literals of a statement that came as text.
	lifted bool
}

// liftedArguments reads, in place, the literals of a statement as the binder would. It appends to classes.
// tooLong are the operands that cannot be lifted after all.
func liftedArguments(
	shape *parse.Shape, classes []value.Class, s *expr.Settings,
) (_ Arguments, tooLong parse.OperandSet) {
	literals := shape.Literals
	for i, v := range literals {
		if v.Kind() == value.KindText {
			literals[i] = s.StringLiteral(v.Str())
		}
		class, fits := value.ClassOfLiteral(literals[i], s.Collation), true
		if shape.Operands[i] != 0 {
			class, fits = class.Sized(literals[i])
		}
		if !fits {
			tooLong |= shape.Operands[i]
		}
		classes = append(classes, class)
	}
	return Arguments{Values: literals, classes: classes, lifted: true}, tooLong
}

// add appends the value of a ? whose place has the given type. Text is in the
// character set of source, and keeps it if the connection's cannot stand in.
func (a *Arguments) add(v value.Value, source, connection value.Collation, place *value.Type) {
	collation := connection
	switch {
	case v.Kind() != value.KindText:
	case source == value.CollationBinary, connection == value.CollationBinary:
		v = value.Bytes(source.Bytes(v.Str()))
	case source != connection && !source.SameCharset(connection):
		if _, lost := connection.Recode(v.Str(), source); lost >= 0 {
			collation = source
		}
	}
	a.Values = append(a.Values, v)
	a.classes = append(a.classes, value.ClassOf(v, collation).Spelled(v, place))
}

// reset empties a, and lets go of its values.
func (a *Arguments) reset() {
	clear(a.Values)
	a.Values, a.classes = a.Values[:0], a.classes[:0]
}

// parameters makes the expressions that one binding puts for the arguments.
func (a Arguments) parameters() []*expr.Param {
	params := make([]*expr.Param, len(a.classes))
	types := map[value.Class]*value.Type{}
	for i, class := range a.classes {
		if types[class] == nil {
			types[class] = class.Type().WithNotNull(a.lifted)
		}
		params[i] = &expr.Param{Index: i, Typ: types[class], Class: class, Marker: !a.lifted, Lifted: a.lifted}
	}
	return params
}

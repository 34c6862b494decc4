package plantest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/percolite/percolite/sql/bind"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/optimize"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

// Environment is a connection to the schema, which has no variables.
type Environment struct{ locking plan.Locking }

// Table implements bind.Environment.
func (Environment) Table(name bind.TableName) (*catalog.Table, error) {
	if t := Tables[name.Name]; t != nil && name.Database == Database {
		return t, nil
	}
	return nil, sqlerr.NoSuchTable.New(name.Database, name.Name)
}

// UserVariableType implements bind.Environment.
func (Environment) UserVariableType(string) *value.Type { return &value.Type{} }

// SystemVariableType implements bind.Environment.
func (Environment) SystemVariableType(name string, _ bind.VariableScope) (*value.Type, bool, error) {
	return nil, false, sqlerr.UnknownVariable.New(name)
}

// Statistics implements optimize.Environment.
func (Environment) Statistics(t *catalog.Table) *optimize.TableStatistics { return statistics[t.Name] }

// Sampled implements optimize.Environment.
func (e Environment) Sampled(t *catalog.Table) *optimize.TableStatistics { return e.Statistics(t) }

// Values implements optimize.Environment. Each parameter is 1.
func (Environment) Values() *expr.Env {
	const maxParams = 16
	env := NewEnv(&plan.Plan{})
	env.Params = slices.Repeat([]value.Value{value.Int(1)}, maxParams)
	return env
}

// Count implements optimize.Environment. With no store, it leaves the sizes of ranges to the statistics.
func (Environment) Count(txn.Span, int) (int, error) { return 0, errors.ErrUnsupported }

// CanRead implements optimize.Environment.
func (Environment) CanRead(*catalog.Index) bool { return true }

// Locking implements optimize.Environment.
func (e Environment) Locking() plan.Locking { return e.locking }

// LeastGathered implements optimize.Environment.
func (Environment) LeastGathered() float64 { return 16384 }

// environmentOf is that of REPEATABLE READ, unless the statement begins with a comment that names another.
func environmentOf(sql string) Environment {
	comment, _, _ := strings.Cut(sql, " */")
	switch comment {
	case "/* optimistic":
		return Environment{plan.LockAtCommit}
	case "/* read committed":
		return Environment{plan.LockTargets}
	case "/* serializable":
		return Environment{plan.LockReads}
	}
	return Environment{plan.LockSources}
}

// Request parses a statement under MySQL's default settings. Each ? is a BIGINT.
func Request(sql string) (bind.Request, error) {
	statement, err := parse.New().Parse(sql, value.DefaultMode)
	if err != nil {
		return bind.Request{}, err
	}
	req := bind.Request{Statement: statement, Node: statement.Node}
	req.Settings = bind.Settings{Database: Database, Locking: environmentOf(sql).locking}
	req.Settings.Settings = expr.Settings{
		Mode: value.DefaultMode, Collation: value.CollationDefault, Client: value.CollationDefault,
		DivPrecisionIncrement: 4,
	}
	for i := range strings.Count(sql, "?") {
		req.Params = append(req.Params, &expr.Param{Index: i, Typ: value.BigIntType(false)})
	}
	return req, nil
}

// Bind parses and binds a statement.
func Bind(sql string) (*plan.Plan, error) {
	req, err := Request(sql)
	if err != nil {
		return nil, err
	}
	return bind.Statement(environmentOf(sql), req)
}

// Optimize parses, binds and optimizes a statement.
func Optimize(sql string) (*plan.Plan, error) {
	p, err := Bind(sql)
	if err == nil {
		optimize.Plan(p, environmentOf(sql))
	}
	return p, err
}

// A connection has what the functions that build strings ask for.
type connection struct{ expr.Connection }

func (connection) MaxAllowedPacket() int { return 1 << 20 }

// NewEnv returns the state for one execution of a plan.
func NewEnv(p *plan.Plan) *expr.Env {
	return &expr.Env{
		Context: &value.Context{Mode: value.DefaultMode, Zone: time.UTC},
		Cancel:  context.Background(), Connection: connection{}, Slots: make([]value.Value, p.Slots),
	}
}

// Evaluate gives the value, the type and the warnings of an expression that reads no table.
func Evaluate(expression string) string {
	p, err := Bind("SELECT " + expression)
	if err != nil {
		return Failure(err)
	}
	e, env := p.Statement.(*plan.Query).Outputs[0], NewEnv(p)
	v, err := e.Eval(env)
	if err != nil {
		return Failure(err)
	}
	answer := v.String() + " as " + e.Type().Name()
	for _, condition := range env.Conditions() {
		answer += fmt.Sprint(", warning ", condition.Err.Code)
	}
	return answer
}

// Failure describes an error.
func Failure(err error) string {
	e := sqlerr.From(err)
	return fmt.Sprintf("error %d: %s", e.Code, e.Message)
}

// Function implements bind.Environment. There are none.
func (Environment) Function(database, name string, _ bool) (*catalog.Program, error) {
	return nil, sqlerr.DoesNotExist.New(parse.Function, database+"."+name)
}

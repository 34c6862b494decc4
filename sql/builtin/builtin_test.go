package builtin

import (
	"context"
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/decimal"
	"github.com/percolite/percolite/sql/value/jsonb"
	"github.com/percolite/percolite/sql/value/temporal"
)

var testSettings = expr.Settings{Mode: value.DefaultMode, Collation: value.CollationDefault, DivPrecisionIncrement: 4}

// A testConnection has MySQL's default variables and a small packet. Functions that need more of it are not called.
type testConnection struct {
	expr.Connection
	packet int
}

func (c testConnection) MaxAllowedPacket() int { return c.packet }

func (testConnection) UserVariable(string) (value.Value, *value.Type) { return value.Null, nil }

func (testConnection) SystemVariable(name string, _ bool) (value.Value, error) {
	return map[string]value.Value{
		"lc_time_names": value.Text("en_US"), "block_encryption_mode": value.Text("aes-128-ecb"),
		"default_week_format": value.Uint(0), "tidb_mem_quota_query": value.Uint(1),
	}[name], nil
}

func newEnv(cancel context.Context, packet int) *expr.Env {
	return &expr.Env{
		Context: &value.Context{Mode: value.DefaultMode, Zone: time.UTC, Now: time.Unix(1_700_000_000, 0)},
		Cancel:  cancel, Connection: testConnection{packet: packet},
	}
}

// overColumns binds a function over one column for each value, which it puts in env.
func overColumns(env *expr.Env, name string, values ...value.Value) (expr.Expr, error) {
	args := make([]expr.Expr, len(values))
	for i, v := range values {
		args[i] = &expr.Column{Slot: len(env.Slots), Typ: value.TypeOf(v, value.CollationDefault)}
		env.Slots = append(env.Slots, v)
	}
	return Call(testSettings, name, args...)
}

func edgeValues() []value.Value {
	values := []value.Value{
		value.Null, value.Int(0), value.Int(1), value.Int(2), value.Int(-1), value.Int(900), value.Int(20240229),
		value.Int(math.MaxInt64), value.Int(math.MinInt64), value.Uint(math.MaxUint64), value.Bit(5, 3),
		value.Double(-0.5), value.Double(math.MaxFloat64), value.Float(1e-30), value.Decimal(decimal.New(-12345, 3)),
		value.Bytes("\xff\x00"), value.HexLiteral("A"), value.Time(-temporal.MaxTime, 0),
		value.Date(temporal.DateTime{}), value.Date(temporal.DateTime{Year: 2024, Day: 31}),
		value.DateTime(temporal.DateTime{Year: 9999, Month: 12, Day: 31, Hour: 23, Minute: 59, Second: 59, Micro: 999999}, 6),
		value.JSON(jsonb.NewArray(jsonb.NewString("a"), jsonb.NewObject())),
	}
	for _, text := range []string{
		"", "a", "é😀", "1e999", "2024-02-29 10:11:12", "%M %W %j %x", "$", "$**[last]", "all", "{}", "(a|$)*", "$1",
		"+01:00", "DAY", "HOUR_MICROSECOND", strings.Repeat("a", 600),
	} {
		values = append(values, value.Text(text))
	}
	return values
}

// Whatever its arguments, a function fails with an SQL error or gives what its type promises.
func TestFunctionsKeepToTheirTypes(t *testing.T) {
	const packet, callsEach = 4096, 400
	rng, edges := rand.New(rand.NewPCG(1, 2)), edgeValues()
	connected := strings.Fields(`source_pos_wait master_pos_wait wait_for_executed_gtid_set
		ps_current_thread_id ps_thread_id mysql_query_attribute_string`)
	for _, name := range slices.Sorted(maps.Keys(functions)) {
		_, informs := informationFunctions[name]
		_, locks := lockFunctions[name]
		if informs || locks || slices.Contains(connected, name) { // these need a connection
			continue
		}
		f := functions[name]
		for range callsEach {
			values := make([]value.Value, min(f.MinArgs+rng.IntN(3), f.MaxArgs))
			for i := range values {
				values[i] = edges[rng.IntN(len(edges))]
			}
			if name == expr.OpCase && len(values)%2 == 0 || name == expr.OpSimpleCase && len(values)%2 == 1 {
				continue // the grammar has no such form
			}
			env := newEnv(t.Context(), packet)
			var v value.Value
			e, err := overColumns(env, name, values...)
			if err == nil {
				v, err = e.Eval(env)
			}
			_, isSQL := errors.AsType[*sqlerr.Error](err)
			switch {
			case err != nil && !isSQL:
				t.Fatalf("%s%q: %v", name, values, err)
			case err != nil:
			case v.IsNull() && e.Type().NotNull, !v.IsNull() && v.Kind() != e.Type().Kind():
				t.Errorf("%s%q gave %q, of kind %d, for %+v", name, values, v, v.Kind(), e.Type())
			case len(v.Str()) > packet:
				t.Errorf("%s%q gave %d bytes", name, values, len(v.Str()))
			}
		}
	}
}

func TestLongSearchesEndWithTheirStatement(t *testing.T) {
	killed := errors.New("killed")
	cancel, kill := context.WithCancelCause(t.Context())
	kill(killed)
	run := strings.Repeat("a", 1<<20)
	text, near := value.Text(run+run), run+"b"
	document := func(element string) value.Value { return value.Text("[" + strings.Repeat(element+",", 1<<16) + "0]") }
	for name, values := range map[string][]value.Value{
		expr.OpLike:     {text, value.Text("%" + near)},
		"locate":        {value.Text(near), text},
		"find_in_set":   {value.Text(near), value.Text(strings.Repeat("a,", 1<<20))},
		"regexp_like":   {text, value.Text("a*+b")},
		"json_search":   {value.JSON(jsonb.NewString(run + run)), value.Text("one"), value.Text("%" + near)},
		"json_contains": {document("[1]"), document("1")},
	} {
		env := newEnv(cancel, expr.DefaultMaxPacket)
		e, err := overColumns(env, name, values...)
		if err == nil {
			_, err = e.Eval(env)
		}
		if !errors.Is(err, killed) {
			t.Errorf("%s ended with %v", name, err)
		}
	}
}

func TestResultsHeldTogetherCountAgainstTheQuota(t *testing.T) {
	env := newEnv(t.Context(), expr.DefaultMaxPacket)
	parts := make([]expr.Expr, 200)
	for i := range parts {
		parts[i], _ = overColumns(env, "repeat", value.Text("a"), value.Int(expr.LargeResult))
	}
	for range parts {
		if _, err := parts[0].Eval(env); err != nil {
			t.Fatalf("one result at a time: %v", err)
		}
	}
	together, _ := Call(testSettings, "concat", parts...)
	if _, err := together.Eval(env); !sqlerr.MemoryQuota.Matches(err) {
		t.Errorf("all at once: %v", err)
	}
}

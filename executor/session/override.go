package session

import (
	"slices"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/sysvar"
	"github.com/percolite/percolite/sql/value"
)

// WithOverrides runs a statement under the values of its SET_VAR hints. A wrong value is only a warning.
func (s *Statement) WithOverrides(
	overrides []sysvar.Override, run func() (value.Result, error),
) (value.Result, error) {
	mode, zone, now := s.Eval.Mode, s.Eval.Zone, s.Eval.Now
	var restores []func()
	defer func() {
		for _, restore := range slices.Backward(restores) {
			restore()
		}
		s.Eval.Mode, s.Eval.Zone, s.Eval.Now = mode, zone, now
	}()
	for _, o := range overrides {
		v, err := o.Variable.Validate(sysvar.SessionScope, o.Value, &s.Eval.Diagnostics)
		switch {
		case err != nil && sqlerr.From(err).Code == sqlerr.Unsupported("").Code:
			return value.Result{}, err
		case err != nil:
			s.Warn(sqlerr.From(err))
		case o.Variable.Name != "timestamp":
			restores = append(restores, s.Vars.Override(o.Variable, v))
		case v.Double() != 0:
			s.Eval.Now = timeOfSeconds(v.Double())
		}
	}
	s.Eval.Mode, s.Eval.Zone = s.Vars.Mode, s.Vars.Zone
	return run()
}

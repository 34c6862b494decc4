package program

import (
	"maps"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/percolite/percolite/executor/execute"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

var (
	errItemValue      = sqlerr.Define(1231, "42000", "Variable '%s' can't be set to the value of '%.200s'")
	errUserWarning    = sqlerr.Define(1642, "01000", "Unhandled user-defined warning condition")
	errUserNotFound   = sqlerr.Define(1643, "02000", "Unhandled user-defined not found condition")
	errUserException  = sqlerr.Define(1644, "HY000", "Unhandled user-defined exception condition")
	errNoResignal     = sqlerr.Define(1645, "0K000", "RESIGNAL when handler not active")
	errItemTruncated  = sqlerr.Define(1647, "HY000", "Data truncated for condition item '%s'")
	errItemTooLong    = sqlerr.Define(1648, "HY000", "Data too long for condition item '%s'")
	errConditionIndex = sqlerr.Define(1758, "35000", "Invalid condition number")
	errNoStackedArea  = sqlerr.Define(3004, "0Z002", "GET STACKED DIAGNOSTICS when handler not active")
)

// The most characters in a message, and in any other item of a condition.
const maxMessageLength, maxItemLength = 128, 64

var (
	itemType   = value.VarcharType(512, value.CollationSystem)
	numberType = value.BigIntType(true)
	signedType = value.BigIntType(false)
)

// Signal is SIGNAL or RESIGNAL outside a stored program.
func (r *Runner) Signal(request *execute.Request, n *parse.Signal) error {
	return r.evaluatorFor(request).signal(n)
}

func (e *evaluator) signal(n *parse.Signal) error {
	eval := &e.frame.Stmt.Eval
	var c sqlerr.Condition
	var earlier []sqlerr.Condition
	if !n.Resignals {
		c = conditionOf(n.State)
		c.Err.Items = map[string]string{"CLASS_ORIGIN": "", "SUBCLASS_ORIGIN": ""}
	} else if h := e.innermostHandling(); h != nil {
		c, earlier = h.again(n.State)
	} else {
		return errNoResignal.New()
	}
	for _, kept := range earlier {
		eval.Add(kept.Level, new(*kept.Err)) // a copy is the handler's own, and so outlasts it
	}
	for _, item := range parse.SignalItems {
		if part := n.Items[item]; part != nil {
			if err := e.setItem(c.Err, item, part); err != nil {
				return err
			}
		}
	}
	if c.Level == sqlerr.LevelError {
		return c.Err
	}
	eval.Add(c.Level, c.Err)
	return nil
}

// conditionOf returns a new condition with the level, number and message that a state has by default.
func conditionOf(state string) sqlerr.Condition {
	c := sqlerr.Condition{Level: sqlerr.LevelError, Err: errUserException.New()}
	if strings.HasPrefix(state, warningClass) {
		c = sqlerr.Condition{Level: sqlerr.LevelWarning, Err: errUserWarning.New()}
	} else if strings.HasPrefix(state, notFoundClass) {
		c.Err = errUserNotFound.New()
	}
	c.Err.State = state
	return c
}

// again returns the copy of the caught condition that RESIGNAL raises, and the conditions that stay before it.
// With a state it is a new condition, and otherwise it takes the place of the caught one.
func (h *handling) again(state string) (c sqlerr.Condition, earlier []sqlerr.Condition) {
	caught := h.caught
	c, earlier = sqlerr.Condition{Level: caught.Level, Err: new(*caught.Err)}, h.stacked
	switch {
	case state != "":
		c = conditionOf(state)
		c.Err.Message = caught.Err.Message
	case caught.Level == sqlerr.LevelError:
		earlier = withoutError(earlier)
	default:
		earlier = slices.DeleteFunc(slices.Clone(earlier), func(other sqlerr.Condition) bool { return other == caught })
	}
	c.Err.Items = map[string]string{}
	maps.Copy(c.Err.Items, caught.Err.Items)
	return c, earlier
}

func (e *evaluator) setItem(condition *sqlerr.Error, item string, part *parse.Part) error {
	eval := &e.frame.Stmt.Eval
	v, t, err := e.compute(part, nil)
	switch {
	case err != nil:
		return err
	case v.IsNull():
		return errItemValue.New(item, "NULL")
	case item == "MYSQL_ERRNO":
		code := eval.ToInt(v)
		if code < 1 || code > math.MaxUint16 {
			return errItemValue.New(item, v.String())
		}
		condition.Code = uint16(code)
		return nil
	}
	if v, err = eval.Convert(v, t, itemType); err != nil {
		return err
	}
	text, limit := v.Str(), maxItemLength
	if item == "MESSAGE_TEXT" {
		limit = maxMessageLength
	}
	if utf8.RuneCountInString(text) > limit {
		if eval.Mode.Has(value.ModeStrict) {
			return errItemTooLong.New(item)
		}
		eval.Warn(errItemTruncated.New(item))
		text = string([]rune(text[:min(len(text), limit*utf8.UTFMax)])[:limit])
	}
	if item == "MESSAGE_TEXT" {
		condition.Message = text
	} else {
		condition.Items[item] = text
	}
	return nil
}

// GetDiagnostics is GET DIAGNOSTICS outside a stored program.
func (r *Runner) GetDiagnostics(request *execute.Request, n *parse.GetDiagnostics) error {
	return r.evaluatorFor(request).getDiagnostics(n)
}

// runGetDiagnostics offers the handlers only an error, since the conditions that it leaves are not its own.
func (a *activation) runGetDiagnostics(n *parse.GetDiagnostics, in *parse.Block) error {
	err := a.frame.Step(func(f *execute.Frame) (value.Result, error) {
		return value.Result{}, a.within(f).getDiagnostics(n)
	})
	if err != nil {
		_, err = a.handle(err, in)
	}
	return err
}

// getDiagnostics keeps the diagnostics area. As in MySQL, it adds to it a failure to get an item, and succeeds.
func (e *evaluator) getDiagnostics(n *parse.GetDiagnostics) error {
	s := e.frame.Stmt
	conditions := s.Programs.Conditions()
	raiseAll(&s.Eval.Diagnostics, conditions)
	if n.Stacked {
		h := e.innermostHandling()
		if h == nil {
			return errNoStackedArea.New()
		}
		conditions = h.stacked
	}
	if err := e.getItems(n, conditions); err != nil {
		s.Eval.Add(sqlerr.LevelError, s.ClientError(err))
	}
	return nil
}

func (e *evaluator) getItems(n *parse.GetDiagnostics, conditions []sqlerr.Condition) error {
	s := e.frame.Stmt
	var condition *sqlerr.Error
	if n.Condition != nil {
		v, _, err := e.compute(n.Condition, nil)
		if err != nil {
			return err
		}
		var number int64
		if !v.IsNull() {
			number = s.Eval.ToInt(v)
		}
		if number < 1 || number > int64(len(conditions)) {
			return errConditionIndex.New()
		}
		condition = conditions[number-1].Err
	}
	for i, item := range n.Items {
		var v value.Value
		t := numberType
		switch item {
		case "NUMBER":
			v = value.Uint(uint64(len(conditions)))
		case "ROW_COUNT":
			v, t = value.Int(s.Conn.RowCount()), signedType
		case "MYSQL_ERRNO":
			v = value.Uint(uint64(condition.Code))
		default:
			v, t = value.Text(strings.ToValidUTF8(textOf(condition, item), "?")), itemType
		}
		if err := e.store(s, n.Targets[i], v, t); err != nil {
			return err
		}
	}
	return nil
}

func textOf(condition *sqlerr.Error, item string) string {
	text, isSet := condition.Items[item]
	switch {
	case isSet:
		return text
	case item == "MESSAGE_TEXT":
		return condition.Message
	case item == "RETURNED_SQLSTATE":
		return condition.State
	case item == "CLASS_ORIGIN":
		return originOf(condition.State, "")
	case item == "SUBCLASS_ORIGIN":
		return originOf(condition.State, condition.State[len(warningClass):])
	}
	return ""
}

// originOf says who has defined the class of a state or, if one is given, its subclass.
func originOf(state, subclass string) string {
	standard := state[0] >= '0' && state[0] <= '4' || state[0] >= 'A' && state[0] <= 'H'
	if standard || subclass == "000" {
		return "ISO 9075"
	}
	return "MySQL"
}

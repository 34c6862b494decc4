package parse

// aggregate is the rule for a call of an aggregate function, which a window may follow.
func aggregate(arguments func(*reader)) func(*reader) {
	read := call(arguments)
	return func(r *reader) {
		read(r)
		if r.is("OVER") {
			r.over()
		}
	}
}

func (r *reader) aggregatedArgument() {
	if r.stored {
		r.accept("DISTINCT")
	}
	r.skip("ALL")
	r.expression()
}

func (r *reader) distinctArgument() {
	r.acceptAny("DISTINCT", "DISTINCTROW")
	r.aggregatedArgument()
}

func (r *reader) aggregatedPair() {
	r.aggregatedArgument()
	r.expect(",")
	r.aggregatedArgument()
}

func (r *reader) groupConcatArguments() {
	r.acceptAny("DISTINCT", "DISTINCTROW")
	r.expressions()
	r.orderBy()
	if r.accept("SEPARATOR") {
		from := r.mark()
		separator := r.bytes()
		r.discard(from)
		r.writeString(separator)
	}
}

func (r *reader) count() {
	r.openCall()
	distinct := r.acceptAny("DISTINCT", "DISTINCTROW")
	if distinct {
		r.expressions()
	} else {
		r.skip("ALL")
		if !r.accept("*") {
			r.expression()
		}
	}
	r.expect(")")
	if !r.is("OVER") {
		return
	}
	if distinct {
		r.unsupported("<window function>(DISTINCT ..)")
	}
	r.over()
}

// windowFunction is the rule for a call of a function that must have a window.
func windowFunction(arguments func(*reader)) func(*reader) {
	read := call(arguments)
	return func(r *reader) {
		read(r)
		r.over()
	}
}

// valueFunction is the rule for a call of a function that picks a value from a window.
func valueFunction(arguments func(*reader)) func(*reader) {
	read := call(arguments)
	return func(r *reader) {
		counts := r.is("NTH_VALUE")
		read(r)
		if counts && r.accept("FROM") {
			r.expectAny("FIRST", "LAST")
		}
		if r.acceptAny("RESPECT", "IGNORE") {
			r.expect("NULLS")
		}
		r.over()
	}
}

func (r *reader) leadArguments() {
	r.expression()
	if !r.accept(",") {
		return
	}
	r.stableInteger()
	if r.accept(",") {
		r.expression()
	}
}

func (r *reader) nthValueArguments() {
	r.expression()
	r.expect(",")
	r.operand()
}

// stableInteger reads a number that is the same for all rows.
func (r *reader) stableInteger() {
	switch {
	case r.stored:
		r.apart(r.operand)
	case r.isUserVariable():
		r.apart(r.advance)
	default:
		r.rowCount()
	}
}

func (r *reader) over() {
	r.expect("OVER")
	if r.is("(") {
		r.windowSpecification()
	} else {
		r.name()
	}
}

func (r *reader) namedWindow() {
	r.name()
	r.expect("AS")
	r.windowSpecification()
}

func (r *reader) windowSpecification() {
	r.expect("(")
	if r.isName() {
		r.name()
	}
	switch {
	case !r.accept("PARTITION", "BY"):
	case r.stored:
		r.list(r.sortKey)
	default:
		r.expressions()
	}
	r.orderBy()
	if r.acceptAny("ROWS", "RANGE", "GROUPS") {
		r.frame()
	}
	r.expect(")")
}

func (r *reader) frame() {
	if r.accept("BETWEEN") {
		r.frameBound("PRECEDING", "FOLLOWING")
		r.expect("AND")
		r.frameBound("PRECEDING", "FOLLOWING")
	} else {
		r.frameBound("PRECEDING")
	}
	if r.is("EXCLUDE") {
		r.unsupported("EXCLUDE")
	}
}

func (r *reader) frameBound(directions ...string) {
	switch {
	case r.accept("CURRENT", "ROW"):
		return
	case r.is("INTERVAL"):
		r.interval()
	case r.isKind(tokenParam):
		r.param()
	default:
		r.require(r.isNumber() || r.is("UNBOUNDED"))
		r.advance()
	}
	r.expectAny(directions...)
}

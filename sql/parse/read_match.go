package parse

// match reads MATCH ... AGAINST. TiDB's grammar needs the parentheses that MySQL lets the columns go without.
func (r *reader) match() {
	r.expect("MATCH")
	if r.is("(") {
		r.parenthesized(func() { r.list(r.column) })
	} else {
		r.write("(")
		r.list(r.column)
		r.write(")")
	}
	r.expect("AGAINST")
	r.parenthesized(func() {
		r.arithmetic()
		if !r.accept("IN", "BOOLEAN", "MODE") {
			r.accept("IN", "NATURAL", "LANGUAGE", "MODE")
			r.accept("WITH", "QUERY", "EXPANSION")
		}
	})
}

package value

// A long value may be stored apart from its row. Only the code that reads and writes rows needs to know.

// Unread stands for such a value in a row that is changed by a statement that does not name it. No expression sees one.
func Unread(reference string) Value { return Value{kind: KindUnread, detail: apartFlag, s: reference} }

// FromApart returns v, marked as read from outside its row.
func (v Value) FromApart() Value {
	v.detail |= apartFlag
	return v
}

// IsFromApart reports whether a string or JSON value that was just decoded lies outside its row.
func (v Value) IsFromApart() bool { return v.detail&apartFlag != 0 }

package value

import "time"

// Signatures that are settled but not yet implemented. Each moves to its own file with its body.

// String returns v as the text protocol sends it, or "NULL".
func (v Value) String() string { panic("declared") }

// AppendText appends a non-NULL v as the text protocol sends it, in UTF-8 if it is text.
func (v Value) AppendText(buf []byte) []byte { panic("declared") }

// TypeOf returns the type of a literal v, whose text has collation c.
func TypeOf(v Value, c Collation) *Type { panic("declared") }

// SQL spells the type as SHOW COLUMNS does, such as "decimal(10,2) unsigned".
func (t *Type) SQL() string { panic("declared") }

// Zero is the implicit default of a NOT NULL column of this type.
func (t *Type) Zero() Value { panic("declared") }

// CommonType is the type of a UNION column, CASE or COALESCE over these types. op names it in errors.
func CommonType(op string, types ...*Type) (*Type, error) { panic("declared") }

// CommonCollation applies the rules of coercibility to the operands of op.
func CommonCollation(op string, types ...*Type) (Collation, Coercibility, error) { panic("declared") }

// ToInt converts a non-NULL value as MySQL does in an integer context. A KindUint keeps its bits.
func (c *Context) ToInt(v Value) int64 { panic("declared") }

// ToDouble converts a non-NULL value as MySQL does in a floating-point context.
func (c *Context) ToDouble(v Value) float64 { panic("declared") }

// ToDecimal converts a non-NULL value as MySQL does in a decimal context.
func (c *Context) ToDecimal(v Value) Decimal { panic("declared") }

// IsTrue reports whether v is neither NULL nor zero.
func (c *Context) IsTrue(v Value) bool { panic("declared") }

// Convert changes v from one type to another inside an expression, as CAST and UNION do.
func (c *Context) Convert(v Value, from, to *Type) (Value, error) { panic("declared") }

// Store fits v to a column's type, reporting what is lost through BadData. NULL stays NULL.
// column and row, counted from 1, go into the messages.
func (c *Context) Store(v Value, from, to *Type, column string, row int) (Value, error) {
	panic("declared")
}

// Compare orders two values of type t, NULL first.
func Compare(a, b Value, t *Type) int { panic("declared") }

// Identical reports whether two values of one type are the same to the byte.
func Identical(a, b Value) bool { panic("declared") }

// AppendKey appends a self-delimiting form of v, of type t, whose bytes order as
// Compare does and are equal exactly when it finds the values equal. Keys reach the disk.
func AppendKey(buf []byte, v Value, t *Type) []byte { panic("declared") }

// KeyLength returns the length of the key part at the start of key. An inverted
// part has had every byte complemented, to order descending.
func KeyLength(key []byte, t *Type, inverted bool) (int, error) { panic("declared") }

// KeyIsReversible reports whether DecodeKey can recover values of t; it cannot undo collation weights.
func (t *Type) KeyIsReversible() bool { panic("declared") }

// DecodeKey reverses AppendKey for exactly one key part.
func DecodeKey(part []byte, t *Type, inverted bool, zone *time.Location) (Value, error) {
	panic("declared")
}

// AppendStored appends the form in which a row holds a non-NULL v. The row records its length.
func AppendStored(buf []byte, v Value, t *Type) []byte { panic("declared") }

// DecodeStored reverses AppendStored. The value may share memory with stored.
func DecodeStored(stored string, t *Type, zone *time.Location) (Value, error) { panic("declared") }

// LookupCollation finds a supported collation by name.
func LookupCollation(name string) (Collation, bool) { panic("declared") }

// LookupCharset finds the default collation of a supported character set.
func LookupCharset(name string) (Collation, bool) { panic("declared") }

// Collations lists the supported collations.
func Collations() []Collation { panic("declared") }

// Supported reports whether c is one of Collations.
func (c Collation) Supported() bool { panic("declared") }

// Name returns the collation's name.
func (c Collation) Name() string { panic("declared") }

// Charset returns the name of the collation's character set.
func (c Collation) Charset() string { panic("declared") }

// MaxCharBytes is the most bytes that a character takes in the character set.
func (c Collation) MaxCharBytes() int { panic("declared") }

// Encode turns UTF-8 into the character set's bytes, with '?' for what it lacks.
func (c Collation) Encode(text string) string { panic("declared") }

// Decode turns the character set's bytes into UTF-8, and reports whether they were valid.
func (c Collation) Decode(raw string) (text string, valid bool) { panic("declared") }

// Compare orders two strings.
func (c Collation) Compare(a, b string) int { panic("declared") }

// Like matches text against a LIKE pattern.
func (c Collation) Like(text, pattern string, escape rune) bool { panic("declared") }

// PrefixKeyRange returns key parts low and high such that every string of type t
// that is LIKE 'prefix%' has a key part k with low <= k < high.
func PrefixKeyRange(prefix string, t *Type) (low, high []byte) { panic("declared") }

// A Decimal is an exact number of up to 65 digits.
type Decimal struct{}

// ParseDecimal reads a decimal literal.
func ParseDecimal(text string) (d Decimal, ok bool) { panic("declared") }

// DecimalFromInt makes a Decimal of scale 0.
func DecimalFromInt(n int64) Decimal { panic("declared") }

// Value wraps d.
func (d Decimal) Value() Value { panic("declared") }

// Decimal returns the number in a KindDecimal.
func (v Value) Decimal() Decimal { panic("declared") }

// Add returns d + e, and false on overflow.
func (d Decimal) Add(e Decimal) (Decimal, bool) { panic("declared") }

// Sub returns d - e, and false on overflow.
func (d Decimal) Sub(e Decimal) (Decimal, bool) { panic("declared") }

// Mul returns d * e, and false on overflow.
func (d Decimal) Mul(e Decimal) (Decimal, bool) { panic("declared") }

// Div returns d / e for a non-zero e with MySQL's hidden digits, and false on overflow.
func (d Decimal) Div(e Decimal, scaleIncrement int) (Decimal, bool) { panic("declared") }

// QuoRem returns the integer quotient and the remainder for a non-zero e.
func (d Decimal) QuoRem(e Decimal) (quotient, remainder Decimal) { panic("declared") }

// Neg returns -d.
func (d Decimal) Neg() Decimal { panic("declared") }

// Sign returns -1, 0 or 1.
func (d Decimal) Sign() int { panic("declared") }

// Cmp orders two decimals.
func (d Decimal) Cmp(e Decimal) int { panic("declared") }

// Round rounds half away from zero, or pads, to a scale that may be negative.
func (d Decimal) Round(scale int) Decimal { panic("declared") }

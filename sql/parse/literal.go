package parse

import (
	"encoding/hex"
	"io"
	"strconv"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/format"

	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/collate"
	"github.com/percolite/percolite/sql/value/decimal"
)

// connectionCollation is what the grammar is told of the connection. A literal
// that arrives with any other collation had an introducer.
const connectionCollation = "connection"

// A Form tells apart literals whose values look alike.
type Form uint8

// The forms of a literal.
const (
	FormPlain   Form = iota
	FormBoolean      // TRUE or FALSE, whose value is the integer 1 or 0
	FormHex          // x'41' or 0x41
	FormBit          // b'1' or 0b1
)

// A Literal is a constant in the tree. It is never negative: a sign is an operator.
type Literal struct {
	leaf
	// Value is NULL or an Int, Uint, Decimal, Double, Text or Bytes. A hex or bit
	// literal is a [value.HexLiteral], unless it has an introducer.
	// Text is UTF-8, decoded from the introducer's character
	// set if there is one; what is not valid there keeps its bytes.
	Value value.Value
	Form  Form
	// OnlyFraction is set for a decimal that has no digit before its point.
	OnlyFraction bool
	// Collation is the default one of the introducer (_latin1, _binary, N). It is
	// zero without one, and text then has the collation of the connection.
	Collation value.Collation
	// firstPart is the length of the first of several adjacent strings, or -1.
	firstPart int32
}

// NewLiteral makes a plain literal.
func NewLiteral(v value.Value) *Literal { return &Literal{Value: v, firstPart: -1} }

// bits is a hex or bit literal on its way from the grammar's lexer to newLiteral.
type bits struct {
	form  Form
	bytes string
}

func (b bits) ToString() string { return b.bytes }

func newLiteral(v any, charset, collation string) ast.ValueExpr {
	if node, ok := v.(ast.ValueExpr); ok {
		return node
	}
	l := NewLiteral(value.Null)
	l.SetValue(v)
	if collation != "" && collation != connectionCollation {
		l.introduce(charset)
	}
	return l
}

func (l *Literal) introduce(charset string) {
	l.Collation, _ = collate.LookupCharset(CharsetName(charset))
	raw := l.Value.Str()
	if l.Collation == value.CollationBinary {
		l.Value = value.Bytes(raw)
		return
	}
	text, _ := l.Collation.Decode(raw)
	l.Value = value.Text(text)
}

// A fraction is a decimal written like .5.
type fraction value.Value

// newDecimal reads a number with more digits than DECIMAL holds as a DOUBLE.
func newDecimal(text string) (any, error) {
	if d, ok := decimal.Parse(text); ok && strings.HasPrefix(text, ".") {
		return fraction(value.Decimal(d)), nil
	} else if ok {
		return value.Decimal(d), nil
	}
	return strconv.ParseFloat(text, 64)
}

func newHexLiteral(text string) (any, error) {
	digits := strings.TrimSuffix(text[2:], "'")
	bytes, err := hex.DecodeString(strings.Repeat("0", len(digits)%2) + digits)
	return bits{FormHex, string(bytes)}, err
}

func newBitLiteral(text string) (any, error) {
	digits := strings.TrimSuffix(text[2:], "'")
	bytes := make([]byte, (len(digits)+7)/8)
	for place := range len(digits) {
		bytes[len(bytes)-1-place/8] |= (digits[len(digits)-1-place] - '0') << (place % 8)
	}
	return bits{FormBit, string(bytes)}, nil
}

// SetValue takes a value as the grammar represents it.
func (l *Literal) SetValue(v any) {
	switch v := v.(type) {
	case bool:
		l.Value, l.Form = value.Bool(v), FormBoolean
	case int:
		l.Value = value.Int(int64(v))
	case int64:
		l.Value = value.Int(v)
	case uint64:
		l.Value = value.Uint(v)
	case float64:
		l.Value = value.Double(v)
	case string:
		l.Value = value.Text(v)
	case fraction:
		l.Value, l.OnlyFraction = value.Value(v), true
	case bits:
		l.Value, l.Form = value.HexLiteral(v.bytes), v.form
	case value.Value:
		l.Value = v
	}
}

// GetValue returns the value as the grammar represents it.
func (l *Literal) GetValue() any {
	switch kind := l.Value.Kind(); {
	case l.Form == FormBoolean:
		return l.Value.Int() != 0
	case kind == value.KindNull:
		return nil
	case kind == value.KindInt:
		return l.Value.Int()
	case kind == value.KindUint:
		return l.Value.Uint()
	case kind == value.KindText:
		return l.Value.Str()
	}
	return l.Value
}

// GetString returns the value of a string.
func (l *Literal) GetString() string { return l.Value.Str() }

// GetDatumString is GetString.
func (l *Literal) GetDatumString() string { return l.Value.Str() }

// GetProjectionOffset returns the length of the first of several adjacent strings, or -1.
func (l *Literal) GetProjectionOffset() int { return int(l.firstPart) }

// SetProjectionOffset records the length of the first of several adjacent strings.
func (l *Literal) SetProjectionOffset(n int) { l.firstPart = int32(n) }

// Accept implements [ast.Node].
func (l *Literal) Accept(v ast.Visitor) (ast.Node, bool) { return visit(v, l) }

// Restore implements [ast.Node].
func (l *Literal) Restore(ctx *format.RestoreCtx) error {
	ctx.WritePlain(l.sql())
	return nil
}

// Format implements [ast.ExprNode].
func (l *Literal) Format(w io.Writer) { _, _ = io.WriteString(w, l.sql()) }

// sql spells the literal so that it parses back to the same value and kind.
func (l *Literal) sql() string {
	switch kind := l.Value.Kind(); {
	case l.Form == FormBoolean:
		return strings.ToUpper(strconv.FormatBool(l.Value.Int() != 0))
	case kind == value.KindText || kind == value.KindBytes:
		return l.stringSQL()
	case kind == value.KindDouble:
		return strconv.FormatFloat(l.Value.Double(), 'e', -1, 64)
	case kind == value.KindDecimal && l.Value.Scale() == 0:
		return l.Value.String() + "."
	}
	return l.Value.String()
}

// stringSQL uses hex for all that may not be UTF-8, so that the result always is.
func (l *Literal) stringSQL() string {
	raw, introducer := l.Value.Str(), ""
	if l.Collation != 0 {
		introducer = "_" + l.Collation.Charset() + " "
		raw = l.Collation.Bytes(raw)
	}
	if l.Form != FormPlain || raw != l.Value.Str() || strings.ToValidUTF8(raw, "") != raw {
		return introducer + "x'" + hex.EncodeToString([]byte(raw)) + "'"
	}
	return introducer + QuoteString(raw)
}

var stringEscaper = strings.NewReplacer(`\`, `\\`, `'`, `''`, "\x00", `\0`, "\n", `\n`, "\r", `\r`, "\x1a", `\Z`)

// QuoteString spells text as a string literal for the default sql_mode.
func QuoteString(text string) string { return "'" + stringEscaper.Replace(text) + "'" }

// UnquoteString reverses QuoteString.
func UnquoteString(quoted string) string { return unquote(quoted, true) }

// A Param is a '?' in the tree, numbered from 0 in the order of the text.
type Param struct {
	leaf
	Index int
	// offset is where the grammar met it.
	offset int32
}

// Accept implements [ast.Node].
func (p *Param) Accept(v ast.Visitor) (ast.Node, bool) { return visit(v, p) }

// Restore implements [ast.Node].
func (p *Param) Restore(ctx *format.RestoreCtx) error {
	ctx.WritePlain("?")
	return nil
}

// The grammar asks a parameter to be a literal too, though it has no value.

// SetOrder implements [ast.ParamMarkerExpr].
func (p *Param) SetOrder(index int) { p.Index = index }

// SetValue implements [ast.ValueExpr].
func (*Param) SetValue(any) {}

// GetValue implements [ast.ValueExpr].
func (p *Param) GetValue() any { return p }

// GetString implements [ast.ValueExpr].
func (*Param) GetString() string { return "" }

// GetDatumString implements [ast.ValueExpr].
func (*Param) GetDatumString() string { return "" }

// GetProjectionOffset implements [ast.ValueExpr].
func (*Param) GetProjectionOffset() int { return -1 }

// SetProjectionOffset implements [ast.ValueExpr].
func (*Param) SetProjectionOffset(int) {}

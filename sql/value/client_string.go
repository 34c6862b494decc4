package value

import (
	"fmt"
	"strings"

	"github.com/percolite/percolite/sql/sqlerr"
)

// Clients write any bytes between quotes, as a dump does for a BLOB. So text may
// be ill-formed: it then holds its bytes as they came, in the character set of
// its type. They reach a binary column unchanged. No text column takes them, and
// no other character set does. latin1 has no ill-formed text.

// ClientString returns the value of a string that a client wrote without an
// introducer. text is as the client sent it, but for latin1 having been decoded.
// The warning, unless nil, says that it is ill-formed or has lost characters.
func ClientString(text string, client, connection Collation) (Value, *sqlerr.Error) {
	if asciiPrefix(text) == len(text) {
		return Value{kind: connection.stringKind(), s: text}, nil
	}
	switch {
	case connection == CollationBinary:
		return Bytes(client.Bytes(text)), nil
	case client == CollationBinary && connection.charset().repertoire == repertoireLatin1:
		text, _ = connection.Decode(text)
		return Text(text), nil
	case client == CollationBinary || client.SameCharset(connection):
		if at := connection.firstLacking(text); at >= 0 {
			return Text(text), InvalidBytes(text[at:], connection)
		}
		return Text(text), nil
	}
	converted, lost := connection.Recode(text, client)
	if lost < 0 {
		return Text(text), nil
	}
	warning := errCannotRecode.New(abbreviate(client.Bytes(text)), client.Charset(), connection.Charset())
	return Text(converted), warning
}

var errCannotRecode = sqlerr.Define(1300, "HY000", "Cannot convert string '%s' from %s to %s")

// InvalidBytes is error 1300, for raw whose first bytes are no character of the character set.
func InvalidBytes(raw string, in Collation) *sqlerr.Error {
	const bytesShown = 3
	return errInvalidString.New(in.Charset(), fmt.Sprintf("%X", raw[:min(len(raw), bytesShown)]))
}

func (c Collation) stringKind() Kind {
	if c == CollationBinary {
		return KindBytes
	}
	return KindText
}

// SameCharset reports whether two collations are of one character set.
func (c Collation) SameCharset(other Collation) bool { return c.charset() == other.charset() }

// Holds reports whether text is made of characters that the character set has.
func (c Collation) Holds(text string) bool { return c.firstLacking(text) < 0 }

// Bytes returns the bytes of text that is in the character set, whether or not it is well-formed.
func (c Collation) Bytes(text string) string {
	if c.charset().repertoire != repertoireLatin1 || asciiPrefix(text) == len(text) {
		return text
	}
	return encodeLatin1(text)
}

// Recode brings text into the character set from another. It puts '?' for each
// character that is lacking and for each ill-formed byte, and returns the offset of the first, or -1.
func (c Collation) Recode(text string, from Collation) (recoded string, first int) {
	at := from.firstLacking(text)
	if at < 0 {
		return c.Restrict(text)
	}
	var wellFormed strings.Builder
	rest := text
	for bad := at; bad >= 0; bad = from.firstLacking(rest) {
		wellFormed.WriteString(rest[:bad])
		wellFormed.WriteByte('?')
		rest = rest[bad+1:]
	}
	recoded, first = c.Restrict(wellFormed.String() + rest)
	if first < 0 || at < first {
		first = at
	}
	return recoded, first
}

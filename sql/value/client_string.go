package value

import (
	"fmt"
	"unicode/utf8"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value/collate"
)

// Clients write any bytes between quotes, as a dump does for a BLOB. So text may
// be ill-formed: it then holds its bytes as they came, in the character set of
// its type. They reach a binary column unchanged. No text column takes them, and
// no other character set does.

// ClientString returns the value of a string that a client wrote without an
// introducer. text is what the client sent, decoded from its character set.
// The warning, unless nil, says that it is ill-formed or has lost characters.
func ClientString(text string, client, connection Collation) (Value, *sqlerr.Error) {
	asciiStays := client == connection || client != CollationBinary && client.KeepsASCII() && connection.KeepsASCII()
	if asciiStays && collate.ASCIIPrefix(text) == len(text) {
		return Value{kind: stringKind(connection), s: text}, nil
	}
	switch {
	case connection == CollationBinary:
		return Bytes(client.Bytes(text)), nil
	case client == CollationBinary || client.SameCharset(connection):
		if client == CollationBinary {
			text, _ = connection.Decode(text)
		}
		return Text(text), IllFormed(text, connection)
	}
	converted, lost := connection.Recode(text, client)
	if lost < 0 {
		return Text(converted), nil
	}
	if !utf8.FullRuneInString(text[lost:]) { // a character that was cut short is dropped
		converted, _ = connection.Recode(text[:lost], client)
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

// IllFormed is error 1300 if text is not well-formed in its character set, and otherwise nil.
func IllFormed(text string, in Collation) *sqlerr.Error {
	if at := in.FirstLacking(text); at >= 0 {
		return InvalidBytes(in.Bytes(text[at:]), in)
	}
	return nil
}

func stringKind(c Collation) Kind {
	if c == CollationBinary {
		return KindBytes
	}
	return KindText
}

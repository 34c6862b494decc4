package account

import (
	"cmp"
	"crypto/x509/pkix"
	"fmt"
	"regexp"
	"strings"

	"github.com/percolite/percolite/sql/wire"
)

// AcceptsTransport reports whether a client's connection meets the account's REQUIRE clause.
func (a *Account) AcceptsTransport(client *wire.Client) bool {
	t, certificate := a.Transport, client.Certificate
	switch {
	case !a.RequireTLS:
		return true
	case client.TLSCipher == "", t.Certificate && certificate == nil:
		return false
	}
	return (t.Cipher == "" || t.Cipher == client.TLSCipher || t.Cipher == openSSLCipher(client.TLSCipher)) &&
		(t.Subject == "" || t.Subject == oneLine(certificate.Subject)) &&
		(t.Issuer == "" || t.Issuer == oneLine(certificate.Issuer))
}

var exchangeAndCipher = regexp.MustCompile(`^TLS_(.*)_WITH_(.*?)(?:(POLY1305)_SHA256)?$`)

// openSSLCipher spells the standard name of a suite of TLS 1.2 as MySQL does. Those of TLS 1.3 are alike.
func openSSLCipher(standard string) string {
	name := exchangeAndCipher.ReplaceAllString(standard, "${1}_${2}${3}")
	return strings.NewReplacer("AES_", "AES", "_CBC", "", "_", "-").Replace(name)
}

// attributeNames are OpenSSL's for the parts of a certificate's names.
var attributeNames = map[string]string{
	"2.5.4.3": "CN", "2.5.4.4": "SN", "2.5.4.5": "serialNumber", "2.5.4.6": "C", "2.5.4.7": "L", "2.5.4.8": "ST",
	"2.5.4.9": "street", "2.5.4.10": "O", "2.5.4.11": "OU", "2.5.4.12": "title", "2.5.4.17": "postalCode",
	"2.5.4.42": "GN", "1.2.840.113549.1.9.1": "emailAddress", "0.9.2342.19200300.100.1.1": "UID",
	"0.9.2342.19200300.100.1.25": "DC",
}

// oneLine spells a name as REQUIRE does: /C=SE/O=Shop/CN=app. The escapes keep one part from passing for two.
func oneLine(name pkix.Name) string {
	var line []byte
	for _, part := range name.Names {
		line = fmt.Appendf(line, "/%s=", cmp.Or(attributeNames[part.Type.String()], part.Type.String()))
		for _, b := range fmt.Append(nil, part.Value) {
			switch {
			case b < ' ' || b > '~':
				line = fmt.Appendf(line, `\x%02X`, b)
			case b == '/' || b == '+':
				line = append(line, '\\', b)
			default:
				line = append(line, b)
			}
		}
	}
	return string(line)
}

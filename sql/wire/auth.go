package wire

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"strings"
	"sync"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/percolite/percolite/sql/value"
)

const (
	saltSize = 20
	// maxCachedProofs bounds the cache of fast authentication, which keeps the entries of old passwords.
	maxCachedProofs = 10_000
	// requestPublicKey is what a client without TLS sends when it lacks the server's key.
	requestPublicKey = 2
)

// credential returns that of the client's account. An unknown user gets a decoy
// that no password matches, and so fails at the same step and pace as a known one.
func (c *conn) credential() Credential {
	credential, known := c.server.config.Handler.Credential(c.client.User, c.client.Host)
	if !known {
		return Credential{Plugin: cmp.Or(credential.Plugin, PluginSHA2), Hash: decoyHash}
	}
	return credential
}

var decoyHash = sha2Prefix + strings.Repeat("!", sha2HashLength-len(sha2Prefix))

// A challenge is a client's first response to a salt, and the means to ask it for more.
type challenge struct {
	client         *Client
	credential     Credential
	salt, response []byte
	send           func([]byte) error
	receive        func() ([]byte, error)
}

// A verifier checks the passwords of one server's clients.
type verifier struct {
	// key is asked for when a client without TLS must send its password.
	key func() (*rsa.PrivateKey, error)

	mu sync.Mutex
	// proofs maps a stored hash to SHA256(SHA256(password)), once a client has sent
	// that password in full. A new password has a new hash, and so no entry.
	proofs map[string][sha256.Size]byte
}

func newVerifier(key func() (*rsa.PrivateKey, error)) *verifier {
	return &verifier{key: key, proofs: map[string][sha256.Size]byte{}}
}

func (v *verifier) verify(c *challenge) (err error) {
	passed, usedPassword := false, "YES"
	switch {
	case len(c.response) == 0 || string(c.response) == "\x00":
		passed, usedPassword = c.credential.Hash == "", "NO"
	case c.credential.Plugin == PluginNative:
		passed = provesNative(c, c.credential.Hash) || provesNative(c, c.credential.OldHash)
	case v.provesCached(c, c.credential.Hash), v.provesCached(c, c.credential.OldHash):
		passed, err = true, c.send([]byte{mysql.MORE_DATE_HEADER, mysql.CACHE_SHA2_FAST_AUTH})
	default:
		passed, err = v.provesInFull(c)
	}
	if err == nil && c.credential.Verdict != nil {
		err = c.credential.Verdict(passed)
	}
	if err == nil && !passed {
		return errAccessDenied.New(c.client.User, c.client.Host, usedPassword)
	}
	return err
}

func provesNative(c *challenge, hash string) bool {
	stored, err := hex.DecodeString(strings.TrimPrefix(hash, "*"))
	return err == nil && len(stored) == sha1.Size && len(c.response) == sha1.Size &&
		mysql.CompareNativePassword(c.response, stored, c.salt)
}

// provesCached checks a response of SHA256(password) XOR SHA256(proof + salt).
func (v *verifier) provesCached(c *challenge, hash string) bool {
	v.mu.Lock()
	proof, cached := v.proofs[hash]
	v.mu.Unlock()
	if !cached || len(c.response) != sha256.Size {
		return false
	}
	unmasked := sha256.Sum256(append(proof[:], c.salt...))
	subtle.XORBytes(unmasked[:], unmasked[:], c.response)
	claimed := sha256.Sum256(unmasked[:])
	return subtle.ConstantTimeCompare(claimed[:], proof[:]) == 1
}

// provesInFull asks for the password itself.
func (v *verifier) provesInFull(c *challenge) (bool, error) {
	password, err := c.ask([]byte{mysql.CACHE_SHA2_FULL_AUTH})
	// A client on a pipe cannot know that it is secure, and asks for the key.
	if err == nil && (!c.client.Secure || bytes.Equal(password, []byte{requestPublicKey})) {
		password, err = v.decrypt(c, password)
	}
	if err != nil {
		return false, err
	}
	password, hash := bytes.TrimSuffix(password, []byte{0}), c.credential.Hash
	if hash == "" {
		hash = decoyHash
	}
	if !matchesSHA2(hash, string(password)) {
		hash = c.credential.OldHash
		if !matchesSHA2(hash, string(password)) {
			return false, nil
		}
	}
	once := sha256.Sum256(password)
	v.mu.Lock()
	defer v.mu.Unlock()
	if len(v.proofs) >= maxCachedProofs {
		clear(v.proofs)
	}
	v.proofs[hash] = sha256.Sum256(once[:])
	return true, nil
}

func (c *challenge) ask(question []byte) ([]byte, error) {
	if err := c.send(append([]byte{mysql.MORE_DATE_HEADER}, question...)); err != nil {
		return nil, err
	}
	return c.receive()
}

// decrypt returns the password in a message under the server's key, or nothing if it holds none.
func (v *verifier) decrypt(c *challenge, message []byte) ([]byte, error) {
	key, err := v.key()
	if err != nil {
		return nil, err
	}
	if bytes.Equal(message, []byte{requestPublicKey}) {
		if message, err = c.ask(PublicKey(key)); err != nil {
			return nil, err
		}
	}
	password, _ := rsa.DecryptOAEP(sha1.New(), nil, key, message, nil) // a failure must look like a wrong password
	for i := range password {
		password[i] ^= c.salt[i%len(c.salt)]
	}
	return password, nil
}

// changeUser starts a new session on the connection. A failure ends the connection, as in MySQL.
func (c *conn) changeUser(d *decoder) error {
	c.client.User = d.terminated()
	d.bytes(d.fixed(1)) // a response to the old salt; the client is asked anew
	c.client.Database = d.terminated()
	if len(d.rest) >= 2 {
		c.client.Collation = value.Collation(d.fixed(2))
	}
	if d.short {
		return errMalformedPacket.New()
	}
	d.terminated() // the plugin
	c.client.ConnectAttributes = connectAttributes(d.counted())
	ch := &challenge{
		client: &c.client, credential: c.credential(), salt: []byte(rand.Text()[:saltSize]),
		send: c.sendNow, receive: func() ([]byte, error) { return c.read(phaseReading, loginBytes) },
	}
	err := ch.send([]byte("\xfe" + ch.credential.Plugin + "\x00" + string(ch.salt) + "\x00"))
	if err == nil {
		ch.response, err = ch.receive()
	}
	if err == nil {
		err = c.server.verifier.verify(ch)
	}
	if err != nil {
		c.server.config.Handler.LoginFailed(c.client, err)
		return err
	}
	c.closeSession()
	return c.openSession()
}

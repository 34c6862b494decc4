package wire

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
)

const rsaBits = 2048

// NewKey makes, in PEM, the RSA key under which clients without TLS send their passwords.
func NewKey() ([]byte, error) {
	key, err := rsa.GenerateKey(rand.Reader, rsaBits)
	if err != nil {
		return nil, err
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	return pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}), err
}

// ParseKey reads an RSA key in either form that mysqld has written.
func ParseKey(text []byte) (*rsa.PrivateKey, error) {
	if block, _ := pem.Decode(text); block != nil {
		if key, err := x509.ParsePKCS1PrivateKey(block.Bytes); err == nil {
			return key, nil
		}
		parsed, _ := x509.ParsePKCS8PrivateKey(block.Bytes)
		if key, isRSA := parsed.(*rsa.PrivateKey); isRSA {
			return key, nil
		}
	}
	return nil, errors.New("it is not an RSA private key in PEM")
}

// PublicKey returns, in PEM, the part of a key that clients are given.
func PublicKey(key *rsa.PrivateKey) []byte {
	public, _ := x509.MarshalPKIXPublicKey(&key.PublicKey) // it refuses only other kinds of key
	return pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: public})
}

func temporaryKey() (*rsa.PrivateKey, error) { return rsa.GenerateKey(rand.Reader, rsaBits) }

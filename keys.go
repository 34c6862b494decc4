package percolite

import (
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/percolite/percolite/sql/wire"
)

// The RSA key's files in a data directory have the names that mysqld gives them.
const privateKeyFile, publicKeyFile = "private_key.pem", "public_key.pem"

// ownKey returns the way to the RSA key for passwords that are sent without TLS. One that is
// named is read now. Making one takes longer than a whole start, so that waits for its first use.
func ownKey(dataDirectory, named string) (func() (*rsa.PrivateKey, error), error) {
	if named == "" || named == privateKeyFile && dataDirectory != "" {
		return sync.OnceValues(func() (*rsa.PrivateKey, error) { return readOrMakeKey(dataDirectory) }), nil
	}
	if !filepath.IsAbs(named) {
		named = filepath.Join(dataDirectory, named)
	}
	key, err := readKey(named)
	return func() (*rsa.PrivateKey, error) { return key, nil }, err
}

func (s *Server) publicKey() (string, error) {
	key, err := s.key()
	if err != nil {
		return "", err
	}
	return string(wire.PublicKey(key)), nil
}

func readKey(path string) (*rsa.PrivateKey, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	key, err := wire.ParseKey(text)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", path, err)
	}
	return key, nil
}

func readOrMakeKey(dataDirectory string) (*rsa.PrivateKey, error) {
	path := filepath.Join(dataDirectory, privateKeyFile)
	if dataDirectory != "" {
		if key, err := readKey(path); !errors.Is(err, fs.ErrNotExist) {
			return key, err
		}
	}
	text, err := wire.NewKey()
	if err != nil {
		return nil, err
	}
	key, err := wire.ParseKey(text)
	if err == nil && dataDirectory != "" {
		// On a full disk the key lasts for this run, and the operator can still log in.
		if writeWhole(filepath.Join(dataDirectory, publicKeyFile), wire.PublicKey(key)) == nil {
			_ = writeWhole(path, text)
		}
	}
	return key, err
}

// writeWhole makes a private file that a crash leaves whole or absent.
func writeWhole(path string, contents []byte) error {
	draft, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = draft.Write(contents)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}

// withVersions applies tls_version. With no version, the server offers no TLS.
func withVersions(config *tls.Config, versions string) *tls.Config {
	if versions == "" {
		return nil
	}
	if only, isOne := map[string]uint16{"TLSv1.2": tls.VersionTLS12, "TLSv1.3": tls.VersionTLS13}[versions]; isOne {
		config = config.Clone()
		config.MinVersion, config.MaxVersion = only, only
	}
	return config
}

// withAuthorities applies ssl_ca. A client need show no certificate, but one that it shows must be signed by them.
func withAuthorities(config *tls.Config, path string) (*tls.Config, error) {
	if config == nil || path == "" {
		return config, nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("reading ssl_ca: %w", err)
	}
	config = config.Clone()
	config.ClientAuth, config.ClientCAs = tls.VerifyClientCertIfGiven, x509.NewCertPool()
	if !config.ClientCAs.AppendCertsFromPEM(text) {
		return nil, fmt.Errorf("reading ssl_ca: %s holds no certificate", path)
	}
	return config, nil
}

package percolite

import (
	"crypto/tls"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/percolite/percolite/sql/wire"
)

// isNew reports whether a data directory is yet to be made.
func isNew(dataDirectory string) bool {
	entries, _ := os.ReadDir(dataDirectory) // opening the store reports any other failure
	return len(entries) == 0
}

// tempDirectory returns the place for spilled rows, emptied of what a crash left there.
func tempDirectory(dataDirectory string) (string, error) {
	if dataDirectory == "" {
		return os.TempDir(), nil
	}
	temp := filepath.Join(dataDirectory, "tmp")
	if err := os.RemoveAll(temp); err != nil {
		return "", err
	}
	return temp, os.Mkdir(temp, 0o700)
}

// ownTLS serves the data directory's self-signed certificate, making it on the first start.
func ownTLS(dataDirectory string) (*tls.Config, error) {
	pem, err := ownCertificate(dataDirectory)
	if err != nil {
		return nil, err
	}
	certificate, err := tls.X509KeyPair(pem, pem)
	return &tls.Config{Certificates: []tls.Certificate{certificate}}, err
}

func ownCertificate(dataDirectory string) ([]byte, error) {
	if dataDirectory == "" {
		return wire.NewCertificate()
	}
	path := filepath.Join(dataDirectory, "server.pem")
	pem, err := os.ReadFile(path)
	if err == nil && len(pem) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return pem, err
	}
	// The file is empty if a crash cut its making short.
	if pem, err = wire.NewCertificate(); err != nil {
		return nil, err
	}
	return pem, os.WriteFile(path, pem, 0o600)
}

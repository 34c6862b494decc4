package percolite

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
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
// One that was chosen is left as it is, since others may use it.
func tempDirectory(dataDirectory, chosen string) (string, error) {
	if chosen != "" {
		first := filepath.SplitList(chosen)[0]
		if _, err := os.ReadDir(first); err != nil {
			return "", fmt.Errorf("tmpdir: %w", err)
		}
		return first, nil
	}
	if dataDirectory == "" {
		return os.TempDir(), nil
	}
	temp := filepath.Join(dataDirectory, "tmp")
	if err := os.RemoveAll(temp); err != nil {
		return "", err
	}
	return temp, os.Mkdir(temp, 0o700)
}

// ownTLS serves the data directory's self-signed certificate, making one if it has none that is whole.
func ownTLS(dataDirectory string, log *slog.Logger) (*tls.Config, error) {
	path := filepath.Join(dataDirectory, "server.pem")
	if dataDirectory != "" {
		switch pem, err := os.ReadFile(path); {
		case err == nil:
			config, err := tlsConfig(pem)
			if err == nil {
				return config, nil
			}
			// A crash can cut its making short.
			log.Warn("replacing a certificate that cannot be used", "file", path, "error", err)
			if err := os.Rename(path, path+".old"); err != nil {
				return nil, err
			}
		case !errors.Is(err, fs.ErrNotExist):
			return nil, err
		}
	}
	pem, err := wire.NewCertificate()
	if err == nil && dataDirectory != "" {
		err = os.WriteFile(path, pem, 0o600)
	}
	if err != nil {
		return nil, err
	}
	return tlsConfig(pem)
}

func tlsConfig(pem []byte) (*tls.Config, error) {
	certificate, err := tls.X509KeyPair(pem, pem)
	return &tls.Config{Certificates: []tls.Certificate{certificate}}, err
}

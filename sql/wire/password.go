package wire

import (
	"crypto/sha1"
	"crypto/subtle"
	"encoding/hex"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/auth"

	"github.com/percolite/percolite/sql/sqlerr"
)

// The authentication plugins.
const (
	PluginSHA2   = "caching_sha2_password"
	PluginNative = "mysql_native_password"
)

const (
	// maxPasswordBytes is MySQL's limit. The cost of a SHA-2 hash grows with the square of the length.
	maxPasswordBytes = 256
	// A SHA-2 hash is sha2Prefix, which holds the rounds in thousands, a salt and a digest.
	sha2Prefix     = "$A$005$"
	sha2HashLength = len(sha2Prefix) + 20 + 43
)

// HashPassword returns the [Credential.Hash] of a password, in MySQL's format for the plugin.
func HashPassword(plugin, password string) (string, error) {
	switch {
	case plugin != PluginSHA2 && plugin != PluginNative:
		return "", sqlerr.UnknownPlugin.New(plugin)
	case len(password) > maxPasswordBytes:
		return "", errPasswordPolicy.New()
	case password == "":
		return "", nil
	case plugin == PluginNative:
		return nativeHash(password), nil
	}
	return auth.NewHashPassword(password, PluginSHA2), nil
}

// MatchesPassword reports whether a hash, for either plugin, is that of a password.
func MatchesPassword(hash, password string) bool {
	return hash == "" && password == "" || matchesSHA2(hash, password) ||
		subtle.ConstantTimeCompare([]byte(hash), []byte(nativeHash(password))) == 1
}

func nativeHash(password string) string {
	once := sha1.Sum([]byte(password))
	twice := sha1.Sum(once[:])
	return "*" + strings.ToUpper(hex.EncodeToString(twice[:]))
}

// ValidHash reports whether a hash that a user supplies, as with IDENTIFIED ... AS, has the plugin's format.
func ValidHash(plugin, hash string) bool {
	switch {
	case hash == "":
		return plugin == PluginSHA2 || plugin == PluginNative
	case plugin == PluginNative:
		digest, err := hex.DecodeString(hash[1:])
		return hash[0] == '*' && err == nil && len(digest) == sha1.Size
	}
	return plugin == PluginSHA2 && len(hash) == sha2HashLength && strings.HasPrefix(hash, "$A$") && hash[6] == '$'
}

// matchesSHA2 reports whether password is the one that a hash of PluginSHA2 was made from. The hash must not be empty.
func matchesSHA2(hash, password string) bool {
	if !ValidHash(PluginSHA2, hash) || password == "" || len(password) > maxPasswordBytes {
		return false
	}
	matches, err := auth.CheckHashingPassword([]byte(hash), password, PluginSHA2)
	return err == nil && matches
}

package builtin

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/pbkdf2"
	"crypto/sha512"
	"crypto/subtle"
	"slices"
	"strconv"
	"strings"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

var (
	errOptionIgnored = sqlerr.Define(1618, "HY000", "<%s> option ignored")
	errShortIV       = sqlerr.Define(1882, "HY000",
		"The initialization vector supplied to %s is too short. Must be at least %d bytes long")
	errKDFName = sqlerr.Define(3235, "HY000",
		"KDF method name is not valid. Please use hkdf or pbkdf2_hmac method name")
	errKDFIterations = sqlerr.Define(3236, "HY000", "For KDF method pbkdf2_hmac iterations value less than 1000 or "+
		"more than 65535 is not allowed due to security reasons. Please provide iterations >= 1000 and iterations < 65535")
	errLongKey = sqlerr.Define(3237, "HY000", "AES key size should be %d bytes length or secure KDF methods "+
		"hkdf or pbkdf2_hmac should be used, please provide exact AES key size or use KDF methods for better security.")
)

// An aesCall is a key and an initialization vector, in the mode that block_encryption_mode names.
type aesCall struct {
	block cipher.Block
	mode  string
	iv    []byte
}

// aesFunction takes the data, the key, and optionally a vector, a key derivation function, its salt and its option.
func aesFunction(length func(*expr.Binding) int, apply func(*aesCall, []byte) ([]byte, bool)) expr.Function {
	optional := asBytes.optional()
	sig := takes(asBytes, asBytes, optional, optional, optional, optional)
	return lenient(sig, givesBytes(length), func(x expr.Invocation, args []value.Value) (value.Value, error) {
		if args[0].IsNull() || args[1].IsNull() {
			return value.Null, nil
		}
		call, err := newAESCall(x, args)
		if err != nil {
			return value.Null, err
		}
		if out, ok := apply(call, []byte(args[0].Str())); ok {
			return value.Bytes(string(out)), nil
		}
		return value.Null, nil
	}).PerStatement()
}

func newAESCall(x expr.Invocation, args []value.Value) (*aesCall, error) {
	setting, err := x.Connection.SystemVariable("block_encryption_mode", false)
	if err != nil {
		return nil, err
	}
	keyBits, mode, _ := strings.Cut(strings.TrimPrefix(setting.Str(), "aes-"), "-")
	call := &aesCall{mode: mode}
	switch {
	case mode == "ecb" && len(args) == 3:
		x.Warn(errOptionIgnored.New("IV"))
	case mode == "ecb":
	case len(args) < 3:
		return nil, sqlerr.WrongArgumentCount.New(x.Call.Name)
	case len(args[2].Str()) < aes.BlockSize:
		return nil, errShortIV.New(x.Call.Name, aes.BlockSize)
	default:
		call.iv = []byte(args[2].Str()[:aes.BlockSize])
	}
	size, _ := strconv.Atoi(keyBits)
	if encrypting := x.Call.Name == "aes_encrypt"; encrypting && len(args) <= 3 && len(args[1].Str()) > size/8 {
		x.Warn(errLongKey.New(size / 8))
	}
	key, err := deriveKey(args[1].Str(), size/8, args[min(3, len(args)):])
	if err == nil {
		call.block, err = aes.NewCipher(key)
	}
	return call, err
}

// deriveKey applies the named function, or without one folds the secret onto itself.
func deriveKey(secret string, size int, options []value.Value) ([]byte, error) {
	if len(options) == 0 {
		key := make([]byte, size)
		for i := range len(secret) {
			key[i%size] ^= secret[i]
		}
		return key, nil
	}
	options = append(slices.Clone(options), value.Null, value.Null)
	salt, extra := []byte(options[1].Str()), options[2]
	switch options[0].Str() {
	case "hkdf":
		return hkdf.Key(sha512.New, []byte(secret), salt, extra.Str(), size)
	case "pbkdf2_hmac":
		iterations := 1000
		if !extra.IsNull() {
			iterations, _ = strconv.Atoi(extra.Str())
		}
		if iterations < 1000 || iterations > 65535 {
			return nil, errKDFIterations.New()
		}
		return pbkdf2.Key(sha512.New, secret, salt, iterations, size)
	}
	return nil, errKDFName.New()
}

func (c *aesCall) padded() bool { return c.mode == "ecb" || c.mode == "cbc" }

func (c *aesCall) encrypt(data []byte) ([]byte, bool) {
	if !c.padded() {
		return c.stream(data, true), true
	}
	padding := aes.BlockSize - len(data)%aes.BlockSize
	data = append(data, bytes.Repeat([]byte{byte(padding)}, padding)...)
	c.cryptBlocks(data, c.block.Encrypt, cipher.NewCBCEncrypter)
	return data, true
}

func (c *aesCall) decrypt(data []byte) ([]byte, bool) {
	if !c.padded() {
		return c.stream(data, false), true
	}
	if len(data) == 0 || len(data)%aes.BlockSize != 0 {
		return nil, false
	}
	c.cryptBlocks(data, c.block.Decrypt, cipher.NewCBCDecrypter)
	padding := data[len(data)-1]
	plain, ok := bytes.CutSuffix(data, bytes.Repeat([]byte{padding}, int(padding)))
	return plain, ok && padding >= 1 && padding <= aes.BlockSize
}

func (c *aesCall) cryptBlocks(data []byte, ecb func(dst, src []byte), cbc func(cipher.Block, []byte) cipher.BlockMode) {
	if c.mode == "cbc" {
		cbc(c.block, c.iv).CryptBlocks(data, data)
		return
	}
	for block := range slices.Chunk(data, aes.BlockSize) {
		ecb(block, block)
	}
}

// stream runs a feedback mode, in which the vector is a register that each segment shifts.
func (c *aesCall) stream(in []byte, encrypting bool) []byte {
	out, mask := make([]byte, len(in)), make([]byte, aes.BlockSize)
	ciphertext := in
	if encrypting {
		ciphertext = out
	}
	if c.mode == "cfb1" {
		for bit := range 8 * len(in) {
			at, shift := bit/8, 7-bit%8
			c.block.Encrypt(mask, c.iv)
			out[at] |= (in[at]>>shift&1 ^ mask[0]>>7) << shift
			shiftBitIn(c.iv, ciphertext[at]>>shift&1)
		}
		return out
	}
	segment := aes.BlockSize
	if c.mode == "cfb8" {
		segment = 1
	}
	for at := 0; at < len(in); at += segment {
		c.block.Encrypt(mask, c.iv)
		n := subtle.XORBytes(out[at:], in[at:], mask[:segment])
		feedback := ciphertext[at : at+n]
		if c.mode == "ofb" {
			feedback = mask[:n]
		}
		copy(c.iv[copy(c.iv, c.iv[n:]):], feedback)
	}
	return out
}

func shiftBitIn(register []byte, bit byte) {
	for i := len(register) - 1; i >= 0; i-- {
		register[i], bit = register[i]<<1|bit, register[i]>>7
	}
}

package builtin

import (
	"bytes"
	"compress/zlib"
	"crypto/md5"
	"crypto/rand"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/binary"
	"encoding/hex"
	"hash"
	"io"
	"strings"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

var (
	errUncompressedTooLarge = sqlerr.Define(1256, "HY000",
		"Uncompressed data size too large; the maximum size is %d (probably, length of uncompressed data was corrupted)")
	errZlibNoRoom = sqlerr.Define(1258, "HY000",
		"ZLIB: Not enough room in the output buffer (probably, length of uncompressed data was corrupted)")
	errZlibCorrupt = sqlerr.Define(1259, "HY000", "ZLIB: Input data corrupted")
)

var hashFunctions = map[string]expr.Function{
	"md5":  digestFunction(md5.New),
	"sha":  digestFunction(sha1.New),
	"sha1": digestFunction(sha1.New),
	"sha2": lenient(takes(asBytes, asInt), givesString(sha2Length), sha2),

	"aes_encrypt":  aesFunction(scaledLength(1, 1, 16), (*aesCall).encrypt),
	"aes_decrypt":  aesFunction(scaledLength(1, 1, 0), (*aesCall).decrypt),
	"random_bytes": strict(takes(asInt), givesBytes(fixedLength(maxRandomBytes)), randomBytes).Volatile(),

	"compress":            strict1(asBytes, givesBytes(scaledLength(6, 5, 32)), compress),
	"uncompress":          strict(takes(asBytes), givesBytes(fixedLength(unknownLength)), uncompress),
	"uncompressed_length": strict(takes(asBytes), givesInt(10), uncompressedLength).NeverNull(),
}

func hexDigest(h hash.Hash, data string) string {
	h.Write([]byte(data))
	return hex.EncodeToString(h.Sum(nil))
}

func digestFunction(newHash func() hash.Hash) expr.Function {
	return strict1(asBytes, givesString(fixedLength(2*newHash().Size())), func(data string) string {
		return hexDigest(newHash(), data)
	})
}

var sha2Hashes = map[int64]func() hash.Hash{
	0: sha256.New, 224: sha256.New224, 256: sha256.New, 384: sha512.New384, 512: sha512.New,
}

func sha2Length(b *expr.Binding) int {
	if size, known := b.Constant(1); known && sha2Hashes[size.Int()] != nil {
		return 2 * sha2Hashes[size.Int()]().Size()
	}
	return 2 * sha512.Size
}

func sha2(x expr.Invocation, args []value.Value) (value.Value, error) {
	newHash := sha2Hashes[args[1].Int()]
	switch {
	case newHash == nil || args[1].IsNull():
		x.Warn(sqlerr.FunctionParameters.New(x.Call.Name))
	case !args[0].IsNull():
		return x.Text(hexDigest(newHash(), args[0].Str())), nil
	}
	return value.Null, nil
}

const maxRandomBytes = 1024

func randomBytes(x expr.Invocation, args []value.Value) (value.Value, error) {
	if n := args[0].Int(); n < 1 || n > maxRandomBytes {
		return value.Null, sqlerr.ValueOutOfRange.New("length", x.Call.Name)
	}
	raw := make([]byte, args[0].Int())
	_, err := rand.Read(raw)
	return value.Bytes(string(raw)), err
}

// A compressed string is the length of the original in four bytes, low byte
// first, and then a zlib stream. The empty string stays empty.
const (
	compressedHeader     = 4
	compressedLengthMask = 1<<30 - 1
)

func compress(data string) string {
	if data == "" {
		return ""
	}
	out := bytes.NewBuffer(binary.LittleEndian.AppendUint32(nil, uint32(len(data))))
	w := zlib.NewWriter(out)
	// Writing to memory cannot fail.
	_, _ = io.WriteString(w, data)
	_ = w.Close()
	if bytes.HasSuffix(out.Bytes(), []byte(" ")) {
		out.WriteByte('.') // or a CHAR column would drop the space
	}
	return out.String()
}

func uncompressedLength(x expr.Invocation, args []value.Value) (value.Value, error) {
	data := args[0].Str()
	if len(data) > compressedHeader {
		return value.Int(int64(binary.LittleEndian.Uint32([]byte(data[:compressedHeader])) & compressedLengthMask)), nil
	}
	if data != "" {
		x.BadData(errZlibCorrupt.New())
	}
	return value.Int(0), nil
}

func uncompress(x expr.Invocation, args []value.Value) (value.Value, error) {
	data := args[0].Str()
	length, err := uncompressedLength(x, args)
	switch limit := x.MaxPacket(); {
	case data == "":
		return args[0], nil
	case len(data) <= compressedHeader:
		return value.Null, err
	case length.Int() > int64(limit):
		x.BadData(errUncompressedTooLarge.New(limit))
		return value.Null, nil
	}
	var out strings.Builder
	r, err := zlib.NewReader(strings.NewReader(data[compressedHeader:]))
	if err == nil {
		_, err = io.Copy(&out, io.LimitReader(r, length.Int()+1))
	}
	switch {
	case int64(out.Len()) > length.Int():
		x.BadData(errZlibNoRoom.New())
	case err != nil:
		x.BadData(errZlibCorrupt.New())
	default:
		return value.Bytes(out.String()), nil
	}
	return value.Null, nil
}

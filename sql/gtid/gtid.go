// Package gtid holds global transaction identifiers and their sets, in MySQL's text and binary forms.
//
// The package is internal to Percolite and makes no promise to other programs.
package gtid

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/percolite/percolite/sql/sqlerr"
)

var (
	errMalformedSet = sqlerr.Define(1772, "HY000", "Malformed GTID set specification '%.200s'.")
	errMalformed    = sqlerr.Define(1774, "HY000", "Malformed GTID specification '%.200s'.")
)

// maxNumber leaves room for the end of an interval, which lies beyond it.
const maxNumber = math.MaxInt64 - 1

// A UUID names a server.
type UUID [16]byte

// NewUUID returns a random one.
func NewUUID() (u UUID) {
	_, _ = rand.Read(u[:]) // it never fails
	u[6], u[8] = u[6]&0x0F|0x40, u[8]&0x3F|0x80
	return u
}

// ParseUUID reads one with all of its hyphens, or none.
func ParseUUID(text string) (u UUID, ok bool) {
	if len(text) == 36 && text[8] == '-' && text[13] == '-' && text[18] == '-' && text[23] == '-' {
		text = strings.ReplaceAll(text, "-", "")
	}
	if len(text) != 2*len(u) {
		return u, false
	}
	_, err := hex.Decode(u[:], []byte(text))
	return u, err == nil
}

func (u UUID) String() string {
	return fmt.Sprintf("%x-%x-%x-%x-%x", u[:4], u[4:6], u[6:8], u[8:10], u[10:])
}

// A Source is a series of transactions: those of one server that have one tag, or none.
type Source struct {
	UUID UUID
	Tag  string
}

func (s Source) compare(other Source) int {
	return cmp.Or(bytes.Compare(s.UUID[:], other.UUID[:]), cmp.Compare(s.Tag, other.Tag))
}

var tagPattern = regexp.MustCompile(`^[A-Za-z_]\w{0,31}$`)

// A GTID names one transaction. The zero GTID is none.
type GTID struct {
	Source
	Number int64
}

// IsZero reports whether g names no transaction.
func (g GTID) IsZero() bool { return g.Number == 0 }

func (g GTID) String() string {
	if g.Tag != "" {
		return fmt.Sprintf("%s:%s:%d", g.UUID, g.Tag, g.Number)
	}
	return fmt.Sprintf("%s:%d", g.UUID, g.Number)
}

// Parse reads uuid:number or uuid:tag:number.
func Parse(text string) (GTID, error) {
	var g GTID
	parts := strings.Split(text, ":")
	ok := len(parts) == 2 || len(parts) == 3 && tagPattern.MatchString(strings.TrimSpace(parts[1]))
	if ok {
		g.UUID, ok = ParseUUID(strings.TrimSpace(parts[0]))
	}
	if ok {
		g.Number, ok = parseNumber(parts[len(parts)-1])
	}
	if !ok {
		return GTID{}, errMalformed.New(text)
	}
	if len(parts) == 3 {
		g.Tag = strings.ToLower(strings.TrimSpace(parts[1]))
	}
	return g, nil
}

func parseNumber(text string) (int64, bool) {
	n, err := strconv.ParseUint(strings.TrimSpace(text), 10, 63)
	return int64(n), err == nil && n > 0 && n <= maxNumber
}

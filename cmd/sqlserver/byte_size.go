package main

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

// A byteSize is a flag written as mysqld's are: a number with an optional K, M, G or T.
type byteSize int64

const sizeSuffixes = "KMGT"

func (b *byteSize) Set(text string) error {
	shift := 0
	if text != "" {
		if i := strings.Index(sizeSuffixes, strings.ToUpper(text[len(text)-1:])); i >= 0 {
			text, shift = text[:len(text)-1], 10*(i+1)
		}
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < 0 || n > math.MaxInt64>>shift {
		return errors.New("want a number of bytes, with an optional K, M, G or T")
	}
	*b = byteSize(n << shift)
	return nil
}

func (b *byteSize) String() string {
	n, suffix := int64(*b), ""
	for i := 0; n != 0 && n%1024 == 0 && i < len(sizeSuffixes); i++ {
		n, suffix = n/1024, sizeSuffixes[i:i+1]
	}
	return strconv.FormatInt(n, 10) + suffix
}

func (*byteSize) Type() string { return "bytes" }

package gtid

import (
	"encoding/binary"
	"errors"
	"strconv"
	"strings"
)

// ParseSet reads a set such as "uuid:1-5:7:tag:1-2,uuid:3".
func ParseSet(text string) (Set, error) {
	s := Set{}
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" && !s.parseItem(item) {
			return nil, errMalformedSet.New(text)
		}
	}
	s.normalize()
	return s, nil
}

func (s Set) parseItem(item string) bool {
	parts := strings.Split(item, ":")
	uuid, ok := ParseUUID(strings.TrimSpace(parts[0]))
	if !ok {
		return false
	}
	source := Source{UUID: uuid}
	for _, part := range parts[1:] {
		if part = strings.TrimSpace(part); tagPattern.MatchString(part) {
			source.Tag = strings.ToLower(part)
			continue
		}
		from, to, isRange := strings.Cut(part, "-")
		first, ok := parseNumber(from)
		last := first
		if ok && isRange {
			last, ok = parseNumber(to)
		}
		if !ok {
			return false
		}
		if first <= last { // MySQL takes an interval that descends for an empty one
			s[source] = append(s[source], interval{first, last + 1})
		}
	}
	return true
}

func (s Set) normalize() {
	for source, intervals := range s {
		s[source] = merged(intervals)
	}
}

// String spells the set as MySQL does, with a line for each server.
func (s Set) String() string {
	var text []byte
	var last UUID
	for i, source := range s.sources() {
		if i > 0 && source.UUID != last {
			text = append(text, ",\n"...)
		}
		if i == 0 || source.UUID != last {
			text = append(text, source.UUID.String()...)
		}
		last = source.UUID
		if source.Tag != "" {
			text = append(append(text, ':'), source.Tag...)
		}
		for _, in := range s[source] {
			text = strconv.AppendInt(append(text, ':'), in.start, 10)
			if in.end > in.start+1 {
				text = strconv.AppendInt(append(text, '-'), in.end-1, 10)
			}
		}
	}
	return string(text)
}

// MarshalText implements encoding.TextMarshaler.
func (s Set) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Set) UnmarshalText(text []byte) (err error) {
	*s, err = ParseSet(string(text))
	return err
}

// The binary form has little-endian numbers of 8 bytes:
//
//	| count of sources | for each: uuid, [tag,] count of intervals, and their starts and ends |
//
// If any source has a tag, the first and the last byte of the count are 1, and each source has one, after
// a byte of twice its length.
const taggedMarks = 1<<56 | 1

// Encode appends the binary form.
func (s Set) Encode(buf []byte) []byte {
	count, tagged := uint64(len(s)), false
	for source := range s {
		tagged = tagged || source.Tag != ""
	}
	if tagged {
		count = count<<8 | taggedMarks
	}
	buf = binary.LittleEndian.AppendUint64(buf, count)
	for _, source := range s.sources() {
		buf = append(buf, source.UUID[:]...)
		if tagged {
			buf = append(append(buf, byte(2*len(source.Tag))), source.Tag...)
		}
		buf = binary.LittleEndian.AppendUint64(buf, uint64(len(s[source])))
		for _, in := range s[source] {
			buf = binary.LittleEndian.AppendUint64(buf, uint64(in.start))
			buf = binary.LittleEndian.AppendUint64(buf, uint64(in.end))
		}
	}
	return buf
}

var errMalformedBinary = errors.New("malformed GTID set")

// DecodeSet reverses Encode. No bytes at all are the empty set.
func DecodeSet(data []byte) (Set, error) {
	s := Set{}
	if len(data) == 0 {
		return s, nil
	}
	if len(data) < 8 {
		return nil, errMalformedBinary
	}
	count, tagged := binary.LittleEndian.Uint64(data), data[7] == 1
	if tagged {
		count = count << 8 >> 16
	}
	for data = data[8:]; count > 0; count-- {
		if data = s.decodeSource(data, tagged); data == nil {
			return nil, errMalformedBinary
		}
	}
	s.normalize()
	return s, nil
}

// decodeSource returns what follows one source, or nil.
func (s Set) decodeSource(data []byte, tagged bool) []byte {
	var source Source
	if len(data) < len(source.UUID)+8 {
		return nil
	}
	data = data[copy(source.UUID[:], data):]
	if tagged {
		end := 1 + int(data[0])/2
		if len(data) < end+8 || end > 1 && !tagPattern.Match(data[1:end]) {
			return nil
		}
		source.Tag, data = strings.ToLower(string(data[1:end])), data[end:]
	}
	count, data := binary.LittleEndian.Uint64(data), data[8:]
	if count > uint64(len(data)/16) {
		return nil
	}
	for ; count > 0; count-- {
		in := interval{int64(binary.LittleEndian.Uint64(data)), int64(binary.LittleEndian.Uint64(data[8:]))}
		if in.start < 1 || in.end <= in.start {
			return nil
		}
		s[source], data = append(s[source], in), data[16:]
	}
	return data
}

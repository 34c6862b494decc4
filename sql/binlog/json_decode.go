package binlog

import (
	"encoding/binary"
	"math"

	"github.com/percolite/percolite/sql/value/jsonb"
)

// A jsonDecoder gives the empty document for a malformed one.
type jsonDecoder struct {
	// allowance is the bytes that are yet to be accounted for. Offsets that overlap could otherwise make a
	// small input stand for a huge document.
	allowance int
}

func decodeJSON(raw []byte) (jsonb.Doc, error) {
	if len(raw) == 0 { // what MySQL keeps in a NOT NULL column that was given no value
		return jsonb.NewNull(), nil
	}
	d := jsonDecoder{allowance: len(raw)}
	if doc := d.value(raw[0], raw[1:], 0); doc != "" {
		return doc, nil
	}
	return "", corrupt("a JSON value is malformed")
}

func (d *jsonDecoder) spend(size uint64) bool {
	if size > uint64(d.allowance) {
		return false
	}
	d.allowance -= int(size)
	return true
}

func (d *jsonDecoder) value(kind byte, data []byte, depth int) jsonb.Doc {
	switch {
	case kind < jsonLiteral && depth < jsonb.MaxDepth:
		return d.container(kind, data, depth+1)
	case kind >= jsonLiteral && kind <= jsonDouble && len(data) >= jsonSizes[kind]:
		return fixedJSON(kind, littleEndian(data[:jsonSizes[kind]]))
	case kind == jsonString:
		if text, ok := d.counted(data); ok {
			return jsonb.NewString(string(text))
		}
	case kind == jsonOpaque && len(data) > 0:
		if raw, ok := d.counted(data[1:]); ok {
			return opaqueJSON(data[0], raw)
		}
	}
	return ""
}

func (d *jsonDecoder) counted(data []byte) ([]byte, bool) {
	size, n := binary.Uvarint(data)
	if n <= 0 || size > uint64(len(data)-n) || !d.spend(size) {
		return nil, false
	}
	return data[n:][:size], true
}

func fixedJSON(kind byte, n uint64) jsonb.Doc {
	switch kind {
	case jsonLiteral:
		if n < uint64(len(jsonLiterals)) {
			return jsonLiterals[n]
		}
	case jsonInt16, jsonInt32, jsonInt64:
		spare := 64 - 8*jsonSizes[kind]
		return jsonb.NewInt(int64(n<<spare) >> spare)
	case jsonDouble:
		if f := math.Float64frombits(n); isFinite(f) {
			return jsonb.NewDouble(f)
		}
	default:
		return jsonb.NewUint(n)
	}
	return ""
}

func opaqueJSON(field byte, raw []byte) jsonb.Doc {
	switch field {
	case fieldDecimal:
		return decimalJSON(raw)
	case fieldTime1, fieldDate, fieldDateTime1, fieldTimestamp1:
		if len(raw) != 8 {
			return ""
		}
		return temporalJSON(field, int64(le.Uint64(raw)))
	}
	return jsonb.NewOpaque(field, string(raw))
}

func decimalJSON(raw []byte) jsonb.Doc {
	if len(raw) < 3 || raw[1] > raw[0] || len(raw)-2 != decimalSize(int(raw[0]), int(raw[1])) {
		return ""
	}
	if d, valid := decodeDecimal(raw[2:], int(raw[0]), int(raw[1])); valid {
		return jsonb.NewDecimal(d)
	}
	return ""
}

func temporalJSON(field byte, n int64) jsonb.Doc {
	if field == fieldTime1 {
		if span, valid := unpackTime(n, jsonFractionBits, 1); valid {
			return jsonb.NewTemporal(jsonb.Time, span.Microseconds())
		}
		return ""
	}
	d, valid := unpackDateTime(n>>jsonFractionBits, int(n&(1<<jsonFractionBits-1)))
	switch {
	case !valid:
		return ""
	case field == fieldDate:
		return jsonb.NewTemporal(jsonb.Date, int64(d.Pack()))
	}
	return jsonb.NewTemporal(jsonb.DateTime, int64(d.Pack()))
}

func (d *jsonDecoder) container(kind byte, data []byte, depth int) jsonb.Doc {
	word, isObject := 2+2*int(kind&jsonLarge), kind&^jsonLarge == jsonObject
	head := fields{rest: data}
	count, size := head.number(word), head.number(word)
	if head.short || size > uint64(len(data)) || !d.spend(count*uint64(1+word)) {
		return ""
	}
	data = data[:size]
	var members []jsonb.Member
	for i := uint64(0); isObject && i < count; i++ {
		offset, length := head.number(word), head.number(2)
		if offset+length > size || !d.spend(length) {
			return ""
		}
		members = append(members, jsonb.Member{Key: string(data[offset:][:length])})
	}
	values := make([]jsonb.Doc, count)
	for i := range values {
		kind := byte(head.number(1))
		place := head.bytes(uint64(word))
		if !fitsWord(kind, word) {
			place = data[min(littleEndian(place), size):]
		}
		if values[i] = d.value(kind, place, depth); values[i] == "" || head.short {
			return ""
		}
	}
	if !isObject {
		return jsonb.NewArray(values...)
	}
	for i := range members {
		members[i].Value = values[i]
	}
	return jsonb.NewObject(members...)
}

package stats

import (
	"encoding/base64"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/jsonb"
)

// This is the form in which MySQL shows a histogram in COLUMN_STATISTICS, and takes one in USING DATA.

// stringSource is the type number of the opaque values that stand for strings.
const stringSource = 254

// HistogramType names the values of a column's histogram. It is empty for a column that can have none.
func HistogramType(t *value.Type) string {
	switch {
	case t.Code == value.TypeEnum:
		return "enum"
	case t.Code == value.TypeSet:
		return "set"
	case t.Code == value.TypeBigInt && t.Unsigned:
		return "uint"
	case t.IsInteger(), t.Code == value.TypeBit, t.Code == value.TypeYear:
		return "int"
	case t.Code == value.TypeDecimal:
		return "decimal"
	case t.IsNumber():
		return "double"
	case t.Code == value.TypeDate:
		return "date"
	case t.Code == value.TypeTime:
		return "time"
	case t.IsTemporal():
		return "datetime"
	case t.IsString() && !t.IsGeometry():
		return "string"
	}
	return ""
}

func collationNumber(t *value.Type) int64 {
	const ofNumbers = 8 // latin1_swedish_ci
	switch {
	case t.Code == value.TypeBit:
		return int64(value.CollationBinary)
	case t.IsString() || t.Members != nil:
		return int64(t.Collation)
	}
	return ofNumbers
}

func storedAsJSON(stored []byte, t *value.Type) jsonb.Doc {
	v, err := value.DecodeStored(string(stored), t, time.UTC)
	switch {
	case err != nil:
		return jsonb.NewNull()
	case t.Members != nil || t.Code == value.TypeBit || t.Code == value.TypeYear:
		return jsonb.NewUint(v.Uint())
	case t.IsString():
		return jsonb.NewOpaque(stringSource, t.Collation.Bytes(v.Str()))
	}
	return value.JSONOf(v, t)
}

// HistogramJSON shows the histogram of a column of type t.
func HistogramJSON(h *catalog.Histogram, t *value.Type) jsonb.Doc {
	kind, buckets := "equi-height", make([]jsonb.Doc, len(h.Buckets))
	if h.Singleton {
		kind = "singleton"
	}
	for i, b := range h.Buckets {
		low, through := storedAsJSON(b.Low, t), jsonb.NewDouble(b.Through)
		if h.Singleton {
			buckets[i] = jsonb.NewArray(low, through)
		} else {
			buckets[i] = jsonb.NewArray(low, storedAsJSON(b.High, t), through, jsonb.NewUint(b.Distinct))
		}
	}
	var members []jsonb.Member
	for key, member := range map[string]jsonb.Doc{
		"buckets": jsonb.NewArray(buckets...), "data-type": jsonb.NewString(HistogramType(t)),
		"auto-update": jsonb.NewBool(h.AutoUpdate), "null-values": jsonb.NewDouble(h.Nulls),
		"collation-id": jsonb.NewInt(collationNumber(t)), "sampling-rate": jsonb.NewDouble(h.SamplingRate),
		"last-updated":   jsonb.NewString(time.UnixMicro(h.UpdatedAt).UTC().Format(time.DateTime + ".000000")),
		"histogram-type": jsonb.NewString(kind), "number-of-buckets-specified": jsonb.NewInt(int64(h.Asked)),
	} {
		members = append(members, jsonb.Member{Key: key, Value: member})
	}
	return jsonb.NewObject(members...)
}

// A HistogramFault says what is wrong with the JSON of a histogram.
type HistogramFault string

func (f HistogramFault) Error() string { return string(f) }

// A histogramReader keeps the first fault that it finds, and goes on with zero values.
type histogramReader struct {
	document jsonb.Doc
	typ      *value.Type
	fault    error
}

func (r *histogramReader) require(holds bool, format string, args ...any) bool {
	if !holds && r.fault == nil {
		r.fault = HistogramFault(fmt.Sprintf(format, args...))
	}
	return holds
}

func (r *histogramReader) requireType(holds bool, path string) bool {
	return r.require(holds, "Wrong attribute type at '%s'.", path)
}

func (r *histogramReader) member(key string) (member jsonb.Doc, path string) {
	path = "$." + key
	if strings.Contains(key, "-") {
		path = `$."` + key + `"`
	}
	at, found := r.document.Find(key)
	if !r.require(found, "Missing attribute at '%s'.", path) {
		return jsonb.NewNull(), path
	}
	return r.document.At(at), path
}

func (r *histogramReader) text(j jsonb.Doc, path string) string {
	if r.requireType(j.Type() == jsonb.String, path) {
		return j.Str()
	}
	return ""
}

func (r *histogramReader) number(j jsonb.Doc, path string, least, most float64) float64 {
	if !r.requireType(j.IsNumber(), path) {
		return 0
	}
	n := new(value.Context).ToDouble(value.JSONScalar(j))
	r.require(n >= least && n <= most, "Value is out of range at '%s'.", path)
	return n
}

func (r *histogramReader) numberNamed(key string, least, most float64) float64 {
	j, path := r.member(key)
	return r.number(j, path, least, most)
}

// ParseHistogram reads what HistogramJSON writes, for a column of type t. Its error is a HistogramFault.
func ParseHistogram(document jsonb.Doc, t *value.Type) (*catalog.Histogram, error) {
	if document.Type() != jsonb.Object {
		return nil, HistogramFault("JSON data is not an object")
	}
	r := &histogramReader{document: document, typ: t}
	kind := r.text(r.member("histogram-type"))
	r.require(kind == "singleton" || kind == "equi-height", `Unsupported histogram type at '$."histogram-type"'.`)
	r.require(r.text(r.member("data-type")) == HistogramType(t), `Unsupported data type at '$."data-type"'.`)
	h := &catalog.Histogram{
		Singleton: kind == "singleton", Nulls: r.numberNamed("null-values", 0, 1),
		SamplingRate: r.numberNamed("sampling-rate", 0, 1),
		Asked:        int(r.numberNamed("number-of-buckets-specified", 1, parse.MaxBuckets)),
	}
	if at, found := document.Find("auto-update"); found {
		h.AutoUpdate = document.At(at).Type() == jsonb.True
	}
	if buckets, path := r.member("buckets"); r.requireType(buckets.Type() == jsonb.Array, path) &&
		r.require(buckets.Len() <= h.Asked,
			"The number of real buckets must be less than or equal to the number specified.") {
		r.readBuckets(h, buckets.Elements())
	}
	return h, r.fault
}

func (r *histogramReader) readBuckets(h *catalog.Histogram, buckets []jsonb.Doc) {
	const slack = 1e-6
	width, through, previous := 4, 0.0, value.Null
	if h.Singleton {
		width = 2
	}
	for i, bucket := range buckets {
		path := fmt.Sprintf("$.buckets[%d]", i)
		if r.fault != nil || !r.requireType(bucket.Type() == jsonb.Array, path) ||
			!r.require(bucket.Len() == width, "Wrong number of attributes at '%s'.", path) {
			return
		}
		cell := func(n int) (jsonb.Doc, string) { return bucket.At(n), fmt.Sprintf("%s[%d]", path, n) }
		low, high := r.columnValue(cell(0)), r.columnValue(cell(width/2-1))
		if r.fault != nil {
			return
		}
		r.require(i == 0 || value.Compare(previous, low, r.typ) < 0,
			"The value at '%s[0]' must be greater than that of previous bucket.", path)
		r.require(value.Compare(low, high, r.typ) <= 0, "The lower value at '%s[0]' must not exceed the upper one.", path)
		share, sharePath := cell(width / 2)
		through, previous = r.number(share, sharePath, through, 1), high
		added := catalog.Bucket{
			Low: value.AppendStored(nil, low, r.typ), High: value.AppendStored(nil, high, r.typ), Through: through,
			Distinct: 1,
		}
		if !h.Singleton {
			distinct, distinctPath := cell(3)
			added.Distinct = uint64(r.number(distinct, distinctPath, 1, math.MaxInt64))
		}
		h.Buckets = append(h.Buckets, added)
	}
	r.require(len(buckets) == 0 || math.Abs(through+h.Nulls-1) < slack,
		"The sum of the null values fraction and the cumulative frequency of the last bucket should be 1.0.")
}

// columnValue reads an end of a bucket.
func (r *histogramReader) columnValue(j jsonb.Doc, path string) value.Value {
	t, v := r.typ, value.JSONScalar(j)
	isText := t.IsTemporal() || HistogramType(t) == "string"
	if !r.requireType(isText && j.Type() == jsonb.String || !isText && j.IsNumber(), path) {
		return value.Null
	}
	if isText && !t.IsTemporal() {
		encoded, isOpaque := strings.CutPrefix(j.Str(), fmt.Sprintf("base64:type%d:", stringSource))
		raw, err := base64.StdEncoding.DecodeString(encoded)
		r.requireType(isOpaque && err == nil, path)
		v = value.Bytes(string(raw))
	}
	trial := value.Context{Zone: time.UTC}
	v, err := trial.Store(v, value.TypeOf(v, value.CollationDefault), t, "", 0)
	isError := t.Code == value.TypeEnum && j.Type() == jsonb.Int && j.Int() == 0
	r.require(err == nil && !v.IsNull() && (trial.Count() == 0 || isError), "Value is out of range at '%s'.", path)
	return v
}

package xpath

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/interrupt"
)

func FuzzEvaluate(f *testing.F) {
	const source = `<?xml version="1.0"?><!DOCTYPE a "x"><a id=x>1<b c='2'><![CDATA[3]]></b><!-- 4 --><n:e/></a>`
	for _, path := range []string{
		`//b[@c = 2 and not(d)]/ancestor-or-self::*[last() - 1] | /a/n:e/..`, `sum(//@*) div -count(/) mod $@v`,
		`substring(concat(/a/text(), "x"), 2, string-length(.))`, `(/a)//self::b[contains(., '3')][1.5]`,
	} {
		f.Add(source, path)
	}
	f.Fuzz(func(t *testing.T, source, text string) {
		document, fault := Parse(source)
		path, err := Compile(text)
		if fault != nil || err != nil {
			return
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		e := Evaluation{
			Document: document, Context: &value.Context{Zone: time.UTC}, Collation: value.CollationDefault,
			Pace: &interrupt.Pace{Cancel: ctx}, Variable: func(string) value.Value { return value.Null },
		}
		e.Extract(path)
		if path.FindsNodes() && len(e.Replace(path, "")) > len(source) {
			t.Errorf("removing %s from %q makes it longer", text, source)
		}
	})
}

func TestLimits(t *testing.T) {
	if _, fault := Parse(strings.Repeat("<a>", maxDepth+1) + strings.Repeat("</a>", maxDepth+1)); fault == nil {
		t.Error("a document past the limit of depth was read")
	}
	for _, path := range []string{
		strings.Repeat("(", maxDepth) + "1" + strings.Repeat(")", maxDepth), strings.Repeat("/a", maxPathBytes),
	} {
		if _, err := Compile(path); !errTooLarge.Matches(err) {
			t.Errorf("%.20s: got %v", path, err)
		}
	}
}

package flatfile

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/percolite/percolite/sql/value"
)

var formats = []Format{
	{FieldEnd: "\t", Escape: `\`, LineEnd: "\n"},
	{FieldEnd: ",", Quote: `"`, Escape: `\`, LineEnd: "\r\n"},
	{FieldEnd: "||", Quote: `'`, Escape: "^", LineStart: ">>", LineEnd: ";;"},
	{LineEnd: "\n", Escape: `\`},
	{FieldEnd: ",", Quote: `"`, Escape: `"`},
}

func readAll(in io.Reader, format Format, maxLine int) (lines [][]Field, err error) {
	for r := NewReader(in, format, maxLine); ; {
		line, err := r.Next([]int{2, 3, 1})
		if errors.Is(err, io.EOF) {
			return lines, nil
		} else if err != nil {
			return lines, err
		}
		lines = append(lines, slices.Clone(line))
	}
}

func TestWhatIsWrittenReadsBack(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "N", "NULL", "\x00", "\t", "\n", "\r", `\`, `"`, "'", ",", "|", ";", "^", ">", "\xff"}
	column := value.ResultColumn{Type: value.VarcharType(99, value.CollationBinary)}
	for _, format := range formats[:3] {
		var file bytes.Buffer
		w := NewWriter(&file, format, 0, []value.ResultColumn{column, column, column})
		want := make([][]Field, 2000)
		for i := range want {
			row := make([]value.Value, 3)
			for j := range row {
				field := Field{Text: "N", Null: true}
				if n := rng.IntN(6); n < 5 {
					for field = (Field{}); n > 0; n-- {
						field.Text += pieces[rng.IntN(len(pieces))]
					}
					row[j] = value.Bytes(field.Text)
				}
				want[i] = append(want[i], field)
			}
			if err := w.Write(row); err != nil {
				t.Fatal(err)
			}
		}
		if got, err := readAll(&file, format, 100); err != nil || !slices.EqualFunc(got, want, slices.Equal) {
			t.Errorf("%+v: read %d lines, not all as written; error %v", format, len(got), err)
		}
	}
}

func TestFailuresAreNotTakenForTheEnd(t *testing.T) {
	broken := errors.New("broken")
	for _, format := range formats {
		if lines, err := readAll(io.MultiReader(strings.NewReader(">>a"), iotest.ErrReader(broken)), format,
			100); !errors.Is(err, broken) || lines != nil {
			t.Errorf("%+v: got %v, %v", format, lines, err)
		}
	}
	if _, err := readAll(strings.NewReader(`"`+strings.Repeat("a,\r\n", 100)), formats[1],
		100); !errLineTooLong.Matches(err) {
		t.Errorf("a quote that is never closed gave %v", err)
	}
}

// FuzzReader checks that a file reads the same however it is cut into packets.
func FuzzReader(f *testing.F) {
	for i := range formats {
		f.Add("a\t\\N,\"b\"\"\"\r\n>>'c'||^;;;\n\\", uint8(i))
	}
	f.Fuzz(func(t *testing.T, file string, choice uint8) {
		format := formats[int(choice)%len(formats)]
		whole, err := readAll(strings.NewReader(file), format, len(file))
		cut, cutErr := readAll(iotest.OneByteReader(strings.NewReader(file)), format, len(file))
		if err != nil || cutErr != nil || !slices.EqualFunc(whole, cut, slices.Equal) {
			t.Errorf("whole: %v, %v; in bytes: %v, %v", whole, err, cut, cutErr)
		}
	})
}

func FuzzXML(f *testing.F) {
	f.Add(`<?x?><g a='1'><!-- c --><row b="&lt;"/><row><field name="a"><![CDATA[x]]></field><b> y </b></row></g>`)
	f.Fuzz(func(t *testing.T, file string) {
		read := func(in io.Reader) (rows []Field, err error) {
			r := NewReader(in, XMLFormat(nil), 1<<20)
			r.NameFields([]string{"a", "b"})
			for err == nil {
				var fields []Field
				fields, err = r.Next(nil)
				rows = append(rows, fields...)
			}
			return rows, err
		}
		whole, err := read(strings.NewReader(file))
		cut, cutErr := read(iotest.OneByteReader(strings.NewReader(file)))
		if !slices.Equal(whole, cut) || err.Error() != cutErr.Error() {
			t.Errorf("%q reads as %v, %v, and a byte at a time as %v, %v", file, whole, err, cut, cutErr)
		}
	})
}

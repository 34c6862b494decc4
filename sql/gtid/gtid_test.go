package gtid

import "testing"

const one, two = "3e11fa47-71ca-11e1-9e33-c80aa9429562", "4e11fa47-71ca-11e1-9e33-c80aa9429562"

func FuzzSets(f *testing.F) {
	f.Add(one+":1-5:9,"+two+":tag:3", one+":2-9")
	f.Add(one+":7:1-3:4", string(Set{}.Encode(nil)))
	f.Fuzz(func(t *testing.T, first, second string) {
		a, err := ParseSet(first)
		if err != nil {
			return
		}
		b, err := ParseSet(second)
		if err != nil {
			if b, err = DecodeSet([]byte(second)); err != nil {
				return
			}
		}
		both := a.Clone()
		both.AddAll(b)
		reread, _ := ParseSet(both.String())
		decoded, _ := DecodeSet(both.Encode(nil))
		if reread.String() != both.String() || decoded.String() != both.String() {
			t.Errorf("%s came back as %s and %s", both, reread, decoded)
		}
		only := a.Minus(b)
		if !both.Covers(a) || !both.Covers(b) || both.Minus(b).String() != only.String() || !only.Minus(b).Covers(only) {
			t.Errorf("%s and %s give the union %s and the difference %s", a, b, both, only)
		}
	})
}

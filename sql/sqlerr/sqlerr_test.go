package sqlerr

import (
	"errors"
	"fmt"
	"testing"
)

func TestWrappedErrorsKeepTheirKind(t *testing.T) {
	err := fmt.Errorf("opening: %w", NoSuchTable.New("shop", "100%s"))
	if !NoSuchTable.Matches(err) || UnknownColumn.Matches(err) || NoSuchTable.Matches(nil) {
		t.Errorf("%v is of the wrong kind", err)
	}
	if e := From(err); e.Code != 1146 || e.Message != "Table 'shop.100%s' doesn't exist" {
		t.Errorf("the client is told %v", e)
	}
	if e := From(errors.New("disk on fire")); e.Code != 1105 {
		t.Errorf("an error of no kind became %v", e)
	}
}

func TestBadDataFailsOnlyAStrictStatement(t *testing.T) {
	bad := WrongArguments.New("f")
	for _, strict := range []bool{false, true} {
		d := Diagnostics{Strict: strict}
		d.Quietly(func() { d.BadData(bad) })
		if d.Count() != 0 || d.Escalated() != nil {
			t.Errorf("strict %t: quiet bad data was noticed", strict)
		}
		d.BadData(bad)
		if err := d.Escalated(); (err != nil) != strict || !strict && d.Count() != 1 {
			t.Errorf("strict %t: bad data gave %v and %d warnings", strict, err, d.Count())
		}
	}
}

func TestWarningsAreAllCountedButNotAllKept(t *testing.T) {
	const many = 100_000
	var d Diagnostics
	for range many {
		d.Warn(WrongArguments.New("f"))
	}
	if kept := len(d.Conditions()); d.Count() != many || kept == 0 || kept == many {
		t.Errorf("%d warnings were counted and %d kept", d.Count(), kept)
	}
}

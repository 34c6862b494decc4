// Package txnrun runs scenarios, random histories and crashes against a server, for txncheck and for tests.
//
// The package is internal to Percolite and makes no promise to other programs.
package txnrun

import (
	"errors"
	"fmt"
)

const usage = `usage:
  txncheck scenarios -port P FILE...
  txncheck history -port P -mode pessimistic|optimistic -isolation rr|serializable -seconds N
  txncheck crash -port P -rounds N [-init SQL] -- SERVER [ARGUMENTS]
Add -h to a subcommand for all its flags`

var subcommands = map[string]func(args []string, t *Tally) error{
	"scenarios": scenarios,
	"history":   history,
	"crash":     crash,
}

// Run takes the arguments of txncheck. Its only error is the usage.
func Run(args []string) (Tally, error) {
	var t Tally
	if len(args) == 0 || subcommands[args[0]] == nil {
		return t, errors.New(usage)
	}
	if err := subcommands[args[0]](args[1:], &t); err != nil {
		t.record(args[0], "", err)
	}
	return t, nil
}

// A Tally prints and counts verdicts.
type Tally struct{ passed, failed int }

func (t *Tally) record(name, note string, err error) {
	if err != nil {
		t.failed++
		fmt.Printf("FAIL %s: %v\n", name, err)
		return
	}
	t.passed++
	if note != "" {
		name += ": " + note
	}
	fmt.Println("ok  ", name)
}

// OK reports whether something passed and nothing failed.
func (t *Tally) OK() bool { return t.failed == 0 && t.passed > 0 }

func (t *Tally) String() string { return fmt.Sprintf("%d passed, %d failed", t.passed, t.failed) }

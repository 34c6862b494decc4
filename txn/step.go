package txn

import "errors"

// A step is a point at which a test can hold a goroutine, to choose an interleaving,
// or make a coordinator vanish.
type step string

const (
	stepResumed    step = "resumed" // after anything that may have waited
	stepValidated  step = "validated"
	stepPrewritten step = "prewritten" // after each batch
	stepStaged     step = "staged"     // before a bulk commit is ingested
	stepCommitted  step = "committed"
	stepSecondary  step = "secondary" // before each batch
)

// errAbandoned ends a commit where it stands, leaving its locks for others to resolve.
var errAbandoned = errors.Join(ErrUndetermined, errors.New("the coordinator is gone"))

// reach returns errAbandoned if a test ends the coordinator at this step.
func (e *Embedded) reach(at step, startTS uint64) error {
	if e.tuning.pause != nil && e.tuning.pause(at, startTS) {
		return errAbandoned
	}
	return nil
}

func (t *transaction) resumed() {
	if pause := t.store.tuning.pause; pause != nil {
		pause(stepResumed, t.startTS)
	}
}

package perfschema_test

import (
	"testing"

	"github.com/percolite/percolite/scripts/suites"
)

func TestRecorded(t *testing.T) { suites.Run(t) }

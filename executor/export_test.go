package executor

import (
	"testing"
)

// StatementKinds names the type of each node in the table of kinds.
func StatementKinds(t *testing.T) (names []string) {
	for node := range startEngine(t, embeddedStore).kinds {
		names = append(names, node.String())
	}
	return names
}

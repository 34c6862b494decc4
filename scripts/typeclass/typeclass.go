// Package typeclass names the classes of types by which the checkers compare results.
//
// The package is internal to Percolite and makes no promise to other programs.
package typeclass

import "strings"

// Of takes the driver's name for a type, and merges the types that differ only in length.
func Of(name string) string {
	switch {
	case strings.HasSuffix(name, "INT") && strings.HasPrefix(name, "UNSIGNED"):
		return "uint"
	case strings.HasSuffix(name, "INT"):
		return "int"
	case strings.HasSuffix(name, "CHAR"), strings.HasSuffix(name, "TEXT"), name == "ENUM", name == "SET":
		return "text"
	case strings.HasSuffix(name, "BINARY"), strings.HasSuffix(name, "BLOB"):
		return "bytes"
	}
	return strings.ToLower(name)
}

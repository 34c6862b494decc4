package expr

import "strings"

// IsUserVariable reports whether c reads a user variable that has been set.
func IsUserVariable(c *Call) bool { return c.Name == opVariable && !strings.HasPrefix(c.Detail, "@@") }

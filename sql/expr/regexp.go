package expr

var regexpFunctions = map[string]builtin{}

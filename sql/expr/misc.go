package expr

var miscFunctions = map[string]builtin{}

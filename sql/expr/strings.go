package expr

var stringFunctions = map[string]builtin{}

package expr

var jsonFunctions = map[string]builtin{}

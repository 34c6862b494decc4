package expr

var hashFunctions = map[string]builtin{}

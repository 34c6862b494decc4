package expr

var numericFunctions = map[string]builtin{}

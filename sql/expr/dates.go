package expr

var dateFunctions = map[string]builtin{}

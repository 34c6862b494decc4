// Package builtin holds MySQL's functions: scalar, aggregate, window and JSON_TABLE.
//
// [Call] types a call and compiles it to an expression. Whatever its arguments, that
// gives an SQL error or a value of its type. A scalar function is one entry in its
// family's table: builtin.go lists the tables, define.go has the ways to make an
// entry, and signature.go its parameters (asInt) and results (givesInt).
//
// The package is internal to Percolite and makes no promise to other programs.
package builtin

import (
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/sqlerr"
)

// functions holds every operator and scalar function, by lower-case name. Since
// it is made from the families' tables, no entry of theirs may refer to it: to
// build on another function, use [expr.Settings.Apply].
var functions = expr.MergeFamilies(
	expr.Operators, bitOperators, informationFunctions, lockFunctions, replicationFunctions,
	stringFunctions, numericFunctions, regexpFunctions, hashFunctions,
	dateFunctions, jsonFunctions, uuidFunctions, inetFunctions, miscFunctions, monitoringFunctions,
	spatialFunctions,
)

// IsFunction reports whether name is a built-in.
func IsFunction(name string) bool {
	_, ok := functions[name]
	return ok
}

// Call types an operator or a function over args, or says why it cannot.
func Call(s expr.Settings, name string, args ...expr.Expr) (expr.Expr, error) {
	f, ok := functions[name]
	if !ok {
		return nil, sqlerr.DoesNotExist.New("FUNCTION", name)
	}
	if err := refuseGeometry(name, args); err != nil {
		return nil, err
	}
	return s.Call(name, f, args...)
}

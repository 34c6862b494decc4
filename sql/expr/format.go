package expr

import "strings"

func (c *Call) String() string {
	args := c.Args
	switch c.Name {
	case OpConvert:
		return args[0].String()
	case OpAnd, OpOr, OpXor, OpEQ, OpNE, OpLT, OpLE, OpGT, OpGE, OpNullSafeEQ,
		OpAdd, OpSub, OpMul, OpDiv, OpMod, OpBitAnd, OpBitOr, OpBitXor, OpShiftLeft, OpShiftRight:
		return "(" + JoinExprs(args, " "+c.Name+" ") + ")"
	case OpIntDiv:
		return "(" + JoinExprs(args, " DIV ") + ")"
	case OpLike:
		return "(" + JoinExprs(args[:2], " like ") + ")"
	case OpNeg:
		return "-(" + args[0].String() + ")"
	case OpIsNull:
		return "(" + args[0].String() + " is null)"
	case OpIsTrue, OpIsFalse:
		return "(" + args[0].String() + " " + c.Name + ")"
	case OpIn:
		return "(" + args[0].String() + " in (" + JoinExprs(args[1:], ",") + "))"
	case OpBetween:
		return "(" + args[0].String() + " between " + JoinExprs(args[1:], " and ") + ")"
	case OpCase:
		return formatCase(args)
	case opCast:
		return "cast(" + args[0].String() + " as " + c.Detail + ")"
	case opCollate:
		return "(" + args[0].String() + " collate " + c.Detail + ")"
	case opVariable, opUnsetVariable:
		return c.Detail
	case opAssign:
		return "(" + c.Detail + " := " + args[0].String() + ")"
	}
	return c.Name + "(" + JoinExprs(args, ",") + ")"
}

func formatCase(args []Expr) string {
	var text strings.Builder
	for ; len(args) > 1; args = args[2:] {
		text.WriteString("when " + JoinExprs(args[:2], " then ") + " ")
	}
	return "(case " + text.String() + "else " + args[0].String() + " end)"
}

// JoinExprs prints exprs with a separator between them.
func JoinExprs(exprs []Expr, separator string) string {
	parts := make([]string, len(exprs))
	for i, e := range exprs {
		parts[i] = e.String()
	}
	return strings.Join(parts, separator)
}

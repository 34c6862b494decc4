package xpath

import (
	"slices"
	"strconv"
	"strings"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// maxPathBytes also bounds the height of the tree that a chain of operators makes.
const maxPathBytes = 64 << 10

var (
	errSyntax   = sqlerr.Define(1105, "HY000", "XPATH syntax error: '%.32s'")
	errTwoSets  = sqlerr.Define(1105, "HY000", "XPATH error: comparison of two nodesets is not supported: '%.32s'")
	errVariable = sqlerr.Define(1105, "HY000", "Unknown XPATH variable at: '%.32s'")
	errTooLarge = sqlerr.Define(1436, "HY000", "The XPATH expression has over %d bytes or %d levels")
)

// A Path is a compiled expression.
type Path struct {
	root      operand
	variables bool
}

// ReadsVariables reports whether the result depends on more than the document.
func (p *Path) ReadsVariables() bool { return p.variables }

// An operand gives either nodes or a scalar.
type operand struct {
	nodes  func(*Evaluation, focus) []focus
	scalar func(*Evaluation, focus) value.Value
	// isTruth marks a scalar that a predicate takes as a condition, and not as a position.
	isTruth bool
}

// A compiler reads by recursive descent. After a fault it is at the end of the text, so every rule returns.
type compiler struct {
	rest              string
	depth, predicates int
	variables         bool
	err               error
}

// Compile reads an expression.
func Compile(text string) (*Path, error) {
	if len(text) > maxPathBytes {
		return nil, errTooLarge.New(maxPathBytes, maxDepth)
	}
	c := &compiler{rest: text}
	root := c.expression()
	c.require(c.peek() == "")
	return &Path{root, c.variables}, c.err
}

func (c *compiler) fail(err error) {
	if c.err == nil {
		c.err, c.rest = err, ""
	}
}

func (c *compiler) require(ok bool) {
	if !ok {
		c.peek()
		c.fail(errSyntax.New(c.rest))
	}
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

// peek returns the next token: a name, a number, a quoted string or a symbol.
func (c *compiler) peek() string {
	c.rest = strings.TrimLeft(c.rest, spaces)
	s := c.rest
	run := func(from int, belongs func(byte) bool) int {
		for from < len(s) && belongs(s[from]) {
			from++
		}
		return from
	}
	switch {
	case s == "":
		return ""
	case startsName(s[0]):
		return s[:run(0, continuesName)]
	case isDigit(s[0]):
		end := run(0, isDigit)
		if strings.HasPrefix(s[end:], ".") {
			end = run(end+1, isDigit)
		}
		return s[:end]
	case s[0] == '"' || s[0] == '\'':
		return s[:strings.IndexByte(s[1:], s[0])+2]
	case len(s) > 1 && slices.Contains([]string{"//", "::", "..", "!=", "<=", ">="}, s[:2]):
		return s[:2]
	}
	return s[:1]
}

func (c *compiler) next() string {
	token := c.peek()
	c.rest = c.rest[len(token):]
	return token
}

func (c *compiler) accept(token string) bool { return c.peek() == token && c.next() != "" }

// peekSecond returns the token after the next.
func (c *compiler) peekSecond() string {
	ahead := compiler{rest: c.rest}
	ahead.next()
	return ahead.peek()
}

// precedence lists the binary operators, the loosest first.
var precedence = [][]string{{"or"}, {"and"}, {"=", "!="}, {"<", "<=", ">", ">="}, {"+", "-"}, {"*", "div", "mod"}}

func (c *compiler) expression() operand {
	c.depth++
	defer func() { c.depth-- }()
	if c.depth > maxDepth {
		c.fail(errTooLarge.New(maxPathBytes, maxDepth))
		return constant(value.Null)
	}
	return c.binary(0)
}

func (c *compiler) binary(level int) operand {
	if level == len(precedence) {
		return c.unary()
	}
	left := c.binary(level + 1)
	for slices.Contains(precedence[level], c.peek()) {
		at := c.rest
		operator, right := c.next(), c.binary(level+1)
		switch operator {
		case "or", "and":
			left = logical(operator == "or", left, right)
		case "+", "-", "*", "div", "mod":
			left = arithmetic(operator, left, right)
		default:
			if left.nodes != nil && right.nodes != nil {
				c.fail(errTwoSets.New(at))
			}
			left = comparison(operator, left, right)
		}
	}
	return left
}

func (c *compiler) unary() operand {
	signs := 0
	for c.accept("-") {
		signs++
	}
	result := c.path()
	for c.accept("|") {
		other := c.path()
		c.require(result.nodes != nil && other.nodes != nil)
		result = union(result, other)
	}
	for range signs {
		result = arithmetic("-", constant(value.Int(0)), result)
	}
	return result
}

// nodeTests stand for the node itself, as in MySQL: the value of a node is its text in any case.
var nodeTests = []string{"text", "node", "comment", "processing-instruction"}

func (c *compiler) path() operand {
	from, primary := c.acceptPrimary()
	var steps []step
	switch {
	case primary && c.peek() != "/" && c.peek() != "//":
		return from
	case primary:
		c.require(from.nodes != nil)
	case c.peek() == "/" && !startsStep(c.peekSecond()):
		c.next()
		return rootNode
	case c.peek() == "/" || c.peek() == "//":
		from = rootNode
	default:
		from, steps = contextNode, append(steps, c.step())
	}
	for c.peek() == "/" || c.peek() == "//" {
		if c.next() == "//" {
			steps = append(steps, step{axis: descendantsOrSelf})
		}
		steps = append(steps, c.step())
	}
	return walk(from, steps)
}

func startsStep(token string) bool {
	return token != "" && (startsName(token[0]) || strings.Contains("@*..", token))
}

func (c *compiler) step() (s step) {
	s.axis = children
	switch {
	case c.accept("."):
		return step{axis: self}
	case c.accept(".."):
		return step{axis: parents}
	case c.accept("@"):
		s.axis = attributes
	case c.peekSecond() == "::":
		name := c.peek()
		if strings.HasPrefix(name, "following") || strings.HasPrefix(name, "preceding") || name == "namespace" {
			c.fail(sqlerr.Unsupported("the XPath axis " + name))
		}
		s.axis = axes[name]
		c.require(s.axis != nil)
		c.next()
		c.next()
	}
	switch {
	case c.accept("*"):
	case slices.Contains(nodeTests, c.peek()) && c.peekSecond() == "(":
		c.next()
		c.require(c.accept("(") && c.accept(")"))
		s.axis = self
	default:
		s.name = c.name()
		if c.accept(":") {
			s.name += ":" + c.name()
		}
	}
	for c.accept("[") {
		c.predicates++
		s.predicates = append(s.predicates, c.expression())
		c.predicates--
		c.require(c.accept("]"))
	}
	return s
}

func (c *compiler) name() string {
	c.require(c.peek() != "" && startsName(c.peek()[0]))
	return c.next()
}

func (c *compiler) acceptPrimary() (operand, bool) {
	switch token := c.peek(); {
	case c.accept("("):
		inner := c.expression()
		c.require(c.accept(")"))
		return inner, true
	case token == "$":
		at := c.rest
		c.next()
		if !c.accept("@") {
			c.fail(errVariable.New(at))
		}
		name := strings.ToLower(c.name())
		c.variables = true
		return operand{scalar: func(e *Evaluation, _ focus) value.Value { return e.Variable(name) }}, true
	case token == "":
	case len(token) > 1 && (token[0] == '"' || token[0] == '\''):
		return constant(value.Text(c.next()[1 : len(token)-1])), true
	case isDigit(token[0]):
		return constant(number(c.next())), true
	case startsName(token[0]) && c.peekSecond() == "(" && !slices.Contains(nodeTests, token):
		return c.call(), true
	}
	return operand{}, false
}

func number(digits string) value.Value {
	if n, err := strconv.ParseInt(digits, 10, 64); err == nil {
		return value.Int(n)
	}
	f, _ := strconv.ParseFloat(digits, 64) // out of range, it is infinite
	_, fraction, _ := strings.Cut(digits, ".")
	return double(f, min(len(fraction), value.FreeScale))
}

func (c *compiler) call() operand {
	name := strings.ToLower(c.peek())
	f, known := functions[name]
	c.require(known)
	c.next()
	c.next()
	var args []operand
	for more := c.peek() != ")"; more; more = c.accept(",") {
		args = append(args, c.expression())
	}
	c.require(len(args) >= f.least && len(args) <= f.most && (!f.needsFocus || c.predicates > 0) &&
		(!f.takesNodes || args[0].nodes != nil) && c.accept(")"))
	return operand{isTruth: f.isTruth, scalar: func(e *Evaluation, at focus) value.Value {
		return f.call(invocation{e, at, args})
	}}
}

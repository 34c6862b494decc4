package parse

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/sysvar"
)

// maxWarnings bounds what a statement's spelling can raise, as max_error_count does.
const maxWarnings = 1024

// A reader is the recursive-descent parser. Each rule reads from the next token on, and stops at the first that is
// not its own. It never goes back. Whatever it passes is also written to the transcript, unless it is skipped.
type reader struct {
	source
	transcript
	parser *Parser
	// stored is set by [Parser.ParseStored].
	stored bool
	// at is the next token. furthest is the furthest one that broke off a phrase, and so may be a syntax error's place.
	at, furthest int
	// depth counts the expressions that are open, and params the '?' so far.
	depth, params int
	scope         queryScope
	locks         map[*ast.SelectLockInfo][]*ast.SelectLockInfo
	warnings      []*sqlerr.Error
	settings      []sysvar.Override
	// program is set within the definition of a stored program.
	program *program
	// laterError is the first fault that is not one of syntax. As in MySQL, a later syntax error comes before it.
	laterError error
}

// A failure is the panic that ends the reading.
type failure struct{ err error }

// wholeText reads a text that must be one statement.
func (r *reader) wholeText() (node ast.StmtNode, err error) {
	if len(r.tokens) == 0 {
		return &Empty{}, nil
	}
	err = r.attempt(func() {
		node = r.statement()
		for r.skip(";") {
		}
		r.require(r.kind(r.at) == tokenEnd)
	})
	return node, cmp.Or(err, r.laterError)
}

// fail ends the reading.
func (r *reader) fail(err error) { panic(failure{err}) }

// reject ends the reading with a syntax error.
func (r *reader) reject() { r.fail(r.syntaxError(max(r.at, r.furthest))) }

// unsupported ends the reading at the first sign of a missing feature, whose grammar we need not know.
func (r *reader) unsupported(feature string) { r.fail(sqlerr.Unsupported(feature)) }

// failLater fails the statement once all of it has been read.
func (r *reader) failLater(err error) {
	if r.laterError == nil {
		r.laterError = err
	}
}

func (r *reader) warn(warning *sqlerr.Error) {
	if len(r.warnings) < maxWarnings {
		r.warnings = append(r.warnings, warning)
	}
}

func (r *reader) require(ok bool) {
	if !ok {
		r.reject()
	}
}

// next returns the next token if it is a keyword or a symbol.
func (r *reader) next() string { return r.word(r.at) }

// is reports whether the next token is one of the given ones.
func (r *reader) is(wants ...string) bool { return slices.Contains(wants, r.next()) }

func (r *reader) isKind(kind tokenKind) bool { return r.kind(r.at) == kind }

func (r *reader) isName() bool { return r.isNameAt(r.at) }

// atEnd reports whether the statement has no more tokens.
func (r *reader) atEnd() bool { return r.isKind(tokenEnd) || r.is(";") }

// follows reports whether a phrase comes next.
func (r *reader) follows(phrase ...string) bool {
	for n, want := range phrase {
		if r.word(r.at+n) != want {
			r.furthest = max(r.furthest, r.at+n)
			return false
		}
	}
	return true
}

// advance passes the next token.
func (r *reader) advance() {
	r.write(r.text(r.at))
	r.at++
}

// accept passes a phrase if it comes next.
func (r *reader) accept(phrase ...string) bool {
	if !r.follows(phrase...) {
		return false
	}
	for range phrase {
		r.advance()
	}
	return true
}

// acceptAny passes one of the given tokens if it comes next.
func (r *reader) acceptAny(wants ...string) bool {
	if !r.is(wants...) {
		return false
	}
	r.advance()
	return true
}

// skip is accept for a phrase that TiDB's parser is not to see.
func (r *reader) skip(phrase ...string) bool {
	if !r.follows(phrase...) {
		return false
	}
	r.at += len(phrase)
	return true
}

func (r *reader) expect(phrase ...string) { r.require(r.accept(phrase...)) }

// expectAny passes one of the given tokens, and returns it.
func (r *reader) expectAny(wants ...string) string {
	r.require(r.acceptAny(wants...))
	return r.word(r.at - 1)
}

// choose passes a keyword that has an entry in the table, and returns the entry.
func choose[T any](r *reader, table map[string]T) T {
	entry, ok := table[r.next()]
	r.require(ok)
	r.advance()
	return entry
}

// list reads comma-separated items.
func (r *reader) list(item func()) {
	item()
	for r.accept(",") {
		item()
	}
}

// listOf reads comma-separated items, and returns them.
func listOf[T any](r *reader, item func() T) (items []T) {
	r.list(func() { items = append(items, item()) })
	return items
}

// parenthesized reads something between parentheses.
func (r *reader) parenthesized(content func()) {
	r.expect("(")
	content()
	r.expect(")")
}

// parenthesizedList reads "(a, b)", or "()" if that may be.
func (r *reader) parenthesizedList(item func(), mayBeEmpty bool) {
	r.expect("(")
	if !mayBeEmpty || !r.is(")") {
		r.list(item)
	}
	r.expect(")")
}

// number reads an integer of at most the given number of bits.
func (r *reader) number(bits int) uint64 {
	n, err := strconv.ParseUint(r.text(r.at), 10, bits)
	r.require(err == nil && r.isKind(tokenInteger))
	r.advance()
	return n
}

package value

import "strings"

// A Mode is a set of sql_mode flags.
type Mode uint32

// The flags, in the order in which MySQL prints them.
const (
	ModeRealAsFloat Mode = 1 << iota
	ModePipesAsConcat
	ModeANSIQuotes
	ModeIgnoreSpace
	ModeOnlyFullGroupBy
	ModeNoUnsignedSubtraction
	ModeNoDirInCreate
	ModeANSI
	ModeNoAutoValueOnZero
	ModeNoBackslashEscapes
	ModeStrictTransTables
	ModeStrictAllTables
	ModeNoZeroInDate
	ModeNoZeroDate
	ModeAllowInvalidDates
	ModeErrorForDivisionByZero
	ModeTraditional
	ModeHighNotPrecedence
	ModeNoEngineSubstitution
	ModePadCharToFullLength
	ModeTimeTruncateFractional

	// ModeStrict is either strict flag, since every table is transactional.
	ModeStrict = ModeStrictTransTables | ModeStrictAllTables
	// DefaultMode is MySQL 8.4's.
	DefaultMode = ModeOnlyFullGroupBy | ModeStrictTransTables | ModeNoZeroInDate | ModeNoZeroDate |
		ModeErrorForDivisionByZero | ModeNoEngineSubstitution
)

var modeNames = [...]string{
	"REAL_AS_FLOAT", "PIPES_AS_CONCAT", "ANSI_QUOTES", "IGNORE_SPACE", "ONLY_FULL_GROUP_BY",
	"NO_UNSIGNED_SUBTRACTION", "NO_DIR_IN_CREATE", "ANSI", "NO_AUTO_VALUE_ON_ZERO", "NO_BACKSLASH_ESCAPES",
	"STRICT_TRANS_TABLES", "STRICT_ALL_TABLES", "NO_ZERO_IN_DATE", "NO_ZERO_DATE", "ALLOW_INVALID_DATES",
	"ERROR_FOR_DIVISION_BY_ZERO", "TRADITIONAL", "HIGH_NOT_PRECEDENCE", "NO_ENGINE_SUBSTITUTION",
	"PAD_CHAR_TO_FULL_LENGTH", "TIME_TRUNCATE_FRACTIONAL",
}

// impliedModes expands the two combination modes.
var impliedModes = map[Mode]Mode{
	ModeANSI: ModeRealAsFloat | ModePipesAsConcat | ModeANSIQuotes | ModeIgnoreSpace | ModeOnlyFullGroupBy,
	ModeTraditional: ModeStrict | ModeNoZeroInDate | ModeNoZeroDate | ModeErrorForDivisionByZero |
		ModeNoEngineSubstitution,
}

// modeBits are the positions of the flags in the number that MySQL takes for sql_mode.
var modeBits = [len(modeNames)]int{0, 1, 2, 3, 5, 6, 7, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 29, 30, 31, 32}

// ModeOfNumber reads such a number, and reports whether all its bits are known.
func ModeOfNumber(n uint64) (mode Mode, known bool) {
	for i, bit := range modeBits {
		if n&(1<<bit) != 0 {
			mode |= 1 << i
			n &^= 1 << bit
		}
	}
	return mode, n == 0
}

// Number reverses ModeOfNumber.
func (m Mode) Number() (n uint64) {
	for i, bit := range modeBits {
		if m.Has(1 << i) {
			n |= 1 << bit
		}
	}
	return n
}

// ParseMode reads a value of sql_mode. It also returns the first name that it does not know.
func ParseMode(list string) (mode Mode, unknown string) {
names:
	for name := range strings.SplitSeq(strings.TrimRight(list, " "), ",") {
		for i, known := range modeNames {
			if strings.EqualFold(name, known) {
				mode |= 1<<i | impliedModes[1<<i]
				continue names
			}
		}
		if name != "" {
			return 0, name
		}
	}
	return mode, ""
}

// Has reports whether any of the flags is set.
func (m Mode) Has(flags Mode) bool { return m&flags != 0 }

func (m Mode) String() string {
	var names []string
	for i, name := range modeNames {
		if m.Has(1 << i) {
			names = append(names, name)
		}
	}
	return strings.Join(names, ",")
}

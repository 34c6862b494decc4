package value

import "time"

// Signatures that are settled but not yet implemented. Each moves to its own file with its body.

// A DateTime is a calendar date and a time of day. Its date parts may be zero.
type DateTime struct{ Year, Month, Day, Hour, Minute, Second, Micro int }

// DateValue makes a DATE.
func (d DateTime) DateValue() Value { panic("declared") }

// Value makes a DATETIME that shows scale digits of the second.
func (d DateTime) Value(scale int) Value { panic("declared") }

// DateTimeOf returns the wall clock of t.
func DateTimeOf(t time.Time) DateTime { panic("declared") }

// DateTime returns the parts of a KindDate or KindDateTime.
func (v Value) DateTime() DateTime { panic("declared") }

// Instant returns the moment that a KindDate or KindDateTime means in zone.
func (v Value) Instant(zone *time.Location) time.Time { panic("declared") }

// Time makes a TIME that shows scale digits of the second.
func Time(d time.Duration, scale int) Value { panic("declared") }

// Duration returns the span in a KindTime.
func (v Value) Duration() time.Duration { panic("declared") }

// ToDateTime reads a non-NULL value as a KindDate or KindDateTime; bad data gives NULL.
func (c *Context) ToDateTime(v Value) Value { panic("declared") }

// ToTime reads a non-NULL value as a KindTime; bad data gives NULL.
func (c *Context) ToTime(v Value) Value { panic("declared") }

// LoadZone finds a time zone by offset or name, or SYSTEM.
func LoadZone(name string) (*time.Location, error) { panic("declared") }

// The temporal and JSON arms of the generic functions.

func (v Value) appendTemporalText(buf []byte) []byte { panic("declared") }
func (v Value) temporalAsDecimal() Decimal           { panic("declared") }
func (c *Context) convertTemporal(v Value, to *Type) Value {
	panic("declared")
}

func (c *Context) storeTemporal(v Value, to *Type, column string, row int) Value {
	panic("declared")
}

// temporalOrdinal is the integer, in UTC for a TIMESTAMP, that keys and rows hold.
func (v Value) temporalOrdinal(t *Type) int64                         { panic("declared") }
func temporalFromOrdinal(n int64, t *Type, zone *time.Location) Value { panic("declared") }

// ParseJSON makes a KindJSON from its text.
func ParseJSON(text string) (Value, error) { panic("declared") }

func (v Value) appendJSONText(buf []byte) []byte { panic("declared") }
func (v Value) appendJSONKey(buf []byte) []byte  { panic("declared") }
func compareJSON(a, b Value) int                 { panic("declared") }

// jsonScalar unwraps a JSON number, string, boolean or time into the SQL value that it holds.
func (v Value) jsonScalar() (Value, bool)                         { panic("declared") }
func (c *Context) convertJSON(v Value, from *Type) (Value, error) { panic("declared") }
func (c *Context) storeJSON(v Value, from *Type, column string) (Value, error) {
	panic("declared")
}

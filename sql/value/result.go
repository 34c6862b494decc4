package value

// A Result is how a statement ended.
type Result struct {
	AffectedRows, InsertID uint64
	Info                   string
}

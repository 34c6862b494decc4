package catalog

import (
	"slices"

	"github.com/percolite/percolite/sql/sqlerr"
)

// ErrNoFullText is raised for a full-text index or search on a kind of table that can have none.
var ErrNoFullText = sqlerr.Define(1214, "HY000", "The used table type doesn't support FULLTEXT indexes")

// An IndexKind says which entries an index has for a row.
type IndexKind uint8

// The kinds. They are stored: add new ones at the end. Only an OrderedIndex gives values or an order. The others
// have any number of entries for a row, and only lead to rows.
const (
	// OrderedIndex has one entry for each row, in the order of its parts.
	OrderedIndex IndexKind = iota
	// FullTextIndex has one for each distinct word in its parts.
	FullTextIndex
	// MultiValuedIndex has one for each distinct element of the array in one of its parts.
	MultiValuedIndex
	// SpatialIndex has one for each of the few cells that cover the geometry in its only part.
	SpatialIndex
)

// TextOptions say which words a full-text index holds. They are fixed when the index is made.
type TextOptions struct {
	// Ngram, unless zero, makes a word of each run of so many characters.
	Ngram int `json:",omitempty"`
	// Shortest and Longest bound the characters of other words.
	Shortest, Longest int
	// Stopwords are in lower case.
	Stopwords map[string]bool `json:",omitempty"`
}

// ArrayPart returns the position among the parts of a multi-valued index of the one that holds an array, or -1.
func (t *Table) ArrayPart(index *Index) int {
	return slices.IndexFunc(index.Parts, func(part IndexPart) bool { return t.Columns[part.Column].Element != nil })
}

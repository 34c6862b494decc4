package catalog

// ParentPositions returns where in parent the key's columns are, or nil if one is missing.
func (key *ForeignKey) ParentPositions(parent *Table) []int {
	positions := make([]int, len(key.ParentColumns))
	for i, name := range key.ParentColumns {
		if positions[i] = parent.FindColumn(name); positions[i] < 0 {
			return nil
		}
	}
	return positions
}

// ParentIndex returns the index of parent that the key refers to, or nil.
func (key *ForeignKey) ParentIndex(parent *Table) *Index {
	if positions := key.ParentPositions(parent); positions != nil {
		return parent.IndexOn(positions)
	}
	return nil
}

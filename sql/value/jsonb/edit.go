package jsonb

import "slices"

// Each edit takes a path that selects at most one part, and returns a new
// document. A path that leads nowhere changes nothing.

// Update replaces the part of j that the path selects with the result of change.
func (path Path) Update(j Doc, change func(old Doc) Doc) Doc {
	for i, leg := range path {
		if from, to := leg.span(j); from < to {
			return j.withChild(from, path[i+1:].Update(j.At(from), change))
		}
		if !leg.wraps(j) {
			return j
		}
	}
	return change(j)
}

func (j Doc) withChild(i int, child Doc) Doc {
	if j.Type() == Object {
		i = 2*i + 1
	}
	items := j.items()
	items[i] = child
	return newContainer(j.Type(), items)
}

// updateParent is Update for the container that the last leg of a non-empty path looks into.
func (path Path) updateParent(j Doc, change func(parent Doc, last pathLeg) Doc) Doc {
	last := len(path) - 1
	return path[:last].Update(j, func(parent Doc) Doc { return change(parent, path[last]) })
}

// Add puts part where the path selects nothing yet: in a new member, or at the nearer end of an array.
func (path Path) Add(j, part Doc) Doc {
	if path.First(j) != "" {
		return j
	}
	return path.updateParent(j, func(parent Doc, last pathLeg) Doc {
		switch {
		case last.kind == cellLeg:
			return last.insertInto(parent.Elements(), part)
		case parent.Type() == Object:
			return NewObject(append(parent.Members(), Member{last.key, part})...)
		}
		return parent
	})
}

func (leg pathLeg) insertInto(elements []Doc, part Doc) Doc {
	position := min(max(leg.first.in(len(elements)), 0), len(elements))
	return NewArray(slices.Insert(elements, position, part)...)
}

// EndsInCell reports whether the last leg is a position in an array.
func (path Path) EndsInCell() bool { return len(path) > 0 && path[len(path)-1].kind == cellLeg }

// InsertCell shifts the elements of an array to put part where a path that EndsInCell points.
func (path Path) InsertCell(j, part Doc) Doc {
	return path.updateParent(j, func(parent Doc, last pathLeg) Doc {
		if parent.Type() != Array {
			return parent
		}
		return last.insertInto(parent.Elements(), part)
	})
}

// Remove drops the part that the path selects, unless that is the whole.
func (path Path) Remove(j Doc) Doc {
	// Last legs that only take a value for an array of itself select that same value.
	end, part := 0, j
	for i, leg := range path {
		if !leg.wraps(part) {
			end = i + 1
		}
		part = path[i : i+1].First(part)
		if part == "" {
			return j
		}
	}
	path = path[:end]
	if end == 0 {
		return j
	}
	return path.updateParent(j, func(parent Doc, last pathLeg) Doc {
		from, to := last.span(parent)
		if parent.Type() == Object {
			from, to = 2*from, 2*to
		}
		return newContainer(parent.Type(), slices.Delete(parent.items(), from, to))
	})
}

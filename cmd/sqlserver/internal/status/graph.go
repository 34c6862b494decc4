package status

import (
	"fmt"
	"slices"
)

// The sizes in a drawn graph.
const (
	nodeWidth, nodeHeight = 290, 66
	columnGap             = 70
	columnStep, rowStep   = nodeWidth + columnGap, nodeHeight + 16
)

// A graph is the wait-for graph, laid out so that arrows point left: those who
// wait for nobody are in the first column, and each waiter is right of all that it waits for.
type graph struct {
	Width, Height int
	Nodes         []*node
	Arrows        []string // SVG paths
}

type node struct {
	connection
	// Wants is empty unless the connection is waiting.
	Wants string
	X, Y  int

	holders, waiters []*node
	column           int
	measured, placed bool
}

// A connection is a row of the process list.
type connection struct{ ID, User, Statement string }

// A wait is a row of DATA_LOCK_WAITS.
type wait struct{ waiter, holder, wants string }

func newGraph(waits []wait, connections map[string]connection) graph {
	var g graph
	nodeOf := func(id string) *node {
		i := slices.IndexFunc(g.Nodes, func(n *node) bool { return n.ID == id })
		if i < 0 {
			c := connections[id]
			c.ID = id
			i, g.Nodes = len(g.Nodes), append(g.Nodes, &node{connection: c})
		}
		return g.Nodes[i]
	}
	for _, w := range waits {
		holder, waiter := nodeOf(w.holder), nodeOf(w.waiter)
		waiter.Wants, waiter.holders, holder.waiters = w.wants, append(waiter.holders, holder), append(holder.waiters, waiter)
	}
	for _, n := range g.Nodes {
		n.measure()
	}
	byColumn := func(a, b *node) int { return a.column - b.column }
	for _, n := range slices.SortedStableFunc(slices.Values(g.Nodes), byColumn) {
		g.place(n)
	}
	for _, n := range g.Nodes {
		for _, holder := range n.holders {
			g.Arrows = append(g.Arrows, arrow(n, holder))
		}
	}
	return g
}

// arrow bends only between columns. It passes any column in its way between two rows.
func arrow(waiter, holder *node) string {
	bend := func(x, fromY, toY int) string {
		return fmt.Sprintf("C%d %d %d %d %d %d", x-columnGap/2, fromY, x-columnGap/2, toY, x-columnGap, toY)
	}
	x, y := waiter.X, waiter.Y+nodeHeight/2
	path := fmt.Sprintf("M%d %d", x, y)
	if last := holder.X + columnStep; x > last {
		between := waiter.Y + (nodeHeight+rowStep)/2
		path, x, y = fmt.Sprintf("%s%sH%d", path, bend(x, y, between), last), last, between
	}
	return path + bend(x, y, holder.Y+nodeHeight/2)
}

// Fits reports whether the graph stays legible if it is shrunk to the page's width.
func (g graph) Fits() bool { return g.Width <= 5*columnStep }

// measure finds the node's column. It ends even on a cycle, which a cluster can show for a moment.
func (n *node) measure() int {
	if !n.measured {
		n.measured = true
		for _, holder := range n.holders {
			n.column = max(n.column, holder.measure()+1)
		}
	}
	return n.column
}

// place puts a node in the next free row, its first waiter beside it and the others below that one.
func (g *graph) place(n *node) {
	if n.placed {
		return
	}
	n.placed, n.X, n.Y = true, n.column*columnStep, g.Height
	g.Width = max(g.Width, n.X+nodeWidth)
	for _, waiter := range n.waiters {
		g.place(waiter)
	}
	g.Height = max(g.Height, n.Y+rowStep)
}

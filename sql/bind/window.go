package bind

import (
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/builtin"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

const (
	// maxWindows is MySQL's limit for one SELECT.
	maxWindows    = 127
	unnamedWindow = "<unnamed window>"
)

// windowing is the part of a block that becomes its Window nodes.
type windowing struct {
	// named holds the windows of the WINDOW clause by lower-case name; nil marks one that is being bound.
	named map[string]*plan.Window
	// windows are those that functions use, each once.
	windows     []*plan.Window
	windowCalls int
}

func (b *binder) namedWindows(blk *block) {
	specs := blk.node.WindowSpecs
	if len(specs) == 0 {
		return
	}
	if len(specs) > maxWindows {
		throw(errTooManyWindows.New(len(specs), maxWindows))
	}
	blk.named = map[string]*plan.Window{}
	for i := range specs {
		if blk.windowSpec(specs[i].Name) != &specs[i] {
			throw(errDuplicateWindow.New(specs[i].Name.O))
		}
		b.namedWindow(blk, specs[i].Name)
	}
}

func (blk *block) windowSpec(name ast.CIStr) *ast.WindowSpec {
	if blk.node != nil {
		for i := range blk.node.WindowSpecs {
			if spec := &blk.node.WindowSpecs[i]; spec.Name.L == name.L {
				return spec
			}
		}
	}
	throw(errNoSuchWindow.New(name.O))
	return nil
}

func (b *binder) namedWindow(blk *block, name ast.CIStr) *plan.Window {
	w, seen := blk.named[name.L]
	if !seen {
		spec := blk.windowSpec(name)
		blk.named[name.L] = nil
		w = b.window(blk, spec, spec.Name.O)
		blk.named[name.L] = w
	}
	if w == nil {
		throw(errWindowCycle.New())
	}
	return w
}

// window binds a window's definition, as a node without input or calls.
func (b *binder) window(blk *block, spec *ast.WindowSpec, name string) *plan.Window {
	w := &plan.Window{}
	if spec.Ref.O != "" {
		parent := b.namedWindow(blk, spec.Ref)
		switch {
		case spec.PartitionBy != nil:
			throw(errChildPartitions.New())
		case blk.windowSpec(spec.Ref).Frame != nil:
			throw(errParentHasFrame.New(spec.Ref.O))
		case spec.OrderBy != nil && parent.Order != nil:
			throw(errChildReorders.New(name, spec.Ref.O))
		}
		w.Partition, w.Order = slices.Clone(parent.Partition), slices.Clone(parent.Order)
	}
	if spec.PartitionBy != nil {
		for _, key := range b.windowKeys(blk, spec.PartitionBy.Items, inWindowPartition, name) {
			w.Partition = append(w.Partition, key.Expr)
		}
	}
	if spec.OrderBy != nil {
		w.Order = b.windowKeys(blk, spec.OrderBy.Items, inWindowOrder, name)
	}
	w.Frame = b.frame(blk, spec.Frame, w.Order, name)
	return w
}

func (b *binder) windowKeys(blk *block, list []*ast.ByItem, c clause, name string) []builtin.SortKey {
	keys := make([]builtin.SortKey, len(list))
	for i, by := range list {
		s := blk.scope(c)
		s.window = name
		switch parse.Bare(by.Expr).(type) {
		case *ast.PositionExpr:
			throw(errWindowByPosition.New(name))
		case *ast.ColumnNameExpr:
			// MySQL takes an alias here only within a larger expression.
			s.hidesAliases = true
		}
		first := len(b.references)
		keys[i] = builtin.SortKey{Expr: b.overGroups(s, b.expr(s, by.Expr), first, i+1), Descending: by.Desc}
		for j := first; j < len(b.references); j++ {
			r := &b.references[j]
			r.inWindowKey = r.inWindowKey || r.block == blk
		}
	}
	return keys
}

func (b *binder) frame(blk *block, n *ast.FrameClause, order []builtin.SortKey, name string) plan.Frame {
	if n == nil {
		if len(order) == 0 {
			return plan.Frame{End: plan.FrameBound{Kind: plan.UnboundedFollowing}}
		}
		return plan.Frame{End: plan.FrameBound{Kind: plan.CurrentRow}}
	}
	if n.Type == ast.Groups {
		throw(sqlerr.Unsupported("GROUPS"))
	}
	f := plan.Frame{Rows: n.Type == ast.Rows}
	f.Start.Kind, f.End.Kind = boundKind(&n.Extent.Start), boundKind(&n.Extent.End)
	switch {
	case f.Start.Kind == plan.UnboundedFollowing:
		throw(errFrameStart.New(name))
	case f.End.Kind == plan.UnboundedPreceding:
		throw(errFrameEnd.New(name))
	case f.Start.Kind > f.End.Kind:
		throw(errFrameBound.New(name))
	}
	complete := func(bound *plan.FrameBound, n *ast.FrameBound) {
		if bound.Kind != plan.Preceding && bound.Kind != plan.Following {
			return
		}
		bound.Offset = b.frameDistance(blk, n, f.Rows, name)
		if !f.Rows {
			b.rangeBound(bound, n.Unit, order, name)
		}
	}
	complete(&f.Start, &n.Extent.Start)
	complete(&f.End, &n.Extent.End)
	return f
}

func boundKind(n *ast.FrameBound) plan.BoundKind {
	switch {
	case n.Type == ast.CurrentRow:
		return plan.CurrentRow
	case n.Type == ast.Preceding && n.UnBounded:
		return plan.UnboundedPreceding
	case n.Type == ast.Preceding:
		return plan.Preceding
	case n.UnBounded:
		return plan.UnboundedFollowing
	}
	return plan.Following
}

func (b *binder) frameDistance(blk *block, n *ast.FrameBound, rows bool, name string) expr.Expr {
	first := len(b.references)
	distance := b.expr(blk.scope(inWhere), n.Expr)
	_, parameter := distance.(*expr.Param)
	negated, _ := parse.Bare(n.Expr).(*ast.UnaryOperationExpr)
	switch t := distance.Type(); {
	case rows && n.Unit != ast.TimeUnitInvalid:
		throw(errIntervalInRows.New(name))
	case len(b.references) > first:
		throw(errBoundNotConstant.New(name))
	case parameter:
	case t.Code == value.TypeNull || negated != nil || rows && !t.IsInteger():
		throw(errFrameBound.New(name))
	}
	return distance
}

// rangeBound turns the distance in bound.Offset into the value of the order key at that distance.
func (b *binder) rangeBound(bound *plan.FrameBound, unit ast.TimeUnitType, order []builtin.SortKey, name string) {
	if len(order) != 1 {
		throw(errRangeOrder.New(name))
	}
	key, distance := order[0].Expr, bound.Offset
	add, subtract := expr.OpAdd, expr.OpSub
	args := []expr.Expr{key, distance}
	switch t := key.Type(); {
	case t.IsTemporal() && unit == ast.TimeUnitInvalid:
		throw(errRangeOverTime.New(name))
	case t.IsTemporal():
		add, subtract, args = ast.DateAdd, ast.DateSub, append(args, b.constant(value.Text(unit.String())))
	case !t.IsNumber() && t.Code != value.TypeYear && t.Code != value.TypeBit:
		throw(errRangeOrder.New(name))
	case unit != ast.TimeUnitInvalid:
		throw(errRangeOverNumber.New(name))
	case t.Code >= value.TypeBit ||
		t.IsInteger() && (t.Unsigned || t.Code == value.TypeBigInt || distance.Type().Unsigned):
		// The bound may lie outside the key's type.
		args[0] = expr.Convert(key, value.DecimalType(20, 0))
	}
	if (bound.Kind == plan.Following) == order[0].Descending {
		add = subtract
	}
	bound.Offset = b.call(add, args...)
	bound.Key = expr.Convert(key, bound.Offset.Type())
}

func (b *binder) windowFunction(s *scope, n *ast.WindowFuncExpr) expr.Expr {
	blk, name := s.block, strings.ToLower(n.Name)
	checkWindowFunction(s, n, name)
	inner := *s
	inner.inWindow = true
	args := make([]expr.Expr, len(n.Args))
	for i, arg := range n.Args {
		args[i] = blk.withGroupKeys(b.expr(&inner, arg))
		if args[i].Type().Boolean {
			args[i] = materialized(args[i])
		}
	}
	roundQuotients(args)
	if countsRows(name, args) {
		args = nil
	}
	var w *plan.Window
	if n.Spec.OnlyAlias {
		w = b.namedWindow(blk, n.Spec.Name)
	} else {
		w = b.window(blk, &n.Spec, unnamedWindow)
	}
	w = blk.share(w)
	call := must(builtin.NewWindowFunction(b.Settings.Settings, name, args...))
	result := b.newColumn(call.Typ, callText(name, false, args)+" OVER ()")
	w.Calls, w.CallSlots = append(w.Calls, call), append(w.CallSlots, result.Slot)
	blk.windowCalls++
	b.references = append(b.references, reference{block: blk})
	return result
}

func checkWindowFunction(s *scope, n *ast.WindowFuncExpr, name string) {
	s.rejectGroupingOn()
	switch {
	case n.Distinct:
		throw(sqlerr.Unsupported("<window function>(DISTINCT ..)"))
	case n.IgnoreNull:
		throw(sqlerr.Unsupported("IGNORE NULLS"))
	case n.FromLast:
		throw(sqlerr.Unsupported("FROM LAST"))
	case name == ast.AggFuncGroupConcat:
		throw(sqlerr.Unsupported("group_concat as window function"))
	case s.window != "":
		throw(errWindowInWindow.New(s.window))
	case s.clause != inSelectList && s.clause != inOrderBy || s.inAggregate || s.inWindow:
		throw(sqlerr.MisplacedWindow.New(name))
	}
}

// windowsFollowOrder reports whether the block's windows see their rows in the order of its ORDER BY. As in MySQL,
// they do if none sorts for itself, the block has no groups, and the order does not depend on their results.
func (blk *block) windowsFollowOrder() bool {
	if len(blk.windows) == 0 || len(blk.order) == 0 || blk.aggregated() {
		return false
	}
	var results plan.SlotSet
	for _, w := range blk.windows {
		if len(w.Partition) > 0 || len(w.Order) > 0 {
			return false
		}
		results.Add(w.CallSlots...)
	}
	return expr.All(blk.order, func(key builtin.SortKey) bool { return !plan.ReadsAny(key.Expr, results) }) &&
		expr.All(blk.items, func(it item) bool { return it.stage != beforeSorting || !it.windowed })
}

// withEarlySort applies the block's ORDER BY, and computes the items that it names, beneath the windows.
func (blk *block) withEarlySort(input plan.Node) plan.Node {
	for i := range blk.items {
		if it := &blk.items[i]; it.stage == beforeSorting {
			it.stage = beforeWindows
		}
	}
	return withSort(blk.withItems(input, beforeWindows), blk.order)
}

// share returns the block's node for the window that w defines.
func (ws *windowing) share(w *plan.Window) *plan.Window {
	for _, other := range ws.windows {
		if other == w || slices.EqualFunc(w.Partition, other.Partition, sameValue) &&
			slices.EqualFunc(w.Order, other.Order, sameSortKey) &&
			w.Frame.Rows == other.Frame.Rows && sameBound(w.Frame.Start, other.Frame.Start) &&
			sameBound(w.Frame.End, other.Frame.End) {
			return other
		}
	}
	ws.windows = append(ws.windows, w)
	if len(ws.windows) > maxWindows {
		throw(errTooManyWindows.New(len(ws.windows), maxWindows))
	}
	return w
}

func sameBound(a, b plan.FrameBound) bool { return a.Kind == b.Kind && expr.Equal(a.Offset, b.Offset) }

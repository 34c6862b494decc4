package explain

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/value"
)

// A tableStep is one row of a traditional EXPLAIN: how one table is read. Empty strings are NULL.
type tableStep struct {
	selectID          int
	selectType        string
	table, access     string
	partitions        []string
	possibleKeys      []string
	key               string
	keyParts, ref     []string
	keyLength         int
	rows, keptPercent float64
	extra             []string
}

// stepLister walks a plan, and lists its tables in the order in which they are joined.
type stepLister struct {
	steps      []*tableStep
	selects    int
	subqueries subqueryList
	// queued are the subqueries that have been met and are yet to be listed.
	queued []*plan.Subquery
	// values has the statement's parameters, or is nil if they are another connection's.
	values *expr.Env
}

// A selectBlock is the SELECT that a table belongs to.
type selectBlock struct {
	id   int
	kind string
}

func listSteps(p *plan.Plan, values *expr.Env) []*tableStep {
	l := &stepLister{subqueries: subqueryList{}, values: values}
	top, verb := l.newBlock("PRIMARY"), strings.ToUpper(verbOf(p.Statement))
	if insert, ok := p.Statement.(*plan.Insert); ok {
		l.steps = append(l.steps, &tableStep{
			selectID: top.id, selectType: verb, table: insert.Alias, access: "ALL",
			partitions: l.partitionsOf(insert.TableRef, nil),
		})
	}
	if root := *p.Statement.Source(); root != nil {
		l.list(root, top)
	}
	l.queued = append(l.queued, l.subqueries.ofStatement(p.Statement)...)
	for i := 0; i < len(l.queued); i++ {
		s, kind := l.queued[i], "SUBQUERY"
		if len(s.Outer) > 0 {
			kind = "DEPENDENT SUBQUERY"
		}
		l.list(s.Root, l.newBlock(kind))
		l.queued = append(l.queued, l.subqueries.ofResult(s)...)
	}
	targets := plan.TargetsOf(p.Statement)
	for _, step := range l.steps {
		isTarget := slices.ContainsFunc(targets, func(ref *plan.TableRef) bool { return ref.Alias == step.table })
		if step.selectID == top.id && isTarget {
			step.selectType = verb
		} else if l.selects == 1 && step.selectType == top.kind {
			step.selectType = "SIMPLE"
		}
	}
	return l.steps
}

func (l *stepLister) newBlock(kind string) selectBlock {
	l.selects++
	return selectBlock{l.selects, kind}
}

// list adds the steps of n, of which there is at least one.
func (l *stepLister) list(n plan.Node, block selectBlock) {
	first := len(l.steps)
	switch n := n.(type) {
	case *plan.Scan:
		l.steps = append(l.steps, stepOf(n, block))
	case *plan.Partitioned:
		l.list(n.Input, block)
		l.steps[first].partitions = l.partitionsOf(n.Scan().TableRef, n.Test)
	case *plan.Values:
		l.steps = append(l.steps,
			&tableStep{selectID: block.id, selectType: block.kind, extra: []string{"No tables used"}})
	case *plan.JSONTable:
		l.steps = append(l.steps,
			&tableStep{
				selectID: block.id, selectType: block.kind, table: n.Alias, access: "ALL",
				extra: []string{"Table function: json_table"},
			})
	case *plan.PreviousRound:
		l.steps = append(l.steps, &tableStep{selectID: block.id, selectType: block.kind, extra: []string{"Recursive"}})
	case *plan.SetOperation, *plan.Recursion:
		for i, input := range n.Inputs() {
			if i > 0 {
				block = l.newBlock("UNION")
			}
			l.list(*input, block)
		}
	default:
		for _, input := range n.Inputs() {
			l.list(*input, block)
		}
		annotate(l.steps[first:], n)
	}
	l.queued = append(l.queued, l.subqueries.ofNode(n)...)
}

// annotate notes what a node does on the steps beneath it.
func annotate(steps []*tableStep, n plan.Node) {
	first, last := steps[0], steps[len(steps)-1]
	switch n := n.(type) {
	case *plan.Filter:
		scan, onScan := n.Input.(*plan.Scan)
		if onScan {
			last.keptPercent = min(100, 100*n.Rows/scan.Rows)
		}
		if !onScan || scan.Keys == nil || scan.Keys.Equalities() == nil ||
			len(n.Conditions) > len(scan.Keys.Conditions()) {
			last.extra = slices.Insert(slices.DeleteFunc(last.extra, func(s string) bool {
				return s == usingWhere
			}), 0, usingWhere)
		}
	case *plan.Materialize:
		first.note("Using join buffer (hash join)")
	case *plan.Aggregate:
		if len(n.GroupBy) > 0 && !n.Sorted {
			first.note("Using temporary")
		}
	case *plan.Distinct:
		first.note("Using temporary")
	case *plan.Sort, *plan.Window:
		first.note("Using filesort")
	}
}

const usingWhere = "Using where"

func (s *tableStep) note(extra string) {
	if !slices.Contains(s.extra, extra) {
		s.extra = append(s.extra, extra)
	}
}

func stepOf(n *plan.Scan, block selectBlock) *tableStep {
	step := &tableStep{
		selectID: block.id, selectType: block.kind, table: n.Alias, access: accessTypeOf(n), rows: max(1, n.Rows),
		keptPercent: 100,
	}
	for _, index := range n.Candidates {
		step.possibleKeys = append(step.possibleKeys, index.Name)
	}
	if source := n.OnlySource(); source != nil {
		step.access, step.key = "range", source.Index.Name
		if source.Search != nil {
			step.access, step.ref = "fulltext", []string{"const"}
		} else if source.Index.Kind == catalog.OrderedIndex {
			step.note("Using MRR")
		}
		return step
	}
	if n.Union != nil {
		step.access, step.key = "index_merge", strings.Join(step.possibleKeys, ",")
		for _, source := range n.Union {
			step.keyLength += stepOf(source, block).keyLength
		}
		step.note("Using " + mergeMethodOf(n) + "(" + step.key + ")")
		return step
	}
	if step.access == "ALL" {
		return step
	}
	parts := n.Index.Parts
	step.key = n.Index.Name
	if n.Keys != nil {
		parts = n.Keys.Parts
		for _, e := range n.Keys.Equalities() {
			step.ref = append(step.ref, describeRef(e))
		}
	}
	for _, part := range parts {
		step.keyParts = append(step.keyParts, n.Table.Columns[part.Column].Name)
		step.keyLength += keyPartLength(n.Table.Columns[part.Column].Type, part)
	}
	if n.Reverse {
		step.note("Backward index scan")
	}
	if method := indexMethodOf(n); method != "" {
		step.note(method)
	}
	return step
}

func accessTypeOf(n *plan.Scan) string {
	switch {
	case n.Leaps():
		return "range"
	case n.Keys == nil && (n.Index == nil || n.Index == n.Table.Indexes[0] && !n.Ordered):
		return "ALL"
	case n.Keys == nil:
		return "index"
	case n.Keys.IsSingle() && isIndexJoin(n):
		return "eq_ref"
	case n.Keys.IsSingle():
		return "const"
	case n.Keys.Equalities() != nil:
		return "ref"
	}
	return "range"
}

func describeRef(e expr.Expr) string {
	if column, ok := e.(*expr.Column); ok {
		return strings.ReplaceAll(column.Name, "`", "")
	}
	return "const"
}

// keyPartLength is the size that MySQL gives a key part, by which its users tell how many parts are in use.
func keyPartLength(t *value.Type, part catalog.IndexPart) (length int) {
	decimalBytes := func(digits int) int { return digits/9*4 + (digits%9+1)/2 }
	switch {
	case t.IsString():
		length = t.Length
		if part.Prefix > 0 {
			length = part.Prefix
		}
		length *= t.Collation.MaxCharBytes()
		if t.Code != value.TypeChar {
			length += 2
		}
	case t.Code == value.TypeDecimal:
		length = decimalBytes(t.Length-t.Scale) + decimalBytes(t.Scale)
	case t.Code == value.TypeBit:
		length = (t.Length + 7) / 8
	case t.IsTemporal():
		length = fixedKeyLength(t.Code) + (t.Scale+1)/2
	default:
		length = fixedKeyLength(t.Code)
	}
	if !t.NotNull {
		length++
	}
	return length
}

func fixedKeyLength(code value.Code) int {
	switch code {
	case value.TypeSmallInt:
		return 2
	case value.TypeMediumInt, value.TypeDate, value.TypeTime:
		return 3
	case value.TypeInt, value.TypeFloat, value.TypeTimestamp:
		return 4
	case value.TypeDateTime:
		return 5
	case value.TypeBigInt, value.TypeDouble:
		return 8
	}
	return 1
}

func explainTraditional(
	p *plan.Plan, values *expr.Env,
) (columns []value.ResultColumn, rows [][]value.Value, err error) {
	text := func(length int) *value.Type { return value.VarcharType(length, value.CollationSystem) }
	columns = []value.ResultColumn{
		{Name: "id", Type: value.BigIntType(true)}, {Name: "select_type", Type: text(19).WithNotNull(true)},
		{Name: "table", Type: text(64)}, {Name: "partitions", Type: text(4096)}, {Name: "type", Type: text(10)},
		{Name: "possible_keys", Type: text(4096)}, {Name: "key", Type: text(64)}, {Name: "key_len", Type: text(4096)},
		{Name: "ref", Type: text(1024)}, {Name: "rows", Type: value.BigIntType(true)},
		{Name: "filtered", Type: &value.Type{Code: value.TypeDouble, Length: 4, Scale: 2}},
		{Name: "Extra", Type: text(255)},
	}
	for _, step := range listSteps(p, values) {
		rows = append(rows, step.row())
	}
	return columns, rows, nil
}

func (s *tableStep) row() []value.Value {
	text := func(s string) value.Value {
		if s == "" {
			return value.Null
		}
		return value.Text(s)
	}
	var rows, kept value.Value
	if s.rows > 0 {
		rows, kept = value.Uint(uint64(math.Round(s.rows))),
			value.Double(math.Round(100*s.keptPercent)/100).WithScale(2)
	}
	return []value.Value{
		value.Uint(uint64(s.selectID)), text(s.selectType), text(s.table), text(strings.Join(s.partitions, ",")),
		text(s.access), text(strings.Join(s.possibleKeys, ",")), text(s.key), text(s.keyLengthText()),
		text(strings.Join(s.ref, ",")), rows, kept, text(strings.Join(s.extra, "; ")),
	}
}

func (s *tableStep) keyLengthText() string {
	if s.key == "" {
		return ""
	}
	return strconv.Itoa(s.keyLength)
}

package explain

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
)

// These follow the layout and the names of MySQL's FORMAT=JSON.
type (
	jsonSelect struct {
		Block *jsonBlock `json:"query_block"`
	}
	jsonBlock struct {
		SelectID   int          `json:"select_id"`
		Table      *jsonTable   `json:"table,omitempty"`
		NestedLoop []jsonJoined `json:"nested_loop,omitempty"`
		Subqueries []jsonSelect `json:"subqueries,omitempty"`
	}
	jsonJoined struct {
		Table *jsonTable `json:"table"`
	}
	jsonTable struct {
		Name         string   `json:"table_name,omitempty"`
		Partitions   []string `json:"partitions,omitempty"`
		AccessType   string   `json:"access_type,omitempty"`
		PossibleKeys []string `json:"possible_keys,omitempty"`
		Key          string   `json:"key,omitempty"`
		UsedKeyParts []string `json:"used_key_parts,omitempty"`
		KeyLength    string   `json:"key_length,omitempty"`
		Ref          []string `json:"ref,omitempty"`
		Rows         float64  `json:"rows_examined_per_scan,omitempty"`
		Filtered     string   `json:"filtered,omitempty"`
		UsingIndex   bool     `json:"using_index,omitempty"`
		Extra        []string `json:"extra,omitempty"`
	}
)

func explainJSON(p *plan.Plan, values *expr.Env) (string, error) {
	var blocks []*jsonBlock
	for _, step := range listSteps(p, values) {
		for len(blocks) < step.selectID {
			blocks = append(blocks, &jsonBlock{SelectID: len(blocks) + 1})
		}
		block := blocks[step.selectID-1]
		block.NestedLoop = append(block.NestedLoop, jsonJoined{step.asJSON()})
	}
	for i, block := range blocks {
		if len(block.NestedLoop) == 1 {
			block.Table, block.NestedLoop = block.NestedLoop[0].Table, nil
		}
		if i > 0 {
			blocks[0].Subqueries = append(blocks[0].Subqueries, jsonSelect{block})
		}
	}
	text, err := json.MarshalIndent(jsonSelect{blocks[0]}, "", "  ")
	return string(text), err
}

func (s *tableStep) asJSON() *jsonTable {
	t := &jsonTable{
		Name: s.table, AccessType: s.access, PossibleKeys: s.possibleKeys, Key: s.key, UsedKeyParts: s.keyParts,
		KeyLength: s.keyLengthText(), Ref: s.ref, Partitions: s.partitions, Rows: math.Round(s.rows),
		UsingIndex: slices.Contains(s.extra, "Using index"), Extra: s.extra,
	}
	if s.rows > 0 {
		t.Filtered = fmt.Sprintf("%.2f", s.keptPercent)
	}
	return t
}

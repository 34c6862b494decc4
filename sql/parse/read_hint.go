package parse

import (
	"slices"
	"strings"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/sysvar"
	"github.com/percolite/percolite/sql/value"
)

var (
	warnHintSyntax     = sqlerr.Define(1064, "42000", "Optimizer hint syntax error near '%.80s' at line 1")
	warnHintRepeated   = sqlerr.Define(3126, "HY000", "Hint SET_VAR(%s=%s)  is ignored as conflicting/duplicated")
	warnHintUnresolved = sqlerr.Define(3128, "HY000", "Unresolved name '%s' for SET_VAR hint")
	warnNotByHint      = sqlerr.Define(3637, "HY000", "Variable '%s' cannot be set using SET_VAR hint.")
)

// SET_VAR may name these variables. Those that tune MySQL cannot change a result, and Percolite lacks some of them.
var (
	tuningVariables = wordSet(`
		big_tables bulk_insert_buffer_size end_markers_in_json eq_range_index_dive_limit
		internal_tmp_mem_storage_engine join_buffer_size max_heap_table_size max_length_for_sort_data max_seeks_for_key
		optimizer_max_subgraph_pairs optimizer_prune_level optimizer_search_depth optimizer_switch range_alloc_block_size
		range_optimizer_max_mem_size read_buffer_size read_rnd_buffer_size secondary_engine_cost_threshold
		select_into_buffer_size select_into_disk_sync select_into_disk_sync_delay set_operations_buffer_size
		sort_buffer_size sql_buffer_result tmp_table_size unique_checks use_secondary_engine
		windowing_use_high_precision`)
	behaviourVariables = wordSet(`
		auto_increment_increment auto_increment_offset cte_max_recursion_depth default_table_encryption
		default_tmp_storage_engine div_precision_increment foreign_key_checks group_concat_max_len insert_id
		lock_wait_timeout max_error_count max_execution_time max_join_size max_points_in_geometry max_sort_length
		sql_auto_is_null sql_big_selects sql_mode sql_require_primary_key sql_safe_updates sql_select_limit time_zone
		timestamp updatable_views_with_limit xa_detach_on_prepare`)
)

// hint passes on the optimizer hints after the verb just read, and notes each SET_VAR. In a view, MySQL drops it.
func (r *reader) hint() {
	hint, given := r.hints[r.at-1]
	if !given {
		return
	}
	r.write(hint)
	s := scanner{sql: hint[len("/*+"):], mode: r.mode}
	for t := s.next(); t.kind != tokenEnd && !r.scope.view; t = s.next() {
		if !strings.EqualFold(s.sql[t.start:t.end], "set_var") {
			continue
		}
		name, v, ok := s.hintedSetting()
		if !ok {
			after := r.sql[r.tokens[r.at-1].end:]
			r.warn(warnHintSyntax.New(after[strings.Index(after, hint)+len("/*+")+int(s.last.start):]))
			return
		}
		r.addSetting(name, v)
	}
}

// hintedSetting reads "(name = value)".
func (s *scanner) hintedSetting() (name string, v value.Value, ok bool) {
	text := func(t token) string { return s.sql[t.start:t.end] }
	if text(s.next()) != "(" || s.next().kind != tokenWord && s.last.kind != tokenQuoted {
		return "", v, false
	}
	name = strings.ToLower(strings.Trim(text(s.last), "`"))
	if text(s.next()) != "=" {
		return "", v, false
	}
	switch t := s.next(); t.kind {
	case tokenString, tokenQuoted:
		v = value.Text(unquote(text(t), t.kind == tokenString))
		ok = v.Str() != ""
	case tokenWord:
		v, ok = value.Text(text(t)), true
		if size, isSize := sysvar.ParseSize(text(t)); isSize {
			v = value.Uint(size)
		}
	case tokenInteger, tokenDecimal:
		v, ok = s.signedNumber(t)
	}
	return name, v, ok && text(s.next()) == ")"
}

func (r *reader) addSetting(name string, v value.Value) {
	variable, err := sysvar.Lookup(name)
	switch {
	case tuningVariables[name] && (err != nil || r.program != nil):
	case behaviourVariables[name] && (err != nil || r.program != nil):
		r.unsupported("the hint SET_VAR(" + name + ") here")
	case err != nil:
		r.warn(warnHintUnresolved.New(name))
	case !tuningVariables[name] && !behaviourVariables[name]:
		r.warn(warnNotByHint.New(name))
	case slices.ContainsFunc(r.settings, func(s sysvar.Override) bool { return s.Variable == variable }):
		r.warn(warnHintRepeated.New(name, QuoteString(v.String())))
	default:
		r.settings = append(r.settings, sysvar.Override{Variable: variable, Value: v})
	}
}

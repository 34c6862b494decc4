package sysvar

import (
	"maps"
	"slices"
	"strings"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// The domains of variables for parts of MySQL that Percolite lacks. They refuse
// what MySQL refuses, and with error 1235 what would change a result.

var errUnknownEngine = sqlerr.Define(1286, "42000", "Unknown storage engine '%s'")

var storageEngines = textOf(func(name, text string) (string, error) {
	switch upper := strings.ToUpper(text); upper {
	case "INNODB", "INNOBASE":
		return "InnoDB", nil
	case "MYISAM":
		return "MyISAM", nil
	case "MEMORY", "HEAP":
		return "MEMORY", nil
	case "ARCHIVE", "CSV":
		return upper, nil
	case "BLACKHOLE", "MERGE", "MRG_MYISAM", "PERFORMANCE_SCHEMA":
		return "", sqlerr.Unsupported(name + " = " + text)
	}
	return "", errUnknownEngine.New(text)
})

// except refuses one value of a domain with error 1235.
func (d domain) except(unsupported string) domain {
	inner := d.normalize
	d.normalize = func(name string, v value.Value, diag *sqlerr.Diagnostics) (value.Value, error) {
		v, err := inner(name, v, diag)
		if err == nil && v.Str() == unsupported {
			err = sqlerr.Unsupported(name + " = " + unsupported)
		}
		return v, err
	}
	return d
}

const defaultSwitches = "index_merge=on,index_merge_union=on,index_merge_sort_union=on,index_merge_intersection=on," +
	"engine_condition_pushdown=on,index_condition_pushdown=on,mrr=on,mrr_cost_based=on,block_nested_loop=on," +
	"batched_key_access=off,materialization=on,semijoin=on,loosescan=on,firstmatch=on,duplicateweedout=on," +
	"subquery_materialization_cost_based=on,use_index_extensions=on,condition_fanout_filter=on,derived_merge=on," +
	"use_invisible_indexes=off,skip_scan=on,hash_join=on,subquery_to_derived=off,prefer_ordering_index=on," +
	"hypergraph_optimizer=off,derived_condition_pushdown=on,hash_set_operations=on"

// optimizerSwitches are changes to the flags, such as "mrr=off,skip_scan=default". See [changeSwitches].
var optimizerSwitches = textOf(func(name, text string) (string, error) {
	if text == "" {
		return text, nil
	}
	text = strings.ToLower(text)
	known, seen := switchesOf(defaultSwitches), map[string]bool{}
	for change := range strings.SplitSeq(text, ",") {
		flag, state, _ := strings.Cut(change, "=")
		valid := change == "default" || known[flag] != "" && slices.Contains([]string{"on", "off", "default"}, state)
		if !valid || seen[flag] {
			return "", errWrongValue.New(name, change)
		}
		seen[flag] = true
	}
	return text, nil
})

func switchesOf(text string) map[string]string {
	states := map[string]string{}
	for change := range strings.SplitSeq(text, ",") {
		flag, state, _ := strings.Cut(change, "=")
		states[flag] = state
	}
	return states
}

// changeSwitches returns all the flags of optimizer_switch, once valid changes are made to those that are current.
func changeSwitches(current, changes string) string {
	states, changed := switchesOf(current), switchesOf(changes)
	if _, resets := changed["default"]; resets {
		clear(states)
	}
	maps.Copy(states, changed)
	all := strings.Split(defaultSwitches, ",")
	for i, initial := range all {
		flag, _, _ := strings.Cut(initial, "=")
		if state := states[flag]; state == "on" || state == "off" {
			all[i] = flag + "=" + state
		}
	}
	return strings.Join(all, ",")
}

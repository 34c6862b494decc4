package builtin

import (
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/jsonb"
)

var (
	errJSONRootPath    = sqlerr.Define(3153, "42000", "The path expression '$' is not allowed in this context.")
	errJSONNotCell     = sqlerr.Define(3165, "42000", "A path expression is not a path to a cell in an array.")
	warnJSONMergeIsOld = sqlerr.Define(1287, "HY000", "'JSON_MERGE' is deprecated and will be removed in a future "+
		"release. Please use JSON_MERGE_PRESERVE/JSON_MERGE_PATCH instead")
)

// jsonEditor is a function that takes a document, and then paths each with a part to put there.
// Each edit sees those before it.
func jsonEditor(edit func(j jsonb.Doc, path jsonb.Path, part jsonb.Doc) (jsonb.Doc, error)) expr.Function {
	return withPairs(1, takes(asJSON), asText, func(x expr.Invocation, args []value.Value) (value.Value, error) {
		doc := args[0]
		for i := 1; i < len(args) && !doc.IsNull(); i += 2 {
			path, err := singlePath(x, args, i)
			if err != nil {
				return value.Null, err
			}
			edited, err := edit(doc.JSON(), path, args[i+1].JSON())
			if err != nil {
				return value.Null, err
			}
			if doc, err = document(x, edited); err != nil {
				return value.Null, err
			}
		}
		return doc, nil
	})
}

func setJSON(j jsonb.Doc, path jsonb.Path, part jsonb.Doc) (jsonb.Doc, error) {
	if path.First(j) == "" {
		return insertJSON(j, path, part)
	}
	return replaceJSON(j, path, part)
}

func insertJSON(j jsonb.Doc, path jsonb.Path, part jsonb.Doc) (jsonb.Doc, error) {
	return path.Add(j, part), nil
}

func replaceJSON(j jsonb.Doc, path jsonb.Path, part jsonb.Doc) (jsonb.Doc, error) {
	return path.Update(j, func(jsonb.Doc) jsonb.Doc { return part }), nil
}

func appendToJSONArray(j jsonb.Doc, path jsonb.Path, part jsonb.Doc) (jsonb.Doc, error) {
	return path.Update(j, func(old jsonb.Doc) jsonb.Doc { return jsonb.NewArray(append(old.Elements(), part)...) }), nil
}

func insertInJSONArray(j jsonb.Doc, path jsonb.Path, part jsonb.Doc) (jsonb.Doc, error) {
	if !path.EndsInCell() {
		return "", errJSONNotCell.New()
	}
	return path.InsertCell(j, part), nil
}

func jsonRemove(x expr.Invocation, args []value.Value) (value.Value, error) {
	j := args[0].JSON()
	for i := 1; i < len(args); i++ {
		path, err := singlePath(x, args, i)
		if err != nil {
			return value.Null, err
		}
		if len(path) == 0 {
			return value.Null, errJSONRootPath.New()
		}
		j = path.Remove(j)
	}
	return value.JSON(j), nil
}

func deprecatedJSONMerge(x expr.Invocation, args []value.Value) (value.Value, error) {
	x.WarnOnce(warnJSONMergeIsOld)
	return jsonMergePreserve(x, args)
}

func jsonMergePreserve(x expr.Invocation, args []value.Value) (value.Value, error) {
	merged, pace := args[0].JSON(), x.Pace()
	for _, arg := range args[1:] {
		merged = mergePreserving(merged, arg.JSON())
		if x.TooLarge(int64(len(merged))) || !pace.Step(len(merged)) {
			return value.Null, pace.Err
		}
	}
	return document(x, merged)
}

// mergePreserving merges two objects member by member, and anything else into an array.
func mergePreserving(a, b jsonb.Doc) jsonb.Doc {
	if a.Type() != jsonb.Object || b.Type() != jsonb.Object {
		return jsonb.NewArray(append(a.Elements(), b.Elements()...)...)
	}
	members := a.Members()
	for _, m := range b.Members() {
		if old := a.Member(m.Key); old != "" {
			m.Value = mergePreserving(old, m.Value)
		}
		members = append(members, m)
	}
	return jsonb.NewObject(members...)
}

// jsonMergePatch is NULL after a NULL argument, until a patch replaces the whole document.
func jsonMergePatch(x expr.Invocation, args []value.Value) (value.Value, error) {
	merged, pace := args[0].JSON(), x.Pace()
	for _, arg := range args[1:] {
		if x.TooLarge(int64(len(merged))) || !pace.Step(len(merged)) {
			return value.Null, pace.Err
		}
		if patch := arg.JSON(); arg.IsNull() || patch.Type() != jsonb.Object {
			merged = patch
		} else if merged != "" {
			merged = mergePatch(merged, patch)
		}
	}
	return document(x, merged)
}

// mergePatch follows RFC 7396. target may be no document.
func mergePatch(target, patch jsonb.Doc) jsonb.Doc {
	if patch.Type() != jsonb.Object {
		return patch
	}
	if target == "" || target.Type() != jsonb.Object {
		target = jsonb.NewObject()
	}
	var members []jsonb.Member
	for _, m := range target.Members() {
		if patch.Member(m.Key) == "" {
			members = append(members, m)
		}
	}
	for _, m := range patch.Members() {
		if m.Value.Type() != jsonb.Null {
			members = append(members, jsonb.Member{Key: m.Key, Value: mergePatch(target.Member(m.Key), m.Value)})
		}
	}
	return jsonb.NewObject(members...)
}

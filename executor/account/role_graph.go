package account

import (
	"fmt"
	"strings"
)

const (
	xmlDeclaration = `<?xml version="1.0" encoding="UTF-8"?>`
	graphMLHead    = xmlDeclaration + "\n" + `<graphml xmlns="http://graphml.graphdrawing.org/xmlns" ` +
		`xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:schemaLocation="http://graphml.graphdrawing.org/xmlns ` +
		`http://graphml.graphdrawing.org/xmlns/1.0/graphml.xsd">
  <key id="key0" for="edge" attr.name="color" attr.type="int" />
  <key id="key1" for="node" attr.name="name" attr.type="string" />
  <graph id="G" edgedefault="directed" parse.nodeids="canonical" parse.edgeids="canonical" parse.order="nodesfirst">
`
	graphMLNode = "    <node id=\"n%d\">\n      <data key=\"key1\">%s</data>\n    </node>\n"
	graphMLEdge = "    <edge id=\"e%d\" source=\"n%d\" target=\"n%d\">\n      <data key=\"key0\">%d</data>\n    </edge>\n"
)

var xmlEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;", "'", "&apos;")

// RoleGraph is ROLES_GRAPHML(): the accounts, with an edge from each to the roles that it holds.
func (r *Registry) RoleGraph(reader *Account) string {
	if !reader.Has(Super | RoleAdmin) {
		return xmlDeclaration + "<graphml />"
	}
	graph, all, numbers := []byte(graphMLHead), r.All(), map[Name]int{}
	for i, a := range all {
		numbers[a.Name] = i
		graph = fmt.Appendf(graph, graphMLNode, i, xmlEscaper.Replace(a.quoted()))
	}
	edges := 0
	for i, a := range all {
		for _, g := range a.Roles {
			color := 0
			if g.Admin {
				color = 1
			}
			graph = fmt.Appendf(graph, graphMLEdge, edges, i, numbers[g.Name], color)
			edges++
		}
	}
	return string(graph) + "  </graph>\n</graphml>\n"
}

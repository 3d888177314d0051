"""Prints as JSON what Apache GraphAr's library reads in an archive. It runs in that library's own
environment: python graphar_reader.py GRAPH.yml"""

import json
import sys

from graphar._core import AdjListType, EdgesCollection, GraphInfo, VerticesCollection

# The package's Python layer reads properties of no other types.
READABLE = {"int64", "string", "timestamp"}


def properties(info, item):
    return {
        each.name: item.property(each.name)
        for group in info.get_property_groups()
        for each in group.get_properties()
        if each.type.to_type_name() in READABLE and item.IsValid(each.name)
    }


def main(path):
    graph = GraphInfo.load(path)
    found = {"valid": graph.is_validated(), "labels": graph.get_labels()}
    for info in graph.get_vertex_infos():
        vertices = VerticesCollection.Make(graph, info.get_type())
        found[info.get_type()] = [properties(info, vertex) for vertex in vertices]
    for info in graph.get_edge_infos():
        triple = info.get_src_type(), info.get_edge_type(), info.get_dst_type()
        for name, ordering in AdjListType.__members__.items():
            if info.has_adjacent_list_type(ordering):
                found[" ".join((*triple, name))] = [
                    [edge.source(), edge.destination(), properties(info, edge)]
                    for edge in EdgesCollection.Make(graph, *triple, ordering)
                ]
    print(json.dumps(found))


if __name__ == "__main__":
    main(sys.argv[1])

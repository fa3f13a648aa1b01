"""Which columns select which."""

import os
import re
from functools import cached_property
from typing import Any
from xml.etree import ElementTree

lazy import pandas as pd

from varsift.atomic import write_atomically
from varsift.data.request import Reading
from varsift.errors import import_extra
from varsift.results.analysis import Analysis
from varsift.results.base import Result, frame, plain
from varsift.search.graph import Edge
from varsift.stats.pvalues import LOG_TEN, log_best_of

NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f]")


class Graph(Result):
    analysis: Analysis
    _nodes: list[int]
    _edges: list[Edge]

    def __init__(self, analysis: Analysis, nodes: list[int], edges: list[Edge]) -> None:
        self._set(analysis=analysis, _nodes=nodes, _edges=edges)

    @property
    def reading(self) -> Reading:
        return self.analysis.design.reading

    @cached_property
    def nodes(self) -> tuple[str, ...]:
        return self.analysis.design.names(self._nodes)

    @property
    def edges(self) -> list[tuple[str, str]]:
        """Each node with each neighbour that it selected."""
        name = self.analysis.design.catalog.name
        return [(name(edge.node), name(edge.neighbour)) for edge in self._edges]

    @property
    def undirected(self) -> list[tuple[str, str]]:
        """Each pair that is joined in either direction, in data order."""
        name = self.analysis.design.catalog.name
        return [
            (name(a), name(b)) for a, b in sorted({tuple(sorted(edge[:2])) for edge in self._edges})
        ]

    def rows(self) -> list[tuple[str, str, float, float]]:
        """Each edge, with its member's Gaussian P and the logarithm of that."""
        log10_p = (
            log_best_of([e.log_p for e in self._edges], [e.competitors for e in self._edges])
            / LOG_TEN
        )
        return [
            (*edge, 10**value, value)
            for edge, value in zip(self.edges, log10_p.tolist(), strict=True)
        ]

    def table(self) -> pd.DataFrame:
        return frame(self.rows(), names=["node", "neighbour", "gaussian_p", "log10_p"])

    def to_dict(self) -> dict[str, Any]:
        found = {
            "nodes": self.nodes,
            "edges": self.edges,
            "log10_p": [row[3] for row in self.rows()],
            "undirected": self.undirected,
        }
        return plain(
            {
                "method": "graph",
                "settings": self.analysis.settings,
                **found,
                "reading": self.reading,
            }
        )

    def to_networkx(self, *, directed: bool = True) -> Any:
        """Edges carry `gaussian_p` and `log10_p`; undirected, those of the stronger direction."""
        networkx = import_extra("networkx", "graph")
        graph = networkx.DiGraph() if directed else networkx.Graph()
        graph.add_nodes_from(self.nodes)
        for node, neighbour, p, log10_p in sorted(self.rows(), key=lambda row: -row[3]):
            graph.add_edge(node, neighbour, gaussian_p=p, log10_p=log10_p)
        return graph

    def to_graphml(self, path: str | os.PathLike[str]) -> None:
        root = ElementTree.Element("graphml", xmlns="http://graphml.graphdrawing.org/xmlns")
        ElementTree.SubElement(
            root,
            "key",
            {"id": "p", "for": "edge", "attr.name": "gaussian_p", "attr.type": "double"},
        )
        graph = ElementTree.SubElement(root, "graph", edgedefault="directed")
        for node in self.nodes:
            ElementTree.SubElement(graph, "node", id=node)
        for node, neighbour, p, _ in self.rows():
            edge = ElementTree.SubElement(graph, "edge", source=node, target=neighbour)
            ElementTree.SubElement(edge, "data", key="p").text = repr(p)
        ElementTree.indent(root)
        text = NOT_XML.sub("\ufffd", ElementTree.tostring(root, encoding="unicode"))
        write_atomically(path, f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n')

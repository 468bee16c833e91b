"""Nodes' names for people to read: the text of an attribute, beside the id or in its place."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from linkcast.arrays import Ints
from linkcast.data import Events, node_labels
from linkcast.data.tables import listed


@dataclass(frozen=True)
class Labelling:
    """The readable names of a log's nodes, from the attributes that `label` names.

    `label` is None, an attribute, or several, of which a node takes the first that it has.
    """

    events: Events
    label: Any = None

    def __post_init__(self) -> None:
        if self.label:
            self._texts(np.zeros(0, np.int32))  # An unknown attribute is refused before any work.

    def names(self, nodes: Ints) -> list[str]:
        """Each node's label, or else its id."""
        ids = self.events.vocabulary.labels(nodes)
        return self._texts(nodes).fillna(pd.Series(map(str, ids), dtype="str")).tolist()

    def columns(self, src: Ints, dst: Ints) -> dict[str, Any]:
        """`src_label` and `dst_label`, for the ends at which any node has one."""
        kinds = (0, int(self.events.schema.bipartite))
        ends = zip(("src_label", "dst_label"), (src, dst), kinds, strict=True)
        return {name: self._texts(x).array for name, x, kind in ends if kind in self._kinds}

    @cached_property
    def _kinds(self) -> set[int]:
        if not self.label:
            return set()
        nodes = self.events.nodes.node
        return set(self.events.vocabulary.kinds[nodes[self._texts(nodes).notna()]].tolist())

    def _texts(self, nodes: Ints) -> pd.Series:
        texts = pd.Series(None, range(len(nodes)), "str")
        for column in listed(self.label):
            texts = texts.fillna(pd.Series(node_labels(self.events, column, nodes), dtype="str"))
        return texts.str.strip()

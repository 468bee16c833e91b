"""Events as the graphs of other libraries, which are imported only when asked for."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np

from linkcast.errors import LinkcastError

if TYPE_CHECKING:
    from linkcast.data.events import Events


def to_temporal_data(events: "Events") -> Any:
    geometric, torch = _imported("torch_geometric.data", "torch-geometric"), import_module("torch")
    return geometric.TemporalData(
        src=torch.tensor(events.src, dtype=torch.long),
        dst=torch.tensor(events.dst, dtype=torch.long),
        t=torch.tensor(events.schema.clock.numbers(events.time)),
        msg=torch.tensor(events.features),
    )


def to_networkx(events: "Events") -> Any:
    networkx = _imported("networkx", "networkx")
    events = events.compact()
    schema, kinds = events.schema, events.vocabulary.kinds.tolist()
    names = events.vocabulary.labels(slice(None)).tolist()
    if len(set(names)) < len(names):
        names = [(("src", "dst")[kind], name) for kind, name in zip(kinds, names, strict=True)]
    graph = networkx.MultiDiGraph() if schema.directed else networkx.MultiGraph()
    attributes = [{"bipartite": kind} if schema.bipartite else {} for kind in kinds]
    graph.add_nodes_from(zip(names, attributes, strict=True))
    edges = events.to_frame()[["time"]]
    edges[list(schema.feature_names)] = events.features
    named = np.fromiter(names, dtype=object, count=len(names))
    graph.add_edges_from(
        zip(named[events.src], named[events.dst], edges.to_dict("records"), strict=True)
    )
    return graph


def _imported(module: str, package: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        raise LinkcastError(f"This needs another package. Run: pip install {package}") from error

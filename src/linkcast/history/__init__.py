"""The past as an index: neighbours and evidence strictly before any time."""

from linkcast.history.facts import Facts, facts, katz
from linkcast.history.features.evidence import NODE_EVIDENCE, PAIR_EVIDENCE, node_evidence
from linkcast.history.hard_negatives import hard_negatives
from linkcast.history.history import History, joined
from linkcast.history.neighbors import Neighbors, recent_neighbors, sampled_neighbors
from linkcast.history.queries import Queries
from linkcast.history.scales import Scales

__all__ = [
    "NODE_EVIDENCE",
    "PAIR_EVIDENCE",
    "Facts",
    "History",
    "Neighbors",
    "Queries",
    "Scales",
    "facts",
    "hard_negatives",
    "joined",
    "katz",
    "node_evidence",
    "recent_neighbors",
    "sampled_neighbors",
]

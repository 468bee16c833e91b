"""The past as an index: neighbours and evidence strictly before any time."""

from linkcast.history.evidence import NODE_EVIDENCE, PAIR_EVIDENCE, node_evidence
from linkcast.history.facts import Facts, facts, katz
from linkcast.history.history import History, joined
from linkcast.history.neighbors import Neighbors, recent_neighbors, sampled_neighbors
from linkcast.history.queries import Queries
from linkcast.history.scales import Scales
from linkcast.history.shortlist import popular, shortlist
from linkcast.history.tastes import TASTE_EVIDENCE, taste_evidence, to_their_taste

__all__ = [
    "NODE_EVIDENCE",
    "PAIR_EVIDENCE",
    "TASTE_EVIDENCE",
    "Facts",
    "History",
    "Neighbors",
    "Queries",
    "Scales",
    "facts",
    "joined",
    "katz",
    "node_evidence",
    "popular",
    "recent_neighbors",
    "sampled_neighbors",
    "shortlist",
    "taste_evidence",
    "to_their_taste",
]

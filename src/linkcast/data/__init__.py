"""Logs of events: reading them, numbering their nodes and counting their time."""

from linkcast.data.clock import Clock
from linkcast.data.events import Events, canonical_order
from linkcast.data.nodes import NodeTable
from linkcast.data.reading import adopt, as_events, read_events
from linkcast.data.schema import Schema, Summary
from linkcast.data.shop import shop_log
from linkcast.data.vocabulary import Role, Vocabulary

__all__ = [
    "Clock",
    "Events",
    "NodeTable",
    "Role",
    "Schema",
    "Summary",
    "Vocabulary",
    "adopt",
    "as_events",
    "canonical_order",
    "read_events",
    "shop_log",
]

"""Logs of events: reading them, numbering their nodes and counting their time."""

from linkcast.data.attributes import node_labels
from linkcast.data.clock import Clock
from linkcast.data.durations import Duration
from linkcast.data.events import Events
from linkcast.data.id_lists import read_ids, read_pairs
from linkcast.data.nodes import NodeTable
from linkcast.data.reading import as_events, read_events
from linkcast.data.schema import Schema, Summary
from linkcast.data.shop import shop_log
from linkcast.data.steps import time_step
from linkcast.data.tables.writing import table_format, write_table
from linkcast.data.vocabulary import Role, Vocabulary
from linkcast.data.with_schema import read_every_row, read_with_schema

__all__ = [
    "Clock",
    "Duration",
    "Events",
    "NodeTable",
    "Role",
    "Schema",
    "Summary",
    "Vocabulary",
    "as_events",
    "node_labels",
    "read_events",
    "read_every_row",
    "read_ids",
    "read_pairs",
    "read_with_schema",
    "shop_log",
    "table_format",
    "time_step",
    "write_table",
]

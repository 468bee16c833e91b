"""A fast path for reading the few records that a service receives.

`read_with_schema` spends milliseconds in pandas however short its table is. Records of just
`src, dst, time`, with a number or an ISO 8601 date, need none of that and are read directly.
"""

import re
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from linkcast.data.clock import Clock
from linkcast.data.events import Events
from linkcast.data.ids import IdColumn
from linkcast.data.names import folded
from linkcast.data.schema import ROLES, Schema
from linkcast.data.tables import Filter
from linkcast.data.ticks import MILLION
from linkcast.data.times import Times
from linkcast.data.vocabulary import Vocabulary
from linkcast.data.with_schema import read_with_schema

_ISO = re.compile(r"20\d\d-\d\d-\d\d([T ][0-2]\d:\d\d(:\d\d(\.\d{1,6})?)?(Z|[+-]\d\d:\d\d)?)?")


def read_records(records: list[dict[str, Any]], schema: Schema, vocabulary: Vocabulary) -> Events:
    """The events of these records. New ids are added to `vocabulary`."""
    if _needs_no_more(schema) and records and all(record.keys() == {*ROLES} for record in records):
        src, dst = (IdColumn.of(record[end] for record in records) for end in ("src", "dst"))
        times = _plain_times([record["time"] for record in records], schema.clock)
        if times and min(src.codes.min(), dst.codes.min()) >= 0:
            ticks, features = schema.clock.ticks(times), np.zeros((len(records), 0), np.float32)
            ends = vocabulary.extend(src, "src"), vocabulary.extend(dst, "dst")
            return Events(*ends, ticks, features, vocabulary, schema).canonical()
    return read_with_schema(pd.DataFrame(records, dtype=object), schema, vocabulary)


@lru_cache(4)
def _needs_no_more(schema: Schema) -> bool:
    """Whether the schema reads nothing but `src, dst, time`.

    A filter on other columns doesn't count: such records are taken to have passed it.
    """
    filtered_by = Filter(schema.where, schema.header).columns if schema.where else ["other"]
    reads_more = schema.feature_names or schema.split or any(schema.own_attributes)
    return schema.has_destinations and not (reads_more or {*map(folded, filtered_by)} <= {*ROLES})


def _plain_times(values: list[Any], clock: Clock) -> Times | None:
    if clock.format:
        return None
    if all(type(value) is int and abs(value) < 2**62 for value in values):
        return Times.of_numbers(np.array(values, np.int64))
    if all(type(value) is float for value in values):
        return Times.of_numbers(np.array(values))
    if clock.scale == MILLION and all(_ISO.fullmatch(str(value)) for value in values):
        with suppress(ValueError):
            stamps = list(map(datetime.fromisoformat, values))
            # In a log of whole days, a zone's midnight stands for a date.
            if not (clock.whole_days and any(stamp.tzinfo for stamp in stamps)):
                utc = [x.astimezone(UTC).replace(tzinfo=None) if x.tzinfo else x for x in stamps]
                return Times.of_numbers(np.array(utc, "datetime64[us]").view(np.int64), "us")
    return None

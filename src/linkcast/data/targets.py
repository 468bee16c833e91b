"""The events that are forecast, where a log holds others too: purchases among views."""

import numpy as np
import pandas as pd

from linkcast.arrays import Floats
from linkcast.data.events import Events
from linkcast.data.schema import Schema
from linkcast.data.tables import Filter, Table
from linkcast.errors import LinkcastError


def with_target(features: Floats, table: Table, frame: pd.DataFrame, schema: Schema) -> Floats:
    """The features and, if the schema has a target, one more: 1 for the rows that meet it."""
    if not schema.target:
        return features
    meets = Filter(schema.target, schema.header).keeps(table, frame, schema.clock.format)
    return np.column_stack([features, meets.astype(np.float32)])


def check_target(events: Events) -> None:
    """Refuses a first log that has nothing to forecast."""
    if (target := events.schema.target) and not len(events.targets):
        raise LinkcastError(
            f"No event meets the target {target}. Check the spelling and the letter case of its "
            "values, and that where= (--where) keeps such rows."
        )


def check_target_columns(table: Table, schema: Schema) -> None:
    """Refuses later input without the target's columns, as its rows' status would be a guess."""
    needed = Filter(schema.target, schema.header).columns if schema.target else ()
    if absent := [name for name in needed if table.find(name) is None]:
        raise LinkcastError(
            f"The model forecasts events where {schema.target}, but {table.origin} has no column "
            f"{absent[0]!r}. {table.listing()} Add it."
        )

"""Telling the user what was read, and what about it can hardly be meant."""

import logging
import re

import numpy as np

from linkcast.data.events import Events
from linkcast.data.ids import IdColumn
from linkcast.data.names import mentions
from linkcast.data.references import read_references
from linkcast.data.rows import Rows
from linkcast.data.schema import Schema, Summary
from linkcast.data.tables import Table

log = logging.getLogger(__name__)

_ROUNDED_BY_SPREADSHEET = re.compile(r"^[0-9][.,][0-9]+E\+[0-9]{2}$", re.MULTILINE)
_OUTCOME = frozenset(["label", "click", "clicked", "y", "target", "outcome", "positive", "bought"])
_FLAGS = {"0": 0, "0.0": 0, "-1": 0, "false": 0, "1": 1, "1.0": 1, "true": 1}


def summarise(
    table: Table, rows: Rows, schema: Schema, notes: list[str], warnings: list[str]
) -> Summary:
    """The counts of rows, then `notes`. Each sentence is logged too."""
    counts = [f"Read {len(rows.frame):,} events from {_lower(table.origin)}."]
    if rows.skipped:
        counts.append(f"Skipped {rows.skipped:,} row(s) without an id or a time.")
    if rows.filtered:
        counts.append(f"Left out {rows.filtered:,} row(s) that fail {schema.where}.")
    read, warned = (*counts, *table.notes, *notes), (*table.warnings, *warnings)
    references = read_references(table, rows, schema)
    summary = Summary(read, warned, rows.skipped, rows.filtered, references)
    for line in summary.read:
        log.info(line)
    for line in summary.warnings:
        log.warning(line)
    return summary


def decisions(events: Events, table: Table, reason: str) -> list[str]:
    """How the columns, the kinds of node and the time were taken. `reason` is for the kinds."""
    schema, kinds = events.schema, events.vocabulary.kinds
    src, dst, time = (
        " and ".join(f"column {name}" if name.isdigit() else repr(name) for name in group)
        for group in schema.column_groups
    )
    link = f"from {src} to {dst}" if schema.directed else f"between {src} and {dst}, undirected"
    if schema.bipartite:
        nodes = f"Two kinds of node, {reason}: {(kinds == 0).sum():,} and {kinds.sum():,}."
    else:
        nodes = f"One kind of node, {reason}: {len(kinds):,}."
    first, last = map(schema.clock.format_instant, events.time[[0, -1]])
    lines = [
        f"Links go {link}.",
        nodes,
        f"Time, in {time}, is {_time_kind(schema)}: {first} to {last}.",
    ]
    if names := [feature.column for feature in schema.features]:
        shown = ", ".join(names[:5]) + (", ..." if len(names) > 5 else "")
        lines.append(f"{len(schema.feature_names):,} edge feature(s), from {shown}.")
    for position, name in enumerate(table.names[:50]):
        flags = table.head.iloc[:1000, position] if mentions(name, _OUTCOME) else None
        if flags is not None and name not in (schema.where or ""):
            share = flags.astype(str).str.lower().map(_FLAGS).mean(skipna=False)
            advice = f"Every row is a link, whatever its {name!r}. To keep those of 1, give where="
            lines += [f'{advice}"`{name}` == 1" (--where).'] if 0 < share < 1 else []
    return lines


def doubts(events: Events, rows: Rows) -> list[str]:
    src, dst, time = events.schema.columns
    found = [_id_doubt(src, "src", rows.src), _id_doubt(dst, "dst", rows.dst)]
    if len(events) > 1 and events.time[0] == events.time[-1]:
        found.append(f"Every row has the same time. Is {time!r} the right time column (--time)?")
    if rows.skipped > len(events):
        found.append("Most rows have no id or no time. Are the columns the right ones?")
    return [doubt for doubt in (*found, _stray_time(events)) if doubt]


def _id_doubt(name: str, role: str, ids: IdColumn) -> str | None:
    if rounded := _ROUNDED_BY_SPREADSHEET.search("\n".join(ids.texts)):
        return (
            f"Column {name!r} has ids such as {rounded[0]}, which a spreadsheet seems to have "
            "rounded, so that different ids may now be one. Export that column as text."
        )
    if len(ids.codes) >= 20 and (len(ids.labels) >= 0.95 * len(ids.codes) or len(ids.labels) == 1):
        values = "the same value" if len(ids.labels) == 1 else "a nearly unique value"
        return f"Column {name!r} has {values} in every row. Is it the right {role} (--{role})?"
    return None


def _stray_time(events: Events) -> str | None:
    """A placeholder such as 1970-01-01 or 9999-12-31 would stretch every window and scale."""
    margin = len(events) // 100 + 1
    if len(events) < 50 or not (bulk := events.time[-1 - margin] - events.time[margin]):
        return None
    gaps = np.abs(events.time[[0, -1]] - events.time[[margin, -1 - margin]])
    if gaps.max() / bulk < 5:
        return None
    stray = events.schema.clock.format_instant(events.time[[0, -1]][gaps.argmax()])
    return f"The time {stray} lies far from the rest. If it is a mistake, leave it out (--where)."


def _time_kind(schema: Schema) -> str:
    clock = schema.clock
    if not clock.dated:
        return "plain numbers"
    if clock.unit:
        return f"Unix time in {clock.unit}, shown in {clock.zone or 'UTC'}"
    kind = "whole days" if clock.whole_days else "dates and times"
    kind += f" by the clocks of {clock.zone}" if clock.zone else ""
    return f"{kind}, read as {clock.format}" if clock.format else kind


def _lower(origin: str) -> str:
    return origin[0].lower() + origin[1:] if origin.startswith(("The ", "Standard ")) else origin

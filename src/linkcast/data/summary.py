"""The summary of a reading: what was read and decided, and warnings of likely mistakes."""

import logging
import re
from collections.abc import Iterator

from linkcast.data.events import Events
from linkcast.data.names import OUTCOME, mentions
from linkcast.data.references import read_references
from linkcast.data.rows import LogRows
from linkcast.data.schema import Schema, Summary
from linkcast.data.tables import Table

log = logging.getLogger(__name__)

_ROUNDED_BY_SPREADSHEET = re.compile(r"^[0-9][.,][0-9]+E\+[0-9]{2}$", re.MULTILINE)
_FLAGS = {"0": 0, "0.0": 0, "-1": 0, "false": 0, "1": 1, "1.0": 1, "true": 1}


def summarise(table: Table, rows: LogRows, schema: Schema, notes: list, warnings: list) -> Summary:
    """The summary: the counts of rows, then `notes` and `warnings`. It is logged too."""
    origin = re.sub("^(The|Standard) ", lambda word: word[0].lower(), table.origin)
    read = [f"Read {len(rows.frame):,} events from {origin}."]
    if rows.skipped:
        read.append(f"Skipped {rows.skipped:,} row(s) without an id or a time.")
    if rows.filtered:
        read.append(f"Left out {rows.filtered:,} row(s) that fail {schema.where}.")
    read, warnings = [*read, *table.notes, *notes], [*table.warnings, *warnings]
    for n, line in enumerate(read + warnings):
        log.log(logging.INFO if n < len(read) else logging.WARNING, line)
    references = read_references(table, rows, schema)
    return Summary(tuple(read), tuple(warnings), rows.skipped, rows.filtered, references)


def decisions(events: Events, table: Table, reason: str) -> Iterator[str]:
    """Sentences on how the columns, the kinds of node and the time were read.

    `reason` says why there is one kind of node, or two.
    """
    schema, kinds, clock = events.schema, events.vocabulary.kinds, events.schema.clock
    shown = ([f"column {n}" if n.isdigit() else repr(n) for n in g] for g in schema.column_groups)
    src, dst, time = map(" and ".join, shown)
    link = f"from {src} to {dst}" if schema.directed else f"between {src} and {dst}, undirected"
    if schema.has_destinations:
        yield f"Links go {link}."
    if not schema.has_destinations:
        yield f"There are {(kinds == 0).sum():,} sources, in {src}, and no destinations."
    elif schema.bipartite:
        yield f"Two kinds of node, {reason}: {(kinds == 0).sum():,} and {kinds.sum():,}."
    else:
        yield f"One kind of node, {reason}: {len(kinds):,}."
    kind = "whole days" if clock.whole_days else "dates and times"
    kind += f" by the clocks of {clock.zone}" if clock.zone else ""
    kind += f", read as {clock.format}" if clock.format else ""
    kind = f"Unix time in {clock.unit}, shown in {clock.zone or 'UTC'}" if clock.unit else kind
    first, last = map(clock.format_instant, events.time[[0, -1]])
    yield f"Time, in {time}, is {kind if clock.dated else 'plain numbers'}: {first} to {last}."
    if names := [feature.column for feature in schema.features]:
        listing = ", ".join(names[:5]) + (", ..." if len(names) > 5 else "")
        count = sum(len(feature.names) for feature in schema.features)
        yield f"{count:,} edge feature(s), from {listing}."
    if schema.target:
        yield f"Forecasts are of the {len(events.targets):,} events where {schema.target}."
    if len(events.nodes):
        yield f"{len(events.nodes):,} row(s) of nodes, with {len(schema.attributes)} attribute(s)."
    used = f"{schema.where} {schema.target} {schema.columns}"
    for position, name in enumerate(table.names):
        outcome = mentions(name, OUTCOME) and name not in used
        if outcome and {_FLAGS.get(text.lower()) for text in table.sample(position)} == {0, 1}:
            yield f'Every row is a link. If only some are, give where="`{name}` == 1" (--where).'


def suspicions(events: Events, rows: LogRows) -> Iterator[str]:
    """Warnings about ids and times that suggest a wrong column or a damaged export."""
    *ends, time = events.schema.columns
    roles = ("src", "dst") if events.schema.has_destinations else ("src",)
    for name, role, ids in zip(ends, roles, (rows.src, rows.dst), strict=False):
        if rounded := _ROUNDED_BY_SPREADSHEET.search("\n".join(ids.texts)):
            yield (
                f"Column {name!r} has ids such as {rounded[0]}, which a spreadsheet seems to have "
                "rounded, so that different ids may now be one. Export that column as text."
            )
        elif len(ids.codes) >= 20 and not 1 < len(ids.labels) < 0.95 * len(ids.codes):
            values = "the same value" if len(ids.labels) == 1 else "a nearly unique value"
            yield f"Column {name!r} has {values} in every row. Is it the right {role} (--{role})?"
    if len(events) > 1 and events.time[0] == events.time[-1]:
        yield f"Every row has the same time. Is {time!r} the right time column (--time)?"
    if rows.skipped > len(events):
        yield "Most rows have no id or no time. Are the columns the right ones?"

"""The order numbers at a log's first time and at its last.

With dates alone, two exports that meet within a day can't show whether a row in both is one order
or two. Its order number can.
"""

import numpy as np

from linkcast.data.ids import hash_texts
from linkcast.data.names import stem
from linkcast.data.rows import LogRows
from linkcast.data.schema import References, Schema
from linkcast.data.tables import Table

_DOCUMENTS = ("order", "invoice", "transaction", "receipt", "booking", "ticket", "message", "event")
_MOST_ROWS = 20_000


def read_references(table: Table, rows: LogRows, schema: Schema) -> tuple[References, ...]:
    """The order numbers at the first time and at the last, or none if no column holds them."""
    used = {*schema.columns, *(feature.column for feature in schema.features)}
    stems = {stem(name): at for at, name in enumerate(table.names) if name not in used}
    position = next((stems[kind] for kind in (*_DOCUMENTS, "id") if kind in stems), None)
    if position is None or not len(rows.frame):
        return ()
    ticks, found = schema.clock.ticks(rows.times), []
    for tick in (int(ticks.min()), int(ticks.max())):
        at = np.flatnonzero(ticks == tick)
        numbers = table.ids(rows.frame[[position]].iloc[at[:_MOST_ROWS]], position)
        # Words such as "click" are a kind of event, and don't tell one from another.
        numbered = all(any(map(str.isdigit, text)) for text in numbers.texts)
        if len(at) <= _MOST_ROWS and numbered and (numbers.codes >= 0).all():
            texts = np.array([text.lstrip("0") for text in numbers.texts], object)
            hashes = tuple(sorted(hash_texts(texts, 0).tolist()))
            found.append(References(table.names[position], tick, hashes))
    return tuple(found)

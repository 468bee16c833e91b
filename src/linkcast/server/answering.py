"""Answers as JSON records. Questions that differ only in their source share one forecast."""

import json
from collections import defaultdict
from typing import Any, NamedTuple

import pandas as pd

from linkcast.data.ids import canonical_text
from linkcast.errors import LinkcastError
from linkcast.fitting import answers
from linkcast.fitting.fitted import Fitted
from linkcast.fitting.questions import Question

Records = list[dict[str, Any]]


class Asked(NamedTuple):
    source: str
    k: int = 10
    new_only: bool = False
    horizon: str | None = None


def forecasts(fitted: Fitted, batch: list[Asked]) -> list[bytes | LinkcastError]:
    alike, found = defaultdict(list), dict[Asked, bytes | LinkcastError]()
    for asked in batch:
        alike[asked[1:]].append(asked)
    for (k, new_only, horizon), group in alike.items():
        sources = [asked.source for asked in group]
        try:
            question = Question(sources=sources, k=k, new_only=new_only, horizon=horizon)
            lists = _by_source(question.lists(fitted).frame())
            found |= {asked: _encoded(lists[canonical_text(asked.source)]) for asked in group}
        except LinkcastError as error:
            found |= dict.fromkeys(group, error)
    return [found[asked] for asked in batch]


def scores(fitted: Fitted, pairs: list[tuple[Any, Any]], horizon: str | None) -> bytes:
    table = pd.DataFrame(pairs, columns=["src", "dst"], dtype=object)
    return _encoded(_records(answers.score(Question(horizon=horizon).outlook(fitted), table)))


def _by_source(forecast: pd.DataFrame) -> dict[str, Records]:
    lists = defaultdict(list)
    for record in _records(forecast):
        lists[canonical_text(record["src"])].append(record)
    return lists


def _records(table: pd.DataFrame) -> Records:
    """As `to_dict("records")`, which takes several times as long."""
    names = list(table)
    return [dict(zip(names, row, strict=True)) for row in table.to_numpy(object).tolist()]


def _encoded(records: Records) -> bytes:
    return json.dumps(records, default=canonical_text, separators=(",", ":")).encode()

"""Answers as JSON records. Questions that differ only in their source share one forecast."""

import json
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from linkcast.data.ids import canonical_text
from linkcast.errors import LinkcastError
from linkcast.fitting import answers
from linkcast.fitting.fitted import Fitted
from linkcast.fitting.questions import Question
from linkcast.memo import Memo

_COLUMNS = ("src", "dst", "rank", "probability", "low", "high", "is_new")


class Options(NamedTuple):
    """All of a forecast's question but its source."""

    k: int = 10
    new_only: bool = False
    horizon: str | None = None


class Asked(NamedTuple):
    """One request for a forecast."""

    source: str
    options: Options = Options()


@dataclass(frozen=True)
class Answering:
    """Answers questions from one fit, as JSON."""

    fitted: Fitted
    _recent: Memo = field(default_factory=lambda: Memo(4))
    """The latest distinct options that were asked for."""

    @classmethod
    def warmed(cls, fitted: Fitted, like: "Answering | None" = None) -> Self:
        """One whose learning is done, and whose tables are built for what `like` was asked."""
        answering, history = cls(fitted.advanced()), fitted.history
        source = canonical_text(history.vocabulary.labels(history.src[-1:])[0])
        for options in (like._recent.values() if like else []) or [Options()]:
            with suppress(LinkcastError):  # Whoever asks will be told.
                answering._lists([source], options)
        return answering

    def forecasts(self, batch: list[Asked]) -> list[bytes | LinkcastError]:
        """Each question's JSON, or its refusal."""
        groups, found = defaultdict(list), dict[Asked, bytes | LinkcastError]()
        for asked in dict.fromkeys(batch):
            groups[asked.options].append(asked)
        for options, group in groups.items():
            try:
                lists = self._lists([asked.source for asked in group], options)
                found.update(zip(group, lists, strict=True))
                self._recent.put(options, options)
            except LinkcastError as error:
                found |= dict.fromkeys(group, error)
        return [found[asked] for asked in batch]

    def scores(self, pairs: list[tuple[Any, Any]], horizon: str | None) -> bytes:
        table = pd.DataFrame(pairs, columns=["src", "dst"], dtype=object)
        prediction = Question(horizon=horizon).prediction(self.fitted)
        return _encoded(answers.score(prediction, table).to_dict("records"))

    def _lists(self, sources: list[str], options: Options) -> list[bytes]:
        top = Question(**options._asdict()).search(self.fitted)
        vocabulary = self.fitted.history.vocabulary
        nodes, ids = vocabulary.lookup(sources, "src"), np.array(sources, object)
        ids[nodes >= 0] = vocabulary.labels(nodes[nodes >= 0])
        ranked, prediction = top.of(nodes), top.prediction
        columns = (
            *(ids[ranked.query], vocabulary.labels(ranked.dst), ranked.rank),
            *prediction.with_bounds(ranked.src, ranked.dst, ranked.estimate),
            prediction.is_new(ranked.src, ranked.dst),
        )
        lists: list[list[dict[str, Any]]] = [[] for _ in sources]
        for query, *row in zip(ranked.query, *(x.tolist() for x in columns), strict=True):
            lists[query].append(dict(zip(_COLUMNS, row, strict=True)))
        return list(map(_encoded, lists))


def _encoded(records: list[dict[str, Any]]) -> bytes:
    return json.dumps(records, default=canonical_text, separators=(",", ":")).encode()

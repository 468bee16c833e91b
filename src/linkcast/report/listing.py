"""The lists on the page: the forecast's own, and one for each node at the other end."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from linkcast.data import Role
from linkcast.fitting.fitted import Fitted
from linkcast.fitting.lookup import Named
from linkcast.fitting.questions import Question
from linkcast.report import excerpt, wording
from linkcast.report.excerpt import ENDS, Excerpt

_OVERVIEW_ROWS = 10


@dataclass(frozen=True)
class Listing:
    """The lists that the page shows for `forecast`, which is the answer to `question`."""

    fitted: Fitted
    question: Question
    forecast: Excerpt

    @cached_property
    def sides(self) -> list[Excerpt]:
        """The forecast's lists, then the other end's if links have a direction."""
        sides = [self.forecast] if self.fitted.history.symmetric else [self.forecast, self._other()]
        return [replace(side, rows=self._described(side)) for side in sides]

    def overview(self) -> list[Any]:
        """The forecast's likeliest rows. An undirected pair appears once."""
        rows = self.sides[0].likeliest(2 * _OVERVIEW_ROWS)
        if self.fitted.history.symmetric:
            rows = rows[
                ~rows[list(ENDS)].apply(frozenset, axis=1, result_type="reduce").duplicated()
            ]
        return list(rows.head(_OVERVIEW_ROWS).itertuples())

    def to_json(self) -> dict[str, Any]:
        """The lists for page.js. Each cell is a position in `texts`, as most cells repeat."""
        texts: dict[str, int] = {}
        sides = {}
        for side in self.sides:
            rows = side.rows.sort_values("probability", ascending=False, kind="stable")
            own, other = ENDS if side.per == "src" else ENDS[::-1]
            columns = [rows[name] for name in (own, f"{own}_label", other, f"{other}_label")]
            columns += [rows[name].map(wording.percent) for name in ("probability", "low", "high")]
            lists: dict[tuple[int, ...], list[list[int]]] = {}
            for row in zip(*(column.tolist() for column in (*columns, rows["why"])), strict=True):
                cells = [texts.setdefault(text, len(texts)) for text in row]
                lists.setdefault(tuple(cells[:2]), []).append(cells[2:])
            sides[own] = [[*owner, cells] for owner, cells in lists.items()]
        return {"texts": list(texts), "lists": sides}

    def _other(self) -> Excerpt:
        """The other end's lists: the most recently active nodes first, then those without links."""
        question, history = self.question, self.fitted.history
        per: Role = "dst" if question.per == "src" else "src"
        argument = "destinations" if per == "dst" else "sources"
        every: dict[str, Any] = {}
        if getattr(question, argument) is None:
            listed = history.nodes.node[history.can_take(per)[history.nodes.node]]
            nodes = pd.unique(np.append(history.seen_as(per), listed))
            every[argument] = history.vocabulary.labels(nodes)
        turned = replace(question, per=per, explain=False, label=None, **every)
        lists = turned.lists(self.fitted, self.fitted.settings.task)
        kept = Named(*(x[: max(excerpt.MOST_ROWS // question.k, 1)] for x in lists.queries))
        side = Excerpt.of(lists.top.prediction, per, replace(lists, queries=kept).own_frames())
        side.all_lists += len(lists.queries.nodes) - len(kept.nodes)
        return side

    def _described(self, side: Excerpt) -> pd.DataFrame:
        """A side's rows with their ids as text, their labels and `why`."""
        rows, nodes = side.rows, side.nodes()
        why = replace(self.question, per=side.per).why(self.fitted)
        rows = rows.assign(**why.phrases.labelling.columns(*nodes))
        labels = rows.reindex(columns=[f"{end}_label" for end in ENDS]).astype(object).fillna("")
        told = rows["why"] if "why" in rows else why.of(*nodes)
        return rows.assign(**{end: rows[end].map(str) for end in ENDS}, **labels, why=told)

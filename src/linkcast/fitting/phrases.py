"""The wording of each reason in `why`: a fact from the log, or "" where there is none."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from linkcast.arrays import Bools, Ints
from linkcast.data import Clock
from linkcast.fitting.labelling import Labelling
from linkcast.fitting.wording import Noun, ago, counted, length_text, nouns, rough_length
from linkcast.forecasting.explanation import ablation
from linkcast.forecasting.explanation.precedents import Precedents
from linkcast.forecasting.prediction import Prediction

Phrase = Callable[[Ints, Ints], list[str]]

_RECENT_HORIZONS = 4
_SHORTEST_GAP, _MISSED_TURNS = 1 / 32, 4
"""In horizons, and in gaps."""


@dataclass(frozen=True)
class Phrases:
    """Words the facts about pairs at one cut-off. `model` is named where its score is a reason."""

    prediction: Prediction
    labelling: Labelling
    model: str
    excluded: Bools

    def of(self, reason: str) -> Phrase:
        """The function that words one reason."""
        schema = self.prediction.history.schema
        columns = [feature.column for feature in schema.features[:3]]
        features = ", ".join(columns + [f"events where {schema.target}"] * bool(schema.target))
        phrases: dict[str, Phrase] = {
            ablation.HISTORY: self.history,
            ablation.COOCCURRENCE: self._cooccurrence,
            ablation.NEIGHBORS: self._neighbors,
            ablation.ATTRIBUTES: self._attributes,
            ablation.SOURCE: lambda src, _: self._recent(src, reverse=False),
            ablation.DESTINATION: lambda _, dst: self._recent(dst, reverse=True),
            ablation.EDGE_FEATURES: lambda src, _: [f"raised by past {features}"] * len(src),
            ablation.SCORE: self._score,
        }
        return phrases[reason]

    def history(self, src: Ints, dst: Ints) -> list[str]:
        """How often and when each pair linked, or failing that, linked the other way."""
        history, known = self.prediction.history, self.prediction.facts(src, dst)
        back = self.prediction.facts(dst, src)
        count = np.where(known.count > 0, known.count, -back.count)
        last = history.time[np.where(known.count > 0, known.last_event, back.last_event)]
        cutoff = self.prediction.window.cutoff
        ages, gaps = cutoff.time - last, self._precedents.usual_gap(src, dst)
        # A burst of messages is no rhythm, and nor is one that has long lapsed.
        gaps[(gaps < _SHORTEST_GAP * cutoff.horizon) | (ages > _MISSED_TURNS * gaps)] = np.nan
        return list(map(self._past, count.tolist(), ages.tolist(), gaps.tolist()))

    def newcomers(self, src: Ints, dst: Ints) -> list[str]:
        """Which ends have no past."""
        known, (source, destination) = self.prediction.facts(src, dst), self._nouns
        said = ["", f"new {source.one}", f"new {destination.one}"]
        said.append(f"new {source.one} and {destination.one}")
        return [said[each] for each in (known.src_count == 0) + 2 * (known.dst_count == 0)]

    def peers(self, src: Ints, dst: Ints) -> list[str]:
        """Shared partners, for a destination with too few sources for one partner to stand out."""
        source, destination = self._nouns
        return [
            f"{source.counted(count)} with {destination.many} in common chose it" if count else ""
            for count in self._precedents.peers(src, dst).tolist()
        ]

    def _past(self, count: int, age: int, gap: float) -> str:
        when, way = ago(self._clock, age), " the other way" * (count < 0)
        if gap == gap:
            return f"usually every {rough_length(self._clock, gap).removeprefix('1 ')}, last {when}"
        # Under a target, "3 times" would be taken for three targets.
        times = counted(abs(count), "event" if self.prediction.history.schema.target else "time")
        said = f"{'once' if times == '1 time' else times}{way}, {'last ' * (abs(count) > 1)}{when}"
        return said if count else ""

    def _score(self, src: Ints, dst: Ints) -> list[str]:
        """The model's score as a reason. If it is the only one, the pair's past follows it."""
        alone = ablation.reasons_of(self.prediction) == [ablation.SCORE]
        return [
            f"raised by {self.model}'s score" + f" (so far {past})" * bool(alone and past)
            for past in self.history(src, dst)
        ]

    def _cooccurrence(self, src: Ints, dst: Ints) -> list[str]:
        follows, beside, _ = self._precedents.cooccurring(src, dst)
        return self._first(("often follows {}", follows), ("often goes with {}", beside))

    def _neighbors(self, src: Ints, dst: Ints) -> list[str]:
        follows, beside, shared = self._precedents.cooccurring(src, dst)
        shared[shared == np.where(follows >= 0, follows, beside)] = -1  # That has been said.
        options = [(f"shares {self._nouns[0].many} with {{}}", shared)]
        if not self.prediction.history.schema.bipartite:
            options.insert(0, ("both link with {}", self._precedents.common_neighbor(src, dst)))
        return self._first(*options)

    def _attributes(self, src: Ints, dst: Ints) -> list[str]:
        like, similar = (self._precedents.alike(src, dst, reverse) for reverse in (False, True))
        return self._first(
            ("like {}", like), (f"chosen by a similar {self._nouns[0].one}", similar)
        )

    def _recent(self, nodes: Ints, reverse: bool) -> list[str]:
        cutoff, noun = self.prediction.window.cutoff, self._nouns[not reverse]
        since = self._clock.after(cutoff.time, cutoff.horizon, -_RECENT_HORIZONS)
        length = length_text(self._clock, _RECENT_HORIZONS * cutoff.horizon)
        verb = "chosen by" if reverse else "chose"
        return [
            f"{verb} {noun.counted(count)} in the last {length}" if count else ""
            for count in self._precedents.partners_since(since, reverse)[nodes].tolist()
        ]

    def _first(self, *options: tuple[str, Ints]) -> list[str]:
        """For each pair, the first text that has a node to name."""
        said = np.full(len(options[0][1]), "", object)
        for text, nodes in reversed(options):
            names = self.labelling.names(nodes[nodes >= 0])
            said[nodes >= 0] = [text.format(name) for name in names]
        return said.tolist()

    @cached_property
    def _precedents(self) -> Precedents:
        return Precedents(self.prediction.window.cutoff, self.excluded)

    @cached_property
    def _nouns(self) -> tuple[Noun, Noun]:
        return nouns(self.prediction.history.schema)

    @property
    def _clock(self) -> Clock:
        return self.prediction.history.schema.clock

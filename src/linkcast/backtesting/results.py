"""What a back-test found, in a form that is saved with the model and shown in the report."""

import math
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

import pandas as pd


@dataclass(frozen=True)
class WindowRow:
    """One back-tested window. `start` and `end` are ticks, and the hits have a 90% interval."""

    start: int
    end: int
    period: str
    recall: float
    hits: int
    expected_hits: float
    hits_low: float
    hits_high: float


@dataclass(frozen=True)
class Standing:
    """The results of the model, or of a rule. Shares are means over windows; hits are sums."""

    label: str
    recall: float
    recall_new: float
    recall_repeat: float
    precision: float
    hits: int | None = None
    new_hits: int | None = None


@dataclass(frozen=True)
class Bin:
    """One point of the reliability diagram."""

    forecast: float
    outcome: float
    rows: int


@dataclass(frozen=True)
class Kind:
    """The results for new pairs, or for repeated ones, summed over the windows."""

    name: str
    true_links: int
    forecast_rows: int
    hits: int
    expected_hits: float


_TOLERANCE = 0.25
_LISTS = {"windows": WindowRow, "standings": Standing, "reliability": Bin, "kinds": Kind}


@dataclass(frozen=True)
class Backtest:
    """What a back-test found. `verdict` says it in words, and `table()` in numbers.

    An undefined number is NaN here and null in JSON.
    """

    label: str
    k: int
    horizon: str
    question: dict[str, Any] = field(default_factory=lambda: {"per": "src", "new_only": False})
    """`per`, `new_only`, and a digest of any `sources` and `destinations`."""
    skipped: str | None = None
    """Why there is no back-test. The lists are then empty."""
    sampled_sources: int | None = None
    windows: list[WindowRow] = field(default_factory=list)
    standings: list[Standing] = field(default_factory=list)
    """The model, then the rules from the best down."""
    reliability: list[Bin] = field(default_factory=list)
    kinds: list[Kind] = field(default_factory=list)
    brier_skill: float = math.nan
    calibration_error: float = math.nan
    noise: float = math.nan
    """Two standard errors, over sources, of the gap in recall to the best rule."""

    def impossible(self, reason: Exception) -> Self:
        """This back-test, marked as skipped for that reason."""
        return replace(self, skipped=f"There is no back-test, so nothing is checked. {reason}")

    @property
    def model(self) -> Standing:
        return self.standings[0]

    @property
    def best_rule(self) -> Standing:
        return self.standings[1]

    @property
    def is_complete(self) -> bool:
        """Whether it has the rules' hits, which one from an older model file lacks."""
        return all(standing.hits is not None for standing in self.standings)

    @property
    def beats_rules(self) -> bool:
        return not self.skipped and self.model.recall > self.best_rule.recall

    @property
    def hits(self) -> int:
        return sum(window.hits for window in self.windows)

    @property
    def true_links(self) -> int:
        return sum(kind.true_links for kind in self.kinds)

    @property
    def promised(self) -> float:
        return sum(window.expected_hits for window in self.windows)

    @property
    def probabilities_held(self) -> bool:
        """Whether the hits were near the promise in all, and most windows' were in their bands."""
        leeway = max(_TOLERANCE * self.promised, 2 * math.sqrt(self.promised + 1))
        near = abs(self.hits - self.promised) <= leeway
        return near and 2 * self.windows_in_range >= len(self.windows) > 0

    @property
    def verdict(self) -> str:
        """Whether the model beat the rules and its probabilities held, in a few sentences."""
        return self.skipped or f"{self.ranking_verdict} {self.probability_verdict}"

    @property
    def probability_verdict(self) -> str:
        outcome = "held" if self.probabilities_held else "did not hold"
        return (
            f"Its probabilities {outcome}: they promised {self.promised:,.0f} hits and "
            f"{self.hits:,} came true, within the 90% range in "
            f"{self.windows_in_range} of {len(self.windows)}."
        )

    @property
    def ranking_verdict(self) -> str:
        ours, rule = self.model.recall, self.best_rule.recall
        span = "window" if len(self.windows) == 1 else f"{len(self.windows)} windows"
        asked = " on new pairs" * bool(self.question.get("new_only"))
        asked += " for each destination" * (self.question.get("per") == "dst")
        doubt = "" if abs(ours - rule) > self.noise else " The gap is within the noise."
        return (
            f"The model {'beats' if self.beats_rules else 'does not beat'} the best rule on this "
            f"log: over the last {span} of {self.horizon}, its recall@{self.k}{asked} was "
            f"{ours:.1%}, against {rule:.1%} for {self.best_rule.label}.{doubt}"
        )

    @property
    def windows_in_range(self) -> int:
        return sum(row.hits_low <= row.hits <= row.hits_high for row in self.windows)

    def table(self) -> pd.DataFrame:
        """The recall, precision and hits of the model, and of the rules from the best down."""
        return pd.DataFrame(map(asdict, self.standings)).drop(columns="new_hits", errors="ignore")

    def to_json(self) -> dict[str, Any]:
        return asdict(self, dict_factory=lambda items: {k: _nan_to_null(v) for k, v in items})

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        lists: dict[str, Any] = {
            name: [row_type(**_null_to_nan(row_type, row)) for row in saved[name]]
            for name, row_type in _LISTS.items()
        }
        return cls(**_null_to_nan(cls, saved) | lists)


def _nan_to_null(value: Any) -> Any:
    return None if isinstance(value, float) and math.isnan(value) else value


def _null_to_nan(kind: type, saved: dict[str, Any]) -> dict[str, Any]:
    floats = {name for name, annotation in kind.__annotations__.items() if annotation is float}
    known = {name: value for name, value in saved.items() if name in kind.__annotations__}
    return {k: math.nan if v is None and k in floats else v for k, v in known.items()}

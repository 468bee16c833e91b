"""What a back-test found, in a form that is saved with the model and shown in the report."""

import math
from dataclasses import asdict, dataclass, field
from typing import Any, Self

import pandas as pd


@dataclass(frozen=True)
class WindowRow:
    """`start` and `end` are ticks. The bands are 90% intervals."""

    start: int
    end: int
    period: str
    recall: float
    hits: int
    expected_hits: float
    hits_low: float
    hits_high: float
    links: int
    expected_links: float
    links_low: float
    links_high: float


@dataclass(frozen=True)
class Standing:
    """Means over the windows."""

    label: str
    recall: float
    recall_new: float
    recall_repeat: float
    precision: float


@dataclass(frozen=True)
class Bin:
    forecast: float
    outcome: float
    rows: int


@dataclass(frozen=True)
class Kind:
    """New or repeated pairs, summed over the windows."""

    name: str
    true_links: int
    forecast_rows: int
    hits: int
    expected_hits: float


_LISTS = {"windows": WindowRow, "standings": Standing, "reliability": Bin, "kinds": Kind}


@dataclass(frozen=True)
class Backtest:
    """An undefined number is NaN here and null in JSON."""

    label: str
    k: int
    horizon: str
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

    @property
    def model(self) -> Standing:
        return self.standings[0]

    @property
    def best_rule(self) -> Standing:
        return self.standings[1]

    @property
    def beats_rules(self) -> bool:
        return not self.skipped and self.model.recall > self.best_rule.recall

    @property
    def verdict(self) -> str:
        if self.skipped:
            return self.skipped
        ours, rule = self.model.recall, self.best_rule.recall
        span = "window" if len(self.windows) == 1 else f"{len(self.windows)} windows"
        doubt = "" if abs(ours - rule) > self.noise else " The gap is within the noise."
        return (
            f"The model {'beats' if self.beats_rules else 'does not beat'} the best rule on this "
            f"log: over the last {span} of {self.horizon}, its recall@{self.k} was {ours:.1%}, "
            f"against {rule:.1%} for {self.best_rule.label}.{doubt}"
        )

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(map(asdict, self.standings))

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
    return {k: math.nan if v is None and k in floats else v for k, v in saved.items()}

"""`linkcast evaluate`: models side by side under one protocol."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from linkcast.cli.options import Json, Log, Modelling, Reading, flag
from linkcast.cli.terminal import say, show_table

if TYPE_CHECKING:
    import pandas as pd

    from linkcast import Forecaster

_DEFAULT_MODELS = ["auto", "recency"]
_ABOUT_THE_RUN = ["label", "seed", "horizon", "protocol", "period", "data"]


@dataclass(frozen=True)
class ProtocolFlags:
    """The protocols' options. `None` keeps the protocol's default."""

    period: Annotated[
        str | None, flag("test, or validation to choose settings on.", metavar="NAME")
    ] = None
    k: Annotated[int | None, flag("window, next-*: rows for each source.", "-k")] = None
    cutoffs: Annotated[int | None, flag("window: the most cut-offs.")] = None
    new_only: Annotated[bool | None, flag("window, next-*: only new pairs.")] = None
    sources: Annotated[
        Path | None, flag("next-*: the ids to test. Others are shown whole.", metavar="FILE")
    ] = None
    negatives: Annotated[
        str | None,
        flag(
            "ranking: all, random or historical. dyglib: random, historical or inductive.",
            metavar="KIND",
        ),
    ] = None
    draws: Annotated[int | None, flag("ranking: negatives drawn for each event.")] = None
    ratio: Annotated[float | None, flag("gsnop: the share of training events kept.")] = None
    withheld: Annotated[float | None, flag("dyglib: the share of nodes kept from training.")] = None
    lagged: Annotated[bool | None, flag("dyglib: see only earlier batches.", "--lagged")] = None
    separately: Annotated[
        bool | None, flag("snapshot-detect: fit each test snapshot alone.", "--separately")
    ] = None
    sample: Annotated[int | None, flag("Ask about this many events, or sources.")] = None


@dataclass(frozen=True)
class EvaluationReading(Reading):
    """Here `--split` divides time, so the reader's goes by its second name alone."""

    split: Annotated[
        str | None, flag("What parts several ids in one cell.", "--split-ids", metavar="TEXT")
    ] = None


def evaluate(
    log: Log,
    reading: EvaluationReading,
    modelling: Modelling,
    flags: ProtocolFlags,
    model: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="A model, as in auto, recency or tgn+gsnop. Repeatable.",
            show_default="auto and recency",
        ),
    ] = None,
    protocol: Annotated[
        str,
        Option(
            metavar="NAME",
            help="window, next-item, next-basket, ranking, gsnop-0.3, gsnop-0.1, dyglib, "
            "snapshot-detect, snapshot-predict or snapshot-new.",
        ),
    ] = "window",
    periods: Annotated[
        str | None,
        Option("--split", metavar="A,B", help="Fractions or times, as in 0.7,0.15,0.15."),
    ] = None,
    seeds: Annotated[int, Option(help="How many seeds each model is run on.")] = 1,
    as_json: Json = False,
) -> None:
    """Compare models on a log, under a protocol that cannot leak."""
    from linkcast import evaluation

    names = [name for given in model or _DEFAULT_MODELS for name in given.split(",")]
    models = [_build(name, modelling) for name in names]
    options = {"split": _parts(periods), "seeds": seeds, **asdict(flags)}
    results = evaluation.evaluate(reading.read(log), models, protocol, **options)
    if as_json:
        say(results.to_json(orient="records", indent=2))
    else:
        _show(results)


def _build(name: str, modelling: Modelling) -> "Forecaster":
    """Beside networks, a rule leaves the networks' flags to them."""
    from linkcast.models import RULES

    encoder, _, process = name.rpartition("+")
    if name in RULES:
        return Modelling(horizon=modelling.horizon, seed=modelling.seed).build(name)
    return replace(modelling, encoder=encoder or modelling.encoder).build(process)


def _parts(split: str | None) -> Any:
    if split is None:
        return None
    parts = [_number_or_text(part.strip()) for part in split.split(",")]
    return parts if len(parts) > 1 else parts[0]


def _number_or_text(text: str) -> float | str:
    try:
        return int(text) if text.isdecimal() else float(text)
    except ValueError:
        return text


def _show(results: "pd.DataFrame") -> None:
    """A column for each model, as there are more metrics than a terminal is wide."""
    runs = results.drop(columns=_ABOUT_THE_RUN).groupby("model", sort=False)
    cells = runs.agg(_mean_and_spread).T.reset_index(names="")
    about = results.iloc[0]
    seeds = ", ".join(map(str, results["seed"].unique()))
    title = f"{about.protocol}, {about.period} period; horizon {about.horizon}"
    show_table(cells, f"{title}; data {about.data}; seed {seeds}")


def _mean_and_spread(values: "pd.Series") -> str:
    if values.isna().all():
        return "-"
    mean = values.mean()
    form = ",.0f" if values.dtype.kind in "iu" else ".1e" if 0 < abs(mean) < 0.005 else ",.3f"
    return f"{mean:{form}}" + (f" ± {values.std():{form}}" if values.nunique() > 1 else "")

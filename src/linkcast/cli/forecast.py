"""The main job: from a log, or a saved model, to the next window's links."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from linkcast.cli import models
from linkcast.cli.options import AsOf, LogOrModel, Modelling, ModelName, Out, Reading, Save
from linkcast.cli.output import Delivery, check_outputs, drain
from linkcast.cli.terminal import complain, fall_silent, heading, say
from linkcast.errors import LinkcastError

if TYPE_CHECKING:
    import pandas as pd

    from linkcast import Events, Forecaster
    from linkcast.backtesting import Backtest

ReportFile = Annotated[Path | None, Option(metavar="FILE", help="Write an HTML report.")]


@dataclass(frozen=True)
class Question:
    """`Forecaster.forecast`'s arguments."""

    k: Annotated[int, Option("-k", "--k", min=1, help="How many links for each source.")] = 10
    as_of: AsOf = None
    sources: Annotated[
        Path | None, Option(metavar="FILE", help="Only these sources: one id a line.")
    ] = None
    destinations: Annotated[
        Path | None, Option(metavar="FILE", help="Only these destinations: one id a line.")
    ] = None
    per: Annotated[
        Literal["src", "dst"], Option(help="dst gives each destination's likeliest sources.")
    ] = "src"
    new_only: Annotated[bool, Option("--new-only", help="Only pairs that never linked.")] = False

    def about(self, events: "Events") -> dict[str, Any]:
        """The arguments for a model of `events`, checked now so that no fit is wasted."""
        from linkcast.data import read_ids
        from linkcast.forecasting.top_k import LIST_LENGTH

        schema, clock = events.schema, events.schema.clock
        if self.as_of is not None and clock.instant(self.as_of) < events.time[-1]:
            raise LinkcastError(
                f"--as-of {self.as_of} is before the log's end, "
                f"{clock.format_instant(events.time[-1])}. Give a later time, or cut the log there."
            )
        return {
            "sources": read_ids(self.sources, schema, "src") if self.sources else None,
            "destinations": read_ids(self.destinations, schema) if self.destinations else None,
            "k": LIST_LENGTH.check("k", self.k),
            "per": self.per,
            "new_only": self.new_only,
            "as_of": self.as_of,
        }


def forecast(
    source: LogOrModel,
    question: Question,
    reading: Reading,
    modelling: Modelling,
    model: ModelName = None,
    out: Out = None,
    save: Save = None,
    force: models.Force = False,
    report: ReportFile = None,
    backtest: Annotated[
        bool, Option(help="Check the model against simple rules on the log's last windows.")
    ] = True,
    checkpoint: Annotated[
        Path | None, Option(metavar="FILE", help="Keep training's progress here, and resume it.")
    ] = None,
) -> None:
    """Forecast the next window's links from a log, or from a saved model without training."""
    inputs = [*source.files, question.sources, question.destinations, *(reading.nodes or [])]
    check_outputs(inputs, out=out, save=save, report=report, checkpoint=checkpoint)
    from linkcast.report import add_backtest, saved_backtest, write_report

    leads, saved, horizon = _leads(), source.model, None
    if saved:
        flags = {"model": model, "checkpoint": checkpoint}
        horizon, modelling = modelling.horizon, replace(modelling, horizon=None)
        forecaster = models.load_as_saved(saved, reading, modelling, **flags)
        arguments = question.about(forecaster.history.events)
        arguments["horizon"] = horizon
    else:
        forecaster, events = modelling.build(model or "auto"), reading.read(source)
        arguments = question.about(events)
        models.check_save(save, events, force)
        _announce(events)
        forecaster.fit(events, checkpoint=checkpoint)
    tested = saved_backtest(forecaster, **arguments)
    if backtest and (report or not saved) and not tested:
        tested = add_backtest(forecaster, **arguments)
    chunks = forecaster.forecast_chunks(**arguments)
    if not leads:
        return drain(chunks)
    _tell(forecaster, saved, tested, forecaster.window(question.as_of, horizon))
    if save:
        models.save_model(forecaster, save, force)
    best: list[pd.DataFrame] = []
    Delivery(_keeping_likeliest(chunks, best) if report else chunks, out).show()
    if save:
        say(f"Saved the model to {save}.")
    if report:
        write_report(
            forecaster, report, best[0], as_of=question.as_of, backtest=False, horizon=horizon
        )
        say(f"Wrote the report to {report}.")
    return None


def _leads() -> bool:
    """Whether this process prints and writes. Under torchrun, only the first does."""
    from linkcast.distributed import join, world

    join()
    rank, _ = world()
    if rank:
        fall_silent()
    return not rank


def _announce(events: "Events") -> None:
    """A misread column shows now, though the full summary must wait behind the verdict."""
    src, dst, time = events.schema.columns
    complain(f"Fitting {len(events):,} events (--src {src} --dst {dst} --time {time}).", "dim")


def _tell(
    forecaster: "Forecaster", saved: Path | None, tested: "Backtest | None", bounds: tuple[int, int]
) -> None:
    from linkcast.report.wording import window_text

    history = forecaster.history
    window = window_text(history.schema.clock, *bounds)
    if tested and not (tested.beats_rules and tested.probabilities_held):
        say(f"{tested.verdict}\n", "bold yellow")
    if saved:
        models.tell_model(forecaster, saved)
    else:
        models.tell_events(history.events)
    if tested and not tested.skipped:
        models.tell_backtest(tested, history.schema.clock)
    heading(f"Forecast by {forecaster.label}")
    say(f"  Window: {window}.")
    models.tell_notes(forecaster)


def _keeping_likeliest(
    chunks: "Iterable[pd.DataFrame]", best: "list[pd.DataFrame]"
) -> "Iterator[pd.DataFrame]":
    """Passes the chunks on, and leaves in `best` one frame of the rows for the report."""
    from linkcast.report import likeliest

    for chunk in chunks:
        best[:] = [likeliest(*best, chunk)]
        yield chunk

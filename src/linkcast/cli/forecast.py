"""The main job: from a log, or a saved model, to the next window's links."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from linkcast.cli import models
from linkcast.cli.options import AsOf, Label, LogOrModel, Modelling, ModelName, Out, Reading, Save
from linkcast.cli.output import Delivery, check_outputs, drain
from linkcast.cli.terminal import complain, fall_silent, heading, say
from linkcast.errors import LinkcastError

if TYPE_CHECKING:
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
    exclude: Annotated[
        list[str] | None,
        Option(
            metavar="ID|FILE", help="A destination never to list, or a file of them. Repeatable."
        ),
    ] = None
    explain: Annotated[bool, Option("--explain", help="Add a column that says why.")] = False
    label: Label = None

    @property
    def files(self) -> list[Path | None]:
        return [self.sources, self.destinations, *map(Path, self.exclude or [])]

    def about(self, events: "Events") -> dict[str, Any]:
        """The arguments for a model of `events`, checked now so that no fit is wasted."""
        from linkcast.data import read_ids
        from linkcast.fitting.labelling import Labelling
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
            "exclude": [x for text in self.exclude for x in _ids(text, events)]
            if self.exclude
            else None,
            "explain": self.explain,
            "label": Labelling(events, self.label).label,
        }


def _ids(text: str, events: "Events") -> list[Any]:
    from linkcast.data import read_ids

    if events.vocabulary.lookup([text], "dst")[0] >= 0:
        return [text]
    if not os.path.exists(text):  # noqa: PTH110  (A Path raises for a name that is too long.)
        raise LinkcastError(
            f"--exclude {text} is neither a destination in the log nor a file. Check its spelling, "
            "and give the flag once for each id."
        )
    return list(read_ids(text, events.schema))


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
    inputs = [*source.files, *question.files, *(reading.nodes or [])]
    check_outputs(inputs, out=out, save=save, report=report, checkpoint=checkpoint)
    from linkcast.fitting import questions
    from linkcast.report import add_backtest, saved_backtest, write_report
    from linkcast.report.excerpt import Excerpt

    leads, saved, horizon = _leads(), source.model, None
    if saved:
        flags = {"model": model, "checkpoint": checkpoint}
        horizon, modelling = modelling.horizon, replace(modelling, horizon=None)
        forecaster = models.load_as_saved(saved, reading, modelling, **flags)
        arguments = question.about(forecaster.history.events)
        arguments["horizon"] = horizon
    else:
        forecaster, events = modelling.build(model or "auto"), reading.read(source, question.label)
        arguments = question.about(events)
        models.check_save(save, events, force)
        _announce(events)
        forecaster.fit(events, checkpoint=checkpoint)
    tested = saved_backtest(forecaster, **arguments)
    if backtest and (report or not saved) and not (tested and tested.is_complete):
        tested = add_backtest(forecaster, **arguments)
    lists = questions.Question(**arguments).lists(forecaster.fitted)
    excerpt = Excerpt(lists.top.outlook, question.per)
    chunks = excerpt.passing(lists)
    if not leads:
        return drain(chunks)
    _tell(forecaster, saved, tested, question.as_of, horizon)
    if save:
        models.save_model(forecaster, save, force)
    Delivery(chunks, out).show(excerpt.likeliest)
    _tell_hits(excerpt.hits(), excerpt.all_rows)
    if save:
        say(f"Saved the model to {save}.")
    if report:
        write_report(forecaster, report, excerpt, backtest=False, **arguments)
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
    forecaster: "Forecaster",
    saved: Path | None,
    tested: "Backtest | None",
    as_of: Any,
    horizon: Any,
) -> None:
    from linkcast.report.wording import window_text

    history = forecaster.history
    clock = history.schema.clock
    length = clock.duration(horizon or forecaster.horizon)
    window = window_text(clock, *forecaster.window(as_of, horizon), length)
    if tested and not (tested.beats_rules and tested.probabilities_held):
        say(f"{tested.verdict}\n", "bold yellow")
    if saved:
        models.tell_model(forecaster, saved)
    else:
        models.tell_events(history.events)
    if tested and not tested.skipped:
        models.tell_backtest(tested, clock)
    heading(f"Forecast by {forecaster.label}")
    say(f"  Window: {window}.")
    models.tell_notes(forecaster)


def _tell_hits(hits: tuple[float, ...], rows: int) -> None:
    from linkcast.report.wording import rounded

    if hits and rows:
        mean, *bounds = map(rounded, hits)
        spread = f"; 9 times in 10, from {bounds[0]} to {bounds[1]}" if bounds else ""
        say(f"Expect {mean} of the {rows:,} rows to come true{spread}.")

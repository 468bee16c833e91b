"""The main job: from a log, or a saved model, to the next window's links."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from linkcast.cli import models
from linkcast.cli.options import LogOrModel, Modelling, ModelName, Out, Reading, Save
from linkcast.cli.output import Delivery, check_outputs, drain
from linkcast.cli.question import Question
from linkcast.cli.terminal import complain, heading, say
from linkcast.distributed import is_follower

if TYPE_CHECKING:
    from linkcast import Events, Forecaster
    from linkcast.backtesting import Backtest

ReportFile = Annotated[Path | None, Option(metavar="FILE", help="Write an HTML report.")]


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
    if not is_follower():
        check_outputs(inputs, out=out, save=save, report=report, checkpoint=checkpoint)
    from linkcast.fitting import questions
    from linkcast.report import add_backtest, saved_backtest, write_report
    from linkcast.report.excerpt import Excerpt

    saved, horizon = source.model, None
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
    if is_follower():
        if save:
            forecaster.save(save)  # Waits for the first process to write it.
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

"""`linkcast forecast`: from a log, or a saved model, to the next window's links."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from linkcast.cli import models
from linkcast.cli.forecast_flags import ForecastFlags
from linkcast.cli.options import LogOrModel, Modelling, ModelName, Out, Reading, Save
from linkcast.cli.output import Delivery, check_outputs
from linkcast.cli.parts import own_part
from linkcast.cli.terminal import complain, heading, say
from linkcast.distributed import gather, is_follower, on_each

if TYPE_CHECKING:
    from linkcast import Events, Forecaster
    from linkcast.backtesting import Backtest
    from linkcast.fitting.lists import TopLists
    from linkcast.report.excerpt import Excerpt

ReportFile = Annotated[Path | None, Option(metavar="FILE", help="Write an HTML report.")]


def forecast(
    source: LogOrModel,
    question: ForecastFlags,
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
    outputs = {"out": out, "save": save, "report": report, "checkpoint": checkpoint}
    if not is_follower():
        check_outputs(inputs, in_parts=True, **outputs)
    from linkcast.fitting.questions import Question
    from linkcast.report import add_backtest, saved_backtest, write_report
    from linkcast.report.excerpt import Excerpt

    saved, horizon = source.model, None
    if saved:
        flags = {"model": model, "checkpoint": checkpoint}
        horizon, modelling = modelling.horizon, replace(modelling, horizon=None)
        forecaster = models.load_as_saved(saved, reading, modelling, **flags)
        arguments = question.arguments(forecaster.history.events)
        arguments["horizon"] = horizon
    else:
        forecaster, events = modelling.build(model or "auto"), reading.read(source, question.label)
        arguments = question.arguments(events)
        models.check_save(save, events, force)
        _announce(events)
        forecaster.fit(events, checkpoint=checkpoint)
    tested = saved_backtest(forecaster, **arguments)
    if backtest and (report or not saved) and not (tested and tested.is_complete):
        tested = add_backtest(forecaster, **arguments)
    lists = Question(**arguments).lists(forecaster.fitted)
    excerpt = Excerpt(lists.top.prediction, question.per)
    _tell(forecaster, saved, tested, question.as_of, horizon)
    if save:
        models.save_model(forecaster, save, force)
    delivery = _deliver(lists, excerpt, out)
    if is_follower():
        return
    delivery.show(excerpt.likeliest)
    _tell_hits(excerpt.hits(), excerpt.all_rows)
    if save:
        say(f"Saved the model to {save}.")
    if report:
        write_report(forecaster, report, excerpt, backtest=False, **arguments)
        say(f"Wrote the report to {report}.")


def _deliver(lists: "TopLists", excerpt: "Excerpt", out: Path | None) -> Delivery:
    """Writes the forecast, and leaves the first process's `excerpt` covering all of it.

    Under torchrun each process writes its own Parquet part, or else sends the first its rows.
    """
    with own_part(out) as part:
        if not (part and all(gather(part.parent.is_dir()))):
            chunks = excerpt.passing(replace(lists, to_first=True))
            return replace(Delivery.of(chunks, None if is_follower() else part or out), out=out)
        share = lists.share()
        on_each(lambda: Delivery.of(excerpt.passing(share), part).rows)
    excerpt.gather()
    delivery = Delivery(out, excerpt.all_rows)
    return replace(delivery, first=[excerpt.likeliest(delivery.room)])


def _announce(events: "Events") -> None:
    """Names the columns before the fit, so that a misread one shows at once."""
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

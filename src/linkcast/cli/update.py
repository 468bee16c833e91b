"""`linkcast update`: adding events to a saved model."""

from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from linkcast.cli.check import outcome
from linkcast.cli.models import tell_events, tell_model
from linkcast.cli.options import Log, ModelFile, Reading
from linkcast.cli.terminal import heading, say

if TYPE_CHECKING:
    from linkcast.backtesting.review import Review
    from linkcast.data import Clock

NewLog = Annotated[
    list[str] | None, Argument(metavar="LOG", help="The new events. Optional with --nodes.")
]
Overlap = Annotated[
    Literal["skip", "append", "replace"],
    Option(
        help="Skip or append the copies of rows already held, or let the log replace its whole "
        "span, with its corrections and deletions."
    ),
]
Force = Annotated[bool, Option("--force", help="Take a log that would be refused as doubtful.")]
Keep = Annotated[
    str | None,
    Option(metavar="LENGTH", help="Then forget all but this much history, such as 365d."),
]


def update(
    model: ModelFile,
    reading: Reading,
    log: NewLog = None,
    overlap: Overlap = "skip",
    force: Force = False,
    keep: Keep = None,
) -> None:
    """Add a log's events to a saved model, without training. It is read as the first log was."""
    from linkcast.backtesting import review
    from linkcast.fitting.changes import first_kept, recent_part
    from linkcast.forecaster import load
    from linkcast.report import saved_backtest
    from linkcast.storage import locked
    from linkcast.updating import Export

    with locked(model):
        forecaster = load(model)
        export = Export.read(
            forecaster.history, Log(log).source if log else None, **reading.arguments()
        )
        forecaster.update(recent_part(forecaster.history, export, keep), overlap, force=force)
        counts, held = forecaster.last_update, forecaster.history
        tested = saved_backtest(forecaster)
        # The last forecast is made again from the history that it had, before any is dropped.
        last = review.last_forecast(forecaster.fitted, tested)
        if keep is not None:
            forecaster.forget(before=first_kept(held, keep))
        forecaster.save(model)
    tell_events(export.events)
    if counts:
        added, skipped, late, new_ids = counts
        say(f"  Added {added:,} events: {late:,} late, with {new_ids:,} new ids.")
        if overlap == "replace":
            say(f"  Removed {counts.removed:,} that the log has corrected or deleted.")
        if keep:
            say(f"  Forgot {len(held) - len(forecaster.history):,} from before the last {keep}.")
        say(f"  Skipped {skipped:,} that the model already held.\n")
    tell_model(forecaster, model)
    if reason := review.refit_reason(forecaster.fitted, tested):
        say(f"  A refit is due: {reason}. Run linkcast refit {model}.", "bold yellow")
    else:
        say("  No refit is due.")
    if last:
        _tell_review(last, forecaster.history.schema.clock)


def _tell_review(last: "Review", clock: "Clock") -> None:
    from linkcast.backtesting.run import LISTS
    from linkcast.report.wording import window_text

    question = last.question
    ends = "source" if question.per == "src" else "destination"
    whose = f"a sample of {LISTS:,} {ends}s" if last.sampled else f"each {ends}"
    heading("The last forecast")
    say(f"  The top {question.k}{' new' * question.new_only} of {whose}.")
    say(f"  Window: {window_text(clock, *last.window)}.")
    if last.check is None:
        say("  It can't be checked until the history reaches that window's end.")
    else:
        sentence, style = outcome(last.check)
        say(f"  {sentence}", style)

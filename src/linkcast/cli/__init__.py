"""The `linkcast` command.

Modules here import the library inside their functions, so that `--help` waits for neither torch
nor pandas.
"""

import atexit
import gc
import signal
import sys

import typer

from linkcast.cli import (
    activity,
    check,
    datasets,
    demo,
    describe,
    evaluate,
    export,
    forecast,
    forget,
    missing,
    refit,
    reproduce,
    score,
    serve,
    surprises,
    update,
)
from linkcast.cli.command import as_command

app = typer.Typer(
    help="Forecast who links with whom next, with probabilities that can be believed.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 100},
)

for function in (
    forecast.forecast,
    update.update,
    check.check,
    forget.forget,
    refit.refit,
    export.events,
    serve.serve,
    score.score,
    score.explain,
    activity.activity,
    surprises.surprises,
    missing.missing,
    export.embeddings,
    score.replay_pairs,
    evaluate.evaluate,
    reproduce.reproduce,
    describe.describe,
    demo.demo,
    datasets.datasets,
):
    app.command()(as_command(function, shared=function is forecast.forecast))


def main() -> None:
    # Unwinding removes half-written files. torchrun stops a failed job's other ranks this way.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    # Imports make objects that live to the end. Sweeping them is a fifth of a quick run.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    app(prog_name="linkcast")

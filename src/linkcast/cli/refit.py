"""`linkcast refit`: fitting a saved model again."""

from typing import Annotated

from typer import Option

from linkcast.cli import models
from linkcast.cli.options import ModelFile, Modelling, ModelName
from linkcast.cli.terminal import say


def refit(
    file: ModelFile,
    modelling: Modelling,
    model: ModelName = None,
    backtest: Annotated[bool, Option(help="Back-test the new fit, and save the result.")] = True,
) -> None:
    """Fit a saved model again on the history that it holds. Flags change its settings."""
    from linkcast.forecaster import load
    from linkcast.report import add_backtest
    from linkcast.storage import locked

    with locked(file):
        forecaster = load(file, device=modelling.device or "auto")
        forecaster.refit(**modelling.arguments(), **({"model": model} if model else {}))
        has_lists = forecaster.history.schema.has_destinations and forecaster.fitted.calibrated
        tested = add_backtest(forecaster) if backtest and has_lists else None
        forecaster.save(file)
    if tested:
        say(f"{tested.verdict}\n")
    models.tell_model(forecaster, file)
    models.tell_notes(forecaster)

"""The main job on a generated shop log."""

from pathlib import Path
from typing import Annotated

from typer import Option

from linkcast.cli.forecast import Question, ReportFile, forecast
from linkcast.cli.options import Modelling, ModelName, Out, Reading, Save
from linkcast.errors import LinkcastError

_FOLDER = Path("linkcast-demo")


def demo(
    out: Out = None,
    save: Save = None,
    report: ReportFile = None,
    model: ModelName = None,
    seed: Annotated[int, Option(min=0, help="Another seed gives another shop.")] = 0,
) -> None:
    """Forecast a made-up shop's next week. The files go to the folder linkcast-demo."""
    from linkcast.data import shop_log, write_table

    try:
        _FOLDER.mkdir(exist_ok=True)
    except OSError as error:
        raise LinkcastError(
            f"Cannot create the folder {_FOLDER}: {error.strerror}. Run the demo somewhere else."
        ) from error
    log = _FOLDER / "orders.csv"
    write_table(shop_log(seed), log)
    forecast(
        log,
        Question(),
        Reading(),
        Modelling(horizon="7d", seed=seed),
        model,
        out=out or _FOLDER / "forecast.csv",
        save=save or _FOLDER / "shop.linkcast",
        report=report or _FOLDER / "report.html",
    )

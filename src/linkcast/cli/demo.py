"""`linkcast demo`: `linkcast forecast` on a generated shop log."""

from pathlib import Path
from typing import Annotated

from typer import Option

from linkcast.cli.forecast import ReportFile, forecast
from linkcast.cli.forecast_flags import ForecastFlags
from linkcast.cli.models import Force, check_save
from linkcast.cli.options import LogOrModel, Modelling, ModelName, Out, Reading, Save
from linkcast.errors import LinkcastError

_FOLDER = Path("linkcast-demo")


def demo(
    out: Out = None,
    save: Save = None,
    force: Force = False,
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
    log, own_model = _FOLDER / "orders.csv", _FOLDER / "shop.linkcast"
    source = LogOrModel([str(log)])
    if not (save or force) and log.exists():  # An earlier demo's model may go, if never updated.
        check_save(own_model, Reading().read(source), force)
        force = True
    write_table(shop_log(seed), log)
    forecast(
        source,
        ForecastFlags(),
        Reading(),
        Modelling(horizon="7d", seed=seed),
        model,
        out=out or _FOLDER / "forecast.csv",
        save=save or own_model,
        force=force,
        report=report or _FOLDER / "report.html",
    )

"""Forecast who links with whom next, with probabilities that can be believed."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from linkcast.errors import LinkcastError

if TYPE_CHECKING:
    from linkcast.data import Events, read_events
    from linkcast.evaluation import evaluate
    from linkcast.forecaster import Forecaster, load

__all__ = ["Events", "Forecaster", "LinkcastError", "evaluate", "load", "read_events"]

# Imported on first use, so that `linkcast --help` doesn't wait for torch.
_HOMES = {
    "Events": "data",
    "read_events": "data",
    "Forecaster": "forecaster",
    "load": "forecaster",
    "evaluate": "evaluation",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'linkcast' has no attribute {name!r}")
    return getattr(import_module(f"linkcast.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

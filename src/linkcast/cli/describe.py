"""`linkcast describe`: what a log or a model file holds."""

from typing import TYPE_CHECKING

from linkcast.cli import models
from linkcast.cli.options import LogOrModel, Modelling, Reading
from linkcast.cli.terminal import heading, say

if TYPE_CHECKING:
    from linkcast import Events


def describe(source: LogOrModel, reading: Reading) -> None:
    """Say how a log is read and what it holds, or what a model file holds."""
    if saved := source.model:
        forecaster = models.load_as_saved(saved, reading, Modelling())
        models.tell_model(forecaster, saved)
        models.tell_notes(forecaster)
        _tell_shape(forecaster.history.events)
    else:
        events = reading.read(source)
        models.tell_events(events)
        _tell_shape(events)


def _tell_shape(events: "Events") -> None:
    import numpy as np
    import pandas as pd

    pairs = len(pd.unique(events.src.astype(np.int64) * len(events.vocabulary) + events.dst))
    heading("Its shape")
    say(f"  {pairs:,} distinct pairs: {1 - pairs / len(events):.0%} of events repeat a pair.")
    for end, nodes in {"sources": events.src, "destinations": events.dst}.items():
        counts = np.bincount(nodes)
        busiest = events.vocabulary.labels(counts.argmax(axis=0, keepdims=True))[0]
        counts = counts[counts > 0]
        say(
            f"  {len(counts):,} {end}: a typical one has {np.median(counts):,.0f} events; "
            f"{busiest} has the most, {counts.max():,}."
        )
    say(f"  {np.count_nonzero(np.diff(events.time)) + 1:,} distinct times.")

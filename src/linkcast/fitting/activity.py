"""Who will be active at all, and how much, in the log's own ids."""

from typing import Any

import numpy as np
import pandas as pd

from linkcast.data import Role
from linkcast.data.names import folded
from linkcast.data.schema import Schema
from linkcast.errors import LinkcastError
from linkcast.fitting.fitted import Fitted
from linkcast.fitting.questions import Question
from linkcast.forecasting.activity.nodes import Activity
from linkcast.forecasting.predictor import Predictor


def activity(fitted: Fitted, per: Role, horizon: Any, value: Any, as_of: Any) -> pd.DataFrame:
    """`Forecaster.activity`'s table: the most recently active first, then those only listed."""
    question, history = Question(per=per, as_of=as_of, horizon=horizon), fitted.history
    if fitted.settings.task != "forecast":
        raise LinkcastError("Activity is about a coming window. Fit a model with task='forecast'.")
    if per == "dst" and not history.schema.has_destinations:
        raise LinkcastError("This log has no destination column. Leave out per='dst' (--per).")
    column, prediction = value_column(history.schema, value), question.prediction(fitted)
    predictor = Predictor(fitted.learner.processes, prediction.calibrated(), prediction.window)
    known = prediction.window.cutoff.known(per)
    nodes = np.append(history.seen_as(per), known[history.first_events(known) >= len(history)])
    reverse = per == "dst" and not history.symmetric
    columns = Activity(fitted.learner, predictor, reverse, column).of(nodes)
    named = dict(zip(("probability", "expected", "low", "high"), columns, strict=True))
    return pd.DataFrame({"id": history.vocabulary.labels(nodes), **named})


def value_column(schema: Schema, value: Any) -> int | None:
    """Where `value` is among the edge features. `kind=refund` counts one category's events."""
    names = schema.feature_names
    if value is None or value in names:
        return None if value is None else names.index(value)
    if (key := folded(str(value))) in (keys := list(map(folded, names))):
        return keys.index(key)
    choices = f"The model has {', '.join(map(repr, names[:10]))}. " if names else ""
    raise LinkcastError(
        f"value={value!r} is not one of the model's numeric features. {choices}Read the log with "
        f"features=[{value!r}] (--features), and fit again."
    )

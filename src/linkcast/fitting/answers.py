"""Answers about given pairs and nodes, in the log's own ids."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from linkcast.arrays import Floats
from linkcast.fitting.fitted import Fitted
from linkcast.fitting.labelling import Labelling
from linkcast.fitting.lookup import named_pairs, with_window
from linkcast.fitting.models import lock_of
from linkcast.fitting.questions import Question
from linkcast.forecasting.embeddings import embed
from linkcast.forecasting.explanation.attribution import attribution
from linkcast.forecasting.prediction import Prediction
from linkcast.history import History, Queries, facts


def score(prediction: Prediction, pairs: Any, label: Any = None) -> pd.DataFrame:
    frame, src, dst = named_pairs(prediction.history, pairs)
    probability, low, high = prediction.with_bounds(src, dst, prediction.estimate(src, dst))
    labels = Labelling(prediction.history.events, label).columns(src, dst)
    return with_window(
        frame.assign(probability=probability, low=low, high=high, **labels), prediction
    )


def explain(prediction: Prediction, pairs: Any, label: Any = None) -> pd.DataFrame:
    frame, src, dst = named_pairs(prediction.history, pairs)
    labelling = Labelling(prediction.history.events, label)
    base, contributions = attribution(prediction, src, dst)
    values, reasons = contributions.to_numpy(), contributions.columns.to_numpy()
    order = np.argsort(-values, axis=1, kind="stable").ravel()
    pair = np.arange(len(frame)).repeat(len(reasons))
    table = frame.iloc[pair].reset_index(drop=True)
    table = table.assign(reason=reasons[order], contribution=values[pair, order])
    table = table.assign(**labelling.columns(src[pair], dst[pair]))
    table.attrs["base"] = base
    return table


def raw_scores(fitted: Fitted, pairs: Any, as_of: Any) -> Floats:
    _, src, dst = named_pairs(fitted.history, pairs)
    value = Question(as_of=as_of).prediction(fitted, raw=True).estimate(src, dst).value
    return value if fitted.model else logit(value)


def expected_hits(prediction: Prediction, pairs: Any) -> tuple[float, float, float]:
    _, src, dst = named_pairs(prediction.history, pairs)
    return prediction.expected(src, dst, np.ones(len(src)))


def pair_facts(history: History, pairs: Any) -> pd.DataFrame:
    _, src, dst = named_pairs(history, pairs)
    known = facts(Queries.of_pairs(history, src, int(history.time[-1]) + 1, dst))
    last = pd.Series(history.schema.clock.values(history.time[known.last_event]))
    return pd.DataFrame({"count": known.count, "last": last.where(known.count > 0)})


def embeddings(fitted: Fitted, as_of: Any) -> pd.DataFrame:
    history, cutoff = (
        fitted.history,
        Question(as_of=as_of).prediction(fitted, raw=True).window.cutoff,
    )
    nodes = history.known_before(cutoff.time + 1)
    if fitted.model:
        with lock_of(fitted.model):
            moments = fitted.model.embed(history, nodes, cutoff.time + 1)
    else:
        moments = embed(cutoff, nodes)
    kinds = np.array(["src", "dst"] if history.schema.bipartite else ["node"])
    who = {"id": history.vocabulary.labels(nodes), "kind": kinds[history.vocabulary.kinds[nodes]]}
    mean, std = map(pd.DataFrame, moments)
    return pd.concat([pd.DataFrame(who), mean.add_prefix("mean_"), std.add_prefix("std_")], axis=1)

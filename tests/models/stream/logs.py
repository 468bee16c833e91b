"""Logs and fits that the stream models' tests share."""

import numpy as np
import pandas as pd

import linkcast as lc
from linkcast.history import History, Queries
from linkcast.models import MODELS
from linkcast.models.protocol import Plan, Setup
from tests.logs import START, habit_log

SMALL = {"width": 8, "latent": 4, "neighbors": 3, "validation_events": 10}


def rich_events(two_kinds=False, directed=True, events=200):
    """With an edge feature, and a node attribute that changes on day 10."""
    log, random = habit_log(events=events, nodes=12, two_kinds=two_kinds), np.random.default_rng(0)
    nodes = pd.DataFrame(
        {
            "id": [f"n{node}" for node in range(12)] * 2,
            "time": np.repeat([START, START + pd.Timedelta("10D")], 12),
            "size": random.normal(size=24),
        }
    )
    log["amount"] = random.normal(size=len(log))
    return lc.read_events(log, features=["amount"], nodes=nodes, directed=directed)


def fit(
    events, process="gsnop", encoder=None, evidence=False, device="cpu", checkpoint=None, **options
):
    """A model trained on the first 80% of the events, and the history of all of them."""
    options = {**SMALL, "epochs": 1, "batch_size": 32, **options}
    setup = Setup(evidence, encoder, device=device, options=options)
    model, history = MODELS[process](setup), History(events)
    train_end = int(events.time[int(0.8 * (len(events) - 1))])
    model.log = model.fit(history, Plan(train_end, 1, int(events.time[-1]), checkpoint))
    return model, history


def score_events(model, history, first=0):
    """`[draws, pairs]`: every node, and a cold one, as each event's destination."""
    src, time = history.src[first:], history.time[first:]
    candidates = np.tile(np.arange(-1, history.node_count, dtype=np.int32), (len(src), 1))
    return model.score(Queries.of_rows(history, src, time, candidates))

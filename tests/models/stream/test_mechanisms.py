"""Each encoder learns a planted pattern, which a control without its mechanism can't.

Every round brings new nodes: good and bad candidates, which differ in one way only. The round
ends with a link to each good one.
"""

import numpy as np
import pandas as pd
import pytest

import linkcast as lc

ROUNDS, CANDIDATES = 24, 16
GOOD = np.arange(CANDIDATES) % 2 == 0
SIGN = np.where(GOOD, 1.0, -1.0)

# Stages of (source, destination, feature). "c" is the candidate.
OWN_EVENT = [("x", "c", SIGN)]
NEIGHBOURS_LATER_EVENT = [("c", "m", 0), ("x", "m", SIGN)]
NEIGHBOURS_EARLIER_EVENT = [("x", "m", SIGN), ("c", "m", 0)]
LATEST_WINDOW = [("x", np.where(GOOD, "y", "c"), 0), ("z", np.where(GOOD, "c", "y"), 0)]


def planted_log(stages):
    """Each stage is one time and one block."""
    ends = ("asker", "c", 0)
    frames = []
    for round_ in range(ROUNDS):
        names = pd.Series([f"{round_}.{number}" for number in range(CANDIDATES)])
        for src, dst, feature in [*stages, ends]:
            chosen = names[np.arange(CANDIDATES) // 2 * 2].to_numpy() if src == "asker" else names
            links = {"src": src + names, "dst": dst + pd.Series(chosen), "time": len(frames)}
            frames.append(pd.DataFrame(links).assign(feature=feature))
    return pd.concat(frames, ignore_index=True)


def share_told_apart(stages, encoder, epochs=3, **options):
    log = planted_log(stages)
    cut = len(log) * 2 // 3
    past, future = lc.read_events(log[:cut], features=["feature"], bipartite=False), log[cut:]
    model = lc.Forecaster(
        "plain", encoder=encoder, horizon=1, width=16, neighbors=2, negatives=8, dropout=0.0, mix=1,
        learning_rate=0.01, batch_size=CANDIDATES, epochs=epochs, validation_events=1, device="cpu",
        **options,
    )  # fmt: skip
    model.fit(past, past[:0], calibrate=False)
    rounds = future.src.str.extract(r"(\d+)\.")[0]
    scores = model.replay(future, [[f"c{r}.{n}" for n in range(CANDIDATES)] for r in rounds])
    scores = scores[future.src.str.startswith("asker")]
    lead = scores[:, GOOD, None] - scores[:, None, ~GOOD]
    return np.mean((1 + np.sign(lead.round(4))) / 2)


@pytest.mark.parametrize(
    ("stages", "encoder", "control"),
    [
        (OWN_EVENT, {"encoder": "jodie"}, None),
        (NEIGHBOURS_LATER_EVENT, {"encoder": "tgn"}, {"encoder": "jodie"}),
        (NEIGHBOURS_LATER_EVENT, {"encoder": "apan"}, None),
        (NEIGHBOURS_EARLIER_EVENT, {"encoder": "tgat"}, {"encoder": "tgat", "hops": 1}),
        (LATEST_WINDOW, {"encoder": "dysat", "window": 1}, {"encoder": "dysat", "window": 99}),
    ],
    ids=["memory", "neighbours' memories", "forwarded mail", "second hop", "windows"],
)
def test_an_encoder_learns_what_only_its_mechanism_shows(stages, encoder, control):
    assert share_told_apart(stages, **encoder) > 0.9
    if control:
        assert share_told_apart(stages, epochs=1, **control) == pytest.approx(0.5, abs=0.1)

"""A History is a value: nothing that is derived from it, finished or not, shows in it."""

import itertools
import pickle
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy

import numpy as np
import pandas as pd
import pytest

import linkcast as lc
from linkcast.data import read_with_schema
from linkcast.history import History, Queries, Scales
from tests.interrupts import SOURCE, interrupted
from tests.logs import habit_log

SCALES = Scales(100.0, 0.0, 3, 24, 24)


def links(seed, times, nodes=8):
    src, dst = np.random.default_rng(seed).integers(nodes, size=(2, len(times)))
    return pd.DataFrame({"src": src, "dst": dst, "time": times})


def history_of(*frames):
    return History(lc.read_events(pd.concat(frames), bipartite=False), SCALES)


def plus(history, frame, without=None):
    return history.merged(
        read_with_schema(frame, history.schema, history.vocabulary.copy()), without
    )


def everything(history, now=10**6):
    """All that a reader can see, whatever the numbering of nodes."""
    nodes, labels = history.known_before(now), history.vocabulary.labels
    asked = Queries.of_rows(
        history, nodes, np.full(len(nodes), now), np.tile(nodes, (len(nodes), 1))
    )
    return (
        [labels(found).tolist() for found in (nodes, *map(history.seen_as, ("src", "dst")))],
        (history.fingerprint(len(history)), history.first_loop),
        (history.vocabulary.lookup(labels(nodes), "src") == nodes).all(),
        history.events.digest(),
        asked.evidence.tobytes(),
    )


OLD = links(0, np.arange(60) // 2)
NEW = {
    "later": links(1, 40 + np.arange(12), nodes=11),
    "tied": links(2, [29] * 6, nodes=11),
    "late": links(3, 20 + np.arange(12), nodes=11),
}


@pytest.mark.parametrize("kind", NEW)
def test_an_interrupt_at_any_step_leaves_the_history_and_a_retry_whole(kind):
    before, after = everything(history_of(OLD)), everything(history_of(OLD, NEW[kind]))
    other = links(4, 35 + np.arange(9), nodes=14)
    after_other = everything(history_of(OLD, other))
    base = lc.read_events(OLD, bipartite=False)
    events, others = (
        read_with_schema(new, base.schema, base.vocabulary.copy()) for new in (NEW[kind], other)
    )
    assert everything(History(base, SCALES).merged(events)) == after
    for step in itertools.count():
        history = History(base, SCALES)
        if not interrupted(lambda: history.merged(events), step, f"{SOURCE}/history"):  # noqa: B023
            break
        assert everything(history) == before
        assert everything(history.merged(others)) == after_other
    assert step > 100


def test_two_histories_from_one_share_nothing_visible():
    history = plus(history_of(OLD[:50]), links(9, [25], nodes=30))
    held, before = history.events.to_frame(), everything(history)
    frames = [links(seed, 40 + np.arange(10), nodes=40) for seed in range(3)]
    branches = [plus(history, frame) for frame in frames]
    for branch, frame in zip(branches, frames, strict=True):
        assert everything(branch) == everything(history_of(held, frame))
    assert everything(history) == before
    assert (history.vocabulary.lookup(range(40), "src") >= 0).sum() == history.node_count


def test_later_events_are_appended_in_place():
    history = history_of(OLD)
    longer = plus(plus(history, NEW["later"][:2]), NEW["later"][2:4])
    assert np.shares_memory(history.index.by_pair.sums, longer.index.by_pair.sums)


def test_removed_rows_leave_no_trace():
    history = history_of(OLD, links(5, [30, 31], nodes=50))
    rows = np.array([*np.flatnonzero(history.src == history.dst), 60, 61])
    rest = history.events.to_frame().drop(rows)
    assert everything(plus(history, NEW["late"], rows)) == everything(history_of(rest, NEW["late"]))


def test_readers_need_no_lock_while_a_writer_appends():
    chain = [history_of(OLD)]
    frames = [links(seed, 40 + 30 * seed + np.arange(30), nodes=12) for seed in range(60)]

    def read():
        seen = []
        while len(chain) <= len(frames):
            count = len(chain)
            seen.append(
                (count - 1, everything(chain[count - 1].copy()), everything(chain[count - 1]))
            )
        return seen

    with ThreadPoolExecutor(2) as pool:
        readers = [pool.submit(read) for _ in range(2)]
        for frame in frames:
            chain.append(plus(chain[-1], frame))
    right = [everything(history_of(OLD, *frames[:count])) for count in range(len(chain))]
    for count, of_copy, of_original in itertools.chain(*(r.result() for r in readers)):
        assert of_copy == of_original == right[count]


def test_an_update_is_whole_or_nothing_at_each_step():
    log = habit_log(events=120, nodes=8)
    fitted = lc.Forecaster("counts", horizon="3d").fit(log[:90], calibrate=False)
    export = log[80:].assign(dst=lambda rows: rows.dst.where(rows.index != 110, "new"))

    def state(model):
        return model.history.events.digest(), model.history.node_count, model.last_update

    before, after = state(fitted), state(deepcopy(fitted).update(export))
    saved, changed = pickle.dumps(fitted), 0
    for step in itertools.count():
        model = pickle.loads(saved)
        if not interrupted(lambda: model.update(export), step):  # noqa: B023
            break
        assert state(model) in (before, after)
        changed += state(model) == after
    assert changed <= 2  # Only leaving the lock and returning come after the assignment.


def test_updates_from_many_threads_take_turns():
    log = habit_log(events=400)
    model = lc.Forecaster("counts", horizon="3d").fit(log[:300], calibrate=False)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda at: model.update(log[at : at + 5], "append"), range(300, 400, 5)))
    assert model.history.events.digest() == lc.read_events(log).digest()


def test_a_fit_that_is_interrupted_leaves_the_last_one():
    log = habit_log(events=120, nodes=8)
    model = lc.Forecaster("counts", horizon="3d").fit(log[:80], calibrate=False).update(log[80:90])
    model.extras["owner"] = "Ada"
    before = model.history, model.last_update, model.extras.copy()
    for step in itertools.count(step=7):
        if not interrupted(lambda: model.fit(log, calibrate=False), step):
            break
        if (model.history, model.last_update, model.extras) != before:
            assert (len(model.history), model.last_update, model.extras) == (120, None, {})
    assert step > 500

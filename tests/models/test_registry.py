import numpy as np
import pytest
import torch

import linkcast as lc
from linkcast.history import History, Queries
from linkcast.models import MODELS, Plan, Setup
from linkcast.models.registry import SNAPSHOT_MODELS, STREAM_MODELS
from linkcast.models.snapshot.networks import NETWORKS
from linkcast.models.stream.processes import PROCESSES
from tests.logs import habit_log


def test_every_network_is_registered():
    assert (tuple(PROCESSES), tuple(NETWORKS)) == (STREAM_MODELS, SNAPSHOT_MODELS)


@pytest.mark.parametrize("name", ["gsnop", "sgrnn"])
def test_a_model_seeds_itself(name):
    events = lc.read_events(habit_log(events=200, nodes=12))
    history, last = History(events), int(events.time[-1])
    plan = Plan(int(events.time[150]), events.schema.clock.duration("3d"), last)
    setup = Setup(evidence=True, epochs=1, options={"width": 8})
    asked = Queries.of_rows(history, events.src[-5:], np.full(5, last + 1), events.dst[-5:, None])

    def scores(callers_seed):
        before = torch.manual_seed(callers_seed).get_state()
        model, restored = MODELS[name](setup), MODELS[name](setup)
        model.fit(history, plan)
        model.refit(history, plan)
        restored.restore(model.to_state(), history, plan)
        assert torch.equal(torch.get_rng_state(), before)
        return restored.score(asked)

    assert np.array_equal(scores(1), scores(2))

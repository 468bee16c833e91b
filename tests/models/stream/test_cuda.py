import numpy as np
import pytest
import torch

from linkcast.models import MODELS
from linkcast.models.protocol import Setup
from linkcast.models.stream import ENCODERS, learner
from linkcast.training import loop
from tests.models.stream.logs import fit, rich_events, score_events

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


@pytest.mark.parametrize("encoder", ENCODERS)
def test_scores_agree_with_the_cpus(encoder):
    on_gpu, history = fit(
        rich_events(), encoder=encoder, evidence=encoder == "light", device="cuda"
    )
    on_cpu = MODELS["gsnop"](Setup(on_gpu.setup.evidence, encoder))
    on_cpu.restore(on_gpu.to_state(), history, None)
    on_cpu.reader.forget()
    np.testing.assert_allclose(
        score_events(on_gpu, history), score_events(on_cpu, history), atol=1e-3
    )


@pytest.mark.parametrize("encoder", ENCODERS)
def test_a_cuda_graph_trains_as_plain_steps_do(encoder, monkeypatch):
    options = {"dropout": 0.0, "epochs": 3, "batch_size": 16, "anneal": True, "device": "cuda"}
    graphed, history = fit(rich_events(), "cnp", encoder, **options)
    for module in (loop, learner):
        monkeypatch.setattr(module, "captured", lambda step, device: step)
    plain, _ = fit(rich_events(), "cnp", encoder, **options)
    assert [row["nll"] for row in graphed.log] == pytest.approx([r["nll"] for r in plain.log], 1e-4)
    np.testing.assert_allclose(
        score_events(graphed, history), score_events(plain, history), atol=1e-3
    )


@pytest.mark.parametrize("encoder", ENCODERS)
def test_the_same_seed_gives_the_same_scores(encoder):
    first, second = (fit(rich_events(), encoder=encoder, epochs=2, device="cuda") for _ in range(2))
    np.testing.assert_array_equal(score_events(*first), score_events(*second))


def test_the_papers_solver_and_a_checkpoint_work(tmp_path):
    events, path = rich_events(), tmp_path / "fit.checkpoint"
    for options in ({"preset": "paper"}, {"checkpoint": path}, {"checkpoint": path, "epochs": 3}):
        assert np.isfinite(
            score_events(*fit(events, encoder="tgn", device="cuda", **options))
        ).all()

"""The latent's test setting, its remedies for collapse, and the checks for it."""

import numpy as np
import pytest

from linkcast.history import Queries
from linkcast.models.stream.diagnostics import kl_per_block, zero_latent
from tests.models.stream.logs import fit, rich_events

EVENTS = rich_events()


def cold_scores(model, history, times):
    """Cold nodes' embeddings never change, so these follow from `z` alone."""
    cold = np.full(len(times), -1, np.int32)
    return model.score(Queries.of_pairs(history, cold, np.array(times), cold)).mean(0)


@pytest.mark.parametrize("extrapolate", [False, True])
def test_an_extrapolation_reads_no_block_after_the_fit(extrapolate):
    model, fitted = fit(EVENTS[:100], extrapolate=extrapolate)
    model.restore(model.to_state(), fitted, None)
    end = [EVENTS.time[-1] + 1]
    before, after = (cold_scores(model, x, end) for x in (fitted, fitted.merged(EVENTS[100:])))
    assert (before == after) == extrapolate


@pytest.mark.parametrize(
    ("process", "extrapolate", "moves"),
    [("gsnop", True, True), ("gsnop", False, False), ("snp", True, False)],
)
def test_only_an_extrapolating_ode_runs_on(process, extrapolate, moves):
    model, history = fit(EVENTS, process, extrapolate=extrapolate, latent=16)
    near, far = cold_scores(model, history, history.time[-1] + np.ptp(history.time) * np.r_[1, 3])
    assert (abs(near - far) > 1e-4) == moves


@pytest.mark.parametrize("encoder", ["light", "jodie"])
def test_the_fixed_batch_norm_holds_the_kl_up(encoder):
    def nats(**options):
        model, _ = fit(EVENTS, encoder=encoder, epochs=4, batch_size=16, **options)
        return model.log[-1]["kl"] * model.reader.stats.block

    assert nats(posterior="fixed_bn") > 0.5 * 4 * 0.8**2 / 2 > 10 * nats()


def test_the_kl_is_weighted_and_free_up_to_a_floor():
    def term(**options):
        model, _ = fit(EVENTS, learning_rate=1e-9, **options)
        return model.log[0]["kl"] * model.reader.stats.block

    assert term(kl_weight=0.1) == pytest.approx(0.1 * term(), rel=1e-3)
    assert term(free_nats=4) == pytest.approx(4)


def test_a_zeroed_latent_has_no_effect():
    model, history = fit(EVENTS, "cnp", latent=16)
    assert np.isnan(kl_per_block(model.reader, history))
    assert np.ptp(cold_scores(model, history, history.time[::20])) > 1e-5
    zero_latent(model.reader)
    assert np.ptp(cold_scores(model, history, history.time[::20])) == 0


def test_apan_counts_a_mails_age_to_the_query():
    model, history = fit(EVENTS, "plain", "apan")
    soon, late = (
        model.embed(history, EVENTS.src[:1], EVENTS.time[-1] + 1 + wait)[0]
        for wait in (0, np.ptp(EVENTS.time) // 5)
    )
    assert not np.allclose(soon, late, atol=1e-3)

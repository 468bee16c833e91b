"""The last layer's Newton steps, and the caches that its features go through."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.special import expit

from linkcast.forecasting.adaptation import newton
from linkcast.memo import lazy


@pytest.mark.parametrize("seed", range(5))
def test_newton_finds_the_mode_where_a_rare_feature_would_make_it_overshoot(seed):
    random = np.random.default_rng(seed)
    design = np.float32(random.random((5000, 4)) < 0.002)
    hits, offset = np.float32(random.random(5000) < 0.5 * design.any(axis=1)), np.full(5000, -8.0)
    precision, zeros = np.eye(4) / 100, np.zeros(4)
    mode, _ = newton(design, offset, hits, np.ones(5000), precision, zeros, zeros)
    gradient = (hits - expit(design @ mode + offset)) @ design - precision @ mode
    assert np.abs(gradient).max() < 3


def test_lazy_values_of_two_objects_are_computed_at_the_same_time_and_once():
    both = threading.Barrier(2, timeout=10)

    class Slow:
        @lazy
        def value(self):
            return both.wait()

    objects = Slow(), Slow()
    with ThreadPoolExecutor(2) as pool:
        values = list(pool.map(lambda one: one.value, objects))
    assert sorted(values) == [0, 1]
    assert [one.value for one in objects] == values

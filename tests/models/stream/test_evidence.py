"""The stream models' decoder and training, where evidence is on."""

import pandas as pd
import torch

import linkcast as lc
from linkcast.history import PAIR_EVIDENCE, History
from linkcast.models.stream.batching import distinct_events
from linkcast.models.stream.evidence import EvidenceLayers
from tests.logs import habit_log, teams_log


def test_standardising_is_folded_into_the_weights():
    torch.manual_seed(0)
    layers, sample = EvidenceLayers(4), 4 + 2 * torch.randn(50, len(PAIR_EVIDENCE))
    layers.standardize_by(sample)
    before = layers(sample)[1]
    torch.nn.init.normal_(layers.slopes, std=0.1)
    units, score = layers(sample)
    standard = (sample - sample.mean(0)) / sample.std(0, correction=0)
    torch.testing.assert_close(units, layers.second(layers.first(standard).relu()))
    torch.testing.assert_close(score - before, standard @ layers.slopes, atol=1e-4, rtol=0)


def test_a_model_that_learns_nothing_ranks_by_habit():
    log = habit_log()
    model = lc.Forecaster("gsnop", evidence=True, learning_rate=1e-9, epochs=1)
    model.fit(log, calibrate=False)
    top = model.forecast(k=2)
    assert model.facts(top)["count"].mean() > 2 * log.groupby(["src", "dst"]).size().median()


def test_copies_of_an_event_are_one_example():
    rows = [("a", "b", 1), ("a", "b", 1), ("a", "b", 2), ("a", "c", 3), ("a", "c", 3)]
    history = History(lc.read_events(pd.DataFrame(rows, columns=["src", "dst", "time"])))
    assert distinct_events(history, range(5)).tolist() == [0, 2, 3]
    assert distinct_events(history, range(1, 2)).tolist() == [1]


def test_attributes_tell_which_strangers_suit_each_other():
    events, strangers, suits = teams_log()
    model = lc.Forecaster("gsnop", evidence=True).fit(events, calibrate=False)
    scores = model.raw_scores(strangers)
    assert scores[suits].min() > scores[~suits].max()

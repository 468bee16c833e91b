import numpy as np
import pytest

import linkcast as lc
from linkcast.evaluation.compare import find_protocol
from linkcast.evaluation.pair_negatives import PairSampler
from linkcast.metrics import average_precision
from tests.logs import noise_log


def pairs_of(events):
    return set(zip(events.src.tolist(), events.dst.tolist(), strict=True))


def drawn(events, strategy, observed_until=0):
    rows = np.arange(1200, 1250)
    src, dst = PairSampler(events, strategy, observed_until).draw(events[rows], rows)
    return events[rows], list(zip(src.tolist(), dst.tolist(), strict=True))


def test_random_negatives_keep_the_source(events):
    batch, negatives = drawn(events, "random")
    assert [src for src, _ in negatives] == batch.src.tolist()
    assert len({dst for _, dst in negatives}) > 20
    assert {dst for _, dst in negatives} <= set(events.dst)


@pytest.mark.parametrize("strategy", ["historical", "inductive"])
def test_harder_negatives_are_whole_pairs_that_linked_before_but_not_now(events, strategy):
    batch, negatives = drawn(events, strategy, observed_until=events.time[600])
    assert len(set(negatives)) == len(batch)
    assert set(negatives) <= pairs_of(events.until(batch.time[0])) - pairs_of(batch)
    assert bool(set(negatives) & pairs_of(events.until(events.time[600]))) == (
        strategy == "historical"
    )


def test_random_pairs_fill_in_for_too_few(events):
    batch, negatives = drawn(events, "inductive", observed_until=events.time[1190])
    assert len(negatives) == len(batch)
    assert not set(negatives) & pairs_of(batch)


@pytest.mark.parametrize("lagged", [False, True])
def test_edgebanks_ap_equals_a_naive_scan(events, lagged):
    protocol = find_protocol("dyglib", lagged=lagged, withheld=0.3)
    fitted = protocol.fit(events, lc.Forecaster("edgebank"))
    train, _, test = protocol._periods(events)
    hidden = np.pad(protocol._is_withheld(events), (0, len(events) - len(train)))
    assert len(fitted.history) == len(events) - len(test) - hidden.sum() < 1000
    seen, sampler, found = (
        events[~hidden] if lagged else events,
        PairSampler(events, "random", 0),
        [],
    )
    for rows in np.split(np.arange(len(test)), [200]):
        batch = test[rows]
        banks = [pairs_of(seen.until(batch.time[0 if lagged else i] - 1)) for i in range(len(rows))]
        scores = [
            np.array([(u, v) in bank for u, v, bank in zip(*ends, banks, strict=True)], float)
            for ends in ((batch.src, batch.dst), sampler.draw(batch, rows))
        ]
        found.append(average_precision(*scores))
    assert protocol.measure(events, fitted)["ap"] == pytest.approx(np.mean(found))


def test_one_fit_gives_both_periods_and_both_settings(events):
    [test], [validation] = (
        lc.evaluate(events, "recency", "dyglib", period=period).to_dict("records")
        for period in ("test", "validation")
    )
    assert test["validation_ap"] == pytest.approx(validation["ap"], abs=0.01)
    assert len({test[name] for name in ("ap", "inductive_ap", "validation_inductive_ap")}) == 3
    assert "validation_ap" not in validation


def test_noise_scores_at_chance():
    model = lc.Forecaster("plain", encoder="tpnet", width=8, neighbors=3, epochs=2, device="cpu")
    assert lc.evaluate(noise_log(events=1500), model, "dyglib").auc[0] == pytest.approx(
        0.5, abs=0.07
    )


@pytest.mark.parametrize(
    ("options", "message"), [({"negatives": "all"}, "negatives"), ({"withheld": 0.99}, "Lower it")]
)
def test_bad_options_are_refused(events, options, message):
    with pytest.raises(lc.LinkcastError, match=message):
        lc.evaluate(events, "edgebank", "dyglib", **options)

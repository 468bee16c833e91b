import pytest

import linkcast as lc


def test_results_say_what_was_run(events):
    models = {"rule": lc.Forecaster("recency", horizon=30, seed=5), "other": "popularity"}
    results = lc.evaluate(events, models, "ranking", seeds=2)
    assert results.model.tolist() == ["rule", "rule", "other", "other"]
    assert results.label.tolist() == ["recency", "recency", "popularity", "popularity"]
    assert results.seed.tolist() == [5, 6, 0, 1]
    about = results[["protocol", "period", "data", "horizon"]].drop_duplicates()
    assert about.to_numpy().tolist() == [["ranking", "test", events.digest(), "30"]]
    assert (results[["fit_seconds", "test_seconds"]] > 0).all(axis=None)


def test_a_horizon_is_given_to_the_models_that_lack_one(events):
    models = ["recency", lc.Forecaster("edgebank", horizon=30)]
    assert lc.evaluate(events, models, "ranking", horizon=20).horizon.tolist() == ["20", "30"]


def test_candidates_do_not_follow_the_models_seed(events):
    results = lc.evaluate(events, ["recency"], "ranking", negatives="random", seeds=[3, 9])
    assert results.ap.nunique() == 1


def test_the_callers_forecasters_are_left_alone(habits):
    fitted = lc.Forecaster("recency", horizon=30).fit(habits[:500])
    fresh, before = lc.Forecaster("edgebank"), fitted.forecast()
    lc.evaluate(habits, [fitted, fresh], cutoffs=2)
    assert fitted.forecast().equals(before)
    with pytest.raises(lc.LinkcastError, match="fit"):
        fresh.forecast()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"protocol": "windows"}, "no protocol 'windows'"),
        ({"negatives": "all"}, "no option 'negatives'"),
        ({"protocol": "ranking", "negatives": "hard"}, "negatives must be"),
        ({"protocol": "gsnop-0.1", "ratio": 2}, "ratio"),
        ({"period": "train"}, "period must be"),
        ({"k": 0}, "k must be"),
        ({"seeds": 0}, "seeds must be"),
        ({"split": -5}, "no first cut-off"),
        ({"models": {}}, "models must hold"),
        ({"models": {"x": 3}}, "must be a Forecaster"),
    ],
)
def test_mistakes_are_explained(events, arguments, message):
    with pytest.raises(lc.LinkcastError, match=message):
        lc.evaluate(events, **{"models": "recency"} | arguments)

"""Fits two small models and writes their scores: run by each process of the distributed test."""

import json
import sys
import time
from pathlib import Path

import linkcast as lc
from linkcast.distributed import gather, join, world
from linkcast.storage import locked
from tests.logs import all_pairs, habit_log

CHOICES = {
    "evidence": {"model": "gsnop", "evidence": True},
    "tgn": {"model": "gsnop", "encoder": "tgn", "width": 8, "dropout": 0.0},
}


def results():
    log, found = habit_log(), {}
    for name, choice in CHOICES.items():
        model = lc.Forecaster(**choice, horizon="5d", epochs=2, batch_size=64, device="cpu")
        model.fit(log, calibrate=False)
        found[name] = {
            "scores": model.raw_scores(all_pairs(["n0", "n1"], ["n1", "n2", "n7"])).tolist(),
            "events": model.training_log.events.tolist(),
            "nll": model.training_log.nll.tolist(),
        }
    return found


if __name__ == "__main__":
    join()
    everyone = gather(results())
    saved = Path(sys.argv[1]).with_suffix(".linkcast")
    model = lc.Forecaster("recency", horizon="5d").fit(habit_log(), calibrate=False)
    with locked(saved):  # It must hold up none of the processes that `save` waits for.
        time.sleep(1 if world()[0] == 0 else 0)
        model.save(saved)
    assert saved.exists()  # In every process, as soon as `save` returns.
    if world()[0] == 0:
        Path(sys.argv[1]).write_text(json.dumps(everyone))

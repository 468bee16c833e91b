"""Rebuilds the shipped weights from the public logs in a folder, and from generated ones."""

import logging
from argparse import ArgumentParser
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from os import environ
from pathlib import Path

import torch
from safetensors.numpy import save

from linkcast.files import atomic_write
from linkcast.forecasting.shipped import WEIGHTS_FILE
from linkcast.pretraining.tasks import make_tasks
from linkcast.pretraining.training import train

PLANS = {"link": ((128, 64), 7000), "activity": ((64, 32), 5000), "count": ((48, 24), 2500)}
"""Each network's widths and steps."""


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds streams/ and snapshots/")
    parser.add_argument("--out", type=Path, default=WEIGHTS_FILE)
    parser.add_argument("--tasks", type=int, default=1600)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger(__package__).setLevel(logging.INFO)

    environ.update(dict.fromkeys(["NUMBA_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1"))
    seeds = range(args.seed * args.tasks, (args.seed + 1) * args.tasks)
    with ProcessPoolExecutor(None, get_context("spawn"), logging.disable) as pool:
        drawn = list(filter(None, pool.map(partial(make_tasks, data=args.data), seeds)))
    torch.set_num_threads(1)  # The steps are too small to share.
    weights = {
        f"{name}.{key}": value
        for name, plan in PLANS.items()
        for key, value in train([tasks[name] for tasks in drawn], *plan, args.seed).items()
    }
    with atomic_write(args.out) as draft:
        draft.write_bytes(save(weights))


if __name__ == "__main__":
    main()

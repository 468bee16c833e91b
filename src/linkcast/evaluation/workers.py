"""A pool of processes for independent fits."""

import multiprocessing
import os
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager

import torch
from numba.core import config


@contextmanager
def workers(count: int) -> Iterator[Executor]:
    """A pool of `count` processes that share this one's threads. Leaving the block stops them."""
    others = set(multiprocessing.active_children())
    threads = max(1, torch.get_num_threads() // count)
    spawn = multiprocessing.get_context("spawn")  # CUDA doesn't survive a fork.
    with ProcessPoolExecutor(count, spawn, _use_threads, (threads,)) as pool:
        try:
            yield pool
        finally:
            for process in set(multiprocessing.active_children()) - others:
                process.terminate()


def _use_threads(threads: int) -> None:
    torch.set_num_threads(threads)
    # The kernels run on threads of our own, and take their number from numba's configuration.
    os.environ["NUMBA_NUM_THREADS"] = str(threads)
    config.reload_config()

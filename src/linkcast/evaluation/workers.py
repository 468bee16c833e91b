"""A pool of processes for independent fits."""

import multiprocessing
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager

import numba
import torch


@contextmanager
def workers(count: int) -> Iterator[Executor]:
    """They share this process's threads. Leaving the block stops whatever they are doing."""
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
    numba.set_num_threads(min(threads, numba.get_num_threads()))

"""States with one wrong part, as a faulty or forged file holds them under a good checksum."""

import copy
import random

import numpy as np


def forgeries(state, count, seed=0):
    dice = random.Random(seed)
    for _ in range(count):
        forged = copy.deepcopy(state)
        parent, key = dice.choice(list(_slots(forged)))
        parent[key] = dice.choice(list(_impostors(parent[key])))
        yield forged


def _slots(tree):
    for key in tree if isinstance(tree, dict) else range(min(len(tree), 6)):
        yield tree, key
        if isinstance(tree[key], dict | list):
            yield from _slots(tree[key])


def _impostors(value):
    yield from [None, "text", -1, 0, 2.5, [], {}, np.zeros((2, 2), np.float32)]
    if isinstance(value, np.ndarray) and value.ndim:
        yield from [value[1:], value[::-1], value.astype(np.float64), value + 100] * 3
        yield from [value[: len(value) // 2], np.zeros_like(value), -1 - value.astype(np.int32)]

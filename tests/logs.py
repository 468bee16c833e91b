"""Small generated logs whose truth is known."""

import numpy as np
import pandas as pd

import linkcast as lc

START = pd.Timestamp("2024-01-01")


def habit_log(seed=0, events=400, nodes=24, days=30, two_kinds=False):
    """Each source has three favourite destinations. Times are whole hours, so some are equal."""
    random = np.random.default_rng(seed)
    src = random.integers(nodes, size=events)
    favourite = (src * 5 + 1 + random.integers(3, size=events)) % nodes
    dst = np.where(random.random(events) < 0.8, favourite, random.integers(nodes, size=events))
    hours = np.sort(random.integers(days * 24, size=events))
    return pd.DataFrame(
        {
            "src": [f"n{node}" for node in src],
            "dst": [f"{'m' if two_kinds else 'n'}{node}" for node in dst],
            "time": START + pd.to_timedelta(hours, "h"),
        }
    )


def noise_log(seed=0, events=900, nodes=20, days=30):
    random = np.random.default_rng(seed)
    src, dst = random.integers(nodes, size=(2, events))
    time = START + pd.to_timedelta(np.sort(random.integers(days * 8, size=events)) * 3, "h")
    return pd.DataFrame(
        {"src": [f"n{n}" for n in src], "dst": [f"m{n}" for n in dst], "time": time}
    )


def poisson_log(rates, days, seed=0, level=lambda day: 1.0):
    """Pair (i, j) links `rates[i, j] * level(day)` times a day on average."""
    random = np.random.default_rng(seed)
    counts = np.stack([random.poisson(rates * level(day)) for day in range(days)])
    day, src, dst = (axis.repeat(counts[counts > 0]) for axis in np.nonzero(counts))
    seconds = day * 86400 + random.integers(86400, size=len(day))
    log = pd.DataFrame(
        {
            "src": [f"u{n}" for n in src],
            "dst": [f"i{n}" for n in dst],
            "time": START + pd.to_timedelta(seconds, "s"),
        }
    )
    return log.sort_values("time", ignore_index=True)


def all_pairs(sources, destinations):
    pairs = pd.MultiIndex.from_product([sources, destinations], names=["src", "dst"])
    return pairs.to_frame(index=False)


GROUPS = 8


def grouped_log(seed=0, events=12_000, users=400, items=800, days=120):
    """Four in five purchases are within the customer's group. A number's remainder is its group."""
    random = np.random.default_rng(seed)
    user, item = random.integers(users, size=events), random.integers(items, size=events)
    item = np.where(random.random(events) < 0.8, item - item % GROUPS + user % GROUPS, item)
    ids = {"src": [f"u{n}" for n in user], "dst": [f"i{n}" for n in item]}
    return pd.DataFrame(ids | {"time": np.arange(events) * days // events})


def grouped_items(items=800):
    numbers = range(items)
    return pd.DataFrame(
        {"item": [f"i{n}" for n in numbers], "aisle": [f"a{n % GROUPS}" for n in numbers]}
    )


def teams_log():
    """Each team writes to the next one. Nodes have too few links for those to show their team.

    Returns the events, pairs of nodes without links, and which of those pairs suit each other.
    """
    random, nodes, teams, events = np.random.default_rng(0), 2000, 4, 3000
    src = random.integers(nodes - 100, size=events)
    dst = random.integers((nodes - 100) // teams, size=events) * teams + (src + 1) % teams
    log = pd.DataFrame({"src": src, "dst": dst, "time": np.arange(events)})
    table = pd.DataFrame({"id": range(nodes), "team": [f"t{n % teams}" for n in range(nodes)]})
    strangers = all_pairs(range(nodes - 100, nodes - 60), range(nodes - 40, nodes))
    suits = (strangers.dst - strangers.src) % teams == 1
    return lc.read_events(log, nodes=table, bipartite=False), strangers, suits

"""Generated logs, for what the public ones lack: subscriptions, closed days, launches, collapses.

Each log draws its own mix of mechanisms. Time is in days.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from linkcast.arrays import Floats, Ints

_FAMILY_SHARES = (0.59, 0.14, 0.17, 0.1)


class Generated(NamedTuple):
    src: Ints
    dst: Ints
    day: Floats
    two_kinds: bool
    tags: tuple[Ints, Ints] | None = None
    """`[sources, _]` and `[destinations, _]`: categories, which may or may not matter."""


def log_uniform(random: Generator, low: float, high: float) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def generate(random: Generator, events: int, days: float, horizon: float) -> Generated:
    """A log of about `events` events."""
    family = (_choices, _poisson, _subscriptions, _cohort)[random.choice(4, p=_FAMILY_SHARES)]
    log = family(random, events, days, horizon)
    kept = np.ones(len(log.day), bool)
    for _ in range(random.poisson(days / horizon / 30)):
        start = random.uniform(0, days)
        kept &= (log.day < start) | (log.day > start + horizon * log_uniform(random, 0.2, 2))
    return log._replace(src=log.src[kept], dst=log.dst[kept], day=log.day[kept])


def _times(random: Generator, count: int, days: float, horizon: float) -> Floats:
    """Sorted times, under a drifting level, and perhaps a week and working hours."""
    hours = np.arange(int(days * 24) + 1) / 24
    knots = np.arange(0, days + horizon, horizon / 2)
    level = np.zeros(len(knots))
    if random.random() < 0.7:
        level += random.normal(0, log_uniform(random, 0.02, 0.2), len(knots))
        level += random.normal(0, log_uniform(random, 0.01, 0.15), len(knots)).cumsum()
        level += random.normal(0, 0.03) * np.arange(len(knots))
    if random.random() < 0.3:
        since = knots - random.uniform(0, days)
        level += (
            random.normal(-0.5, 1)
            * (since > 0)
            * -np.expm1(-np.abs(since) / horizon / log_uniform(random, 0.1, 4))
        )
    rate = np.exp(np.interp(hours, knots, level))
    if random.random() < 0.6:
        weekdays = random.lognormal(0, 0.2, 7)
        weekdays[random.integers(5, 7) :] *= random.choice([0, 0.1, 0.5, 1.5])
        closed = (hours % 1 < random.uniform(0.25, 0.4)) | (hours % 1 > random.uniform(0.7, 1))
        rate *= weekdays[hours.astype(int) % 7] * np.where(closed, random.choice([0, 0.2]), 1)
    rate += 1e-9
    return np.sort(random.choice(hours, count, p=rate / rate.sum()) + random.random(count) / 24)


def _poisson(random: Generator, events: int, days: float, horizon: float) -> Generated:
    """Each pair has a constant rate of its own."""
    sources, destinations = (int(events**0.5 * log_uniform(random, 0.2, 4)) + 3 for _ in range(2))
    rates = random.lognormal(0, random.uniform(0, 1.2), (sources, 1))
    rates = rates * random.lognormal(0, random.uniform(0, 1.2), destinations)
    if random.random() < 0.5:
        rates *= random.gamma(log_uniform(random, 0.02, 3), size=rates.shape)
    else:
        rates *= random.lognormal(0, random.uniform(0, 2), rates.shape)
    pairs = random.choice(rates.size, events, p=(rates / rates.sum()).ravel())
    return Generated(*np.divmod(pairs, destinations), _times(random, events, days, horizon), True)


def _subscriptions(random: Generator, events: int, days: float, horizon: float) -> Generated:
    """Pairs recur at fixed periods, until they lapse, among some one-off events."""
    choices = [
        horizon,
        2 * horizon,
        4 * horizon,
        1,
        7,
        14,
        30.44,
        horizon * log_uniform(random, 0.3, 6),
    ]
    periods = random.choice([p for p in choices if p > horizon / 8], random.integers(1, 4))
    count = int(events * periods.mean() / days) + 5
    period, nodes = random.choice(periods, count), int(count * log_uniform(random, 0.1, 1)) + 2
    steady, together = random.random(2) < (0.4, 0.3)
    first = (1 - together) * random.random(count) * period
    first += (not steady) * np.floor(random.uniform(-1, 1, count).clip(0) * days / period) * period
    life = days * (10 if steady else random.exponential(log_uniform(random, 0.5, 5), count))
    repeats = (np.minimum(days - first, life) // period + 1).astype(int)
    pair = np.arange(count).repeat(repeats)
    day = first[pair] + (np.arange(len(pair)) - (repeats.cumsum() - repeats)[pair]) * period[pair]
    day += period[pair] * random.normal(0, random.choice([0, 0, 0.02, 0.15]), len(pair))
    kept = random.random(len(pair)) >= random.choice([0, 0, 0.05, 0.3])
    products, noise = int(log_uniform(random, 3, 300)), int(len(pair) * random.choice([0, 0.1, 1]))
    src = np.append(
        random.integers(nodes, size=count)[pair[kept]], random.integers(nodes, size=noise)
    )
    dst = random.integers(products, size=count)[pair[kept]]
    dst = np.append(dst, random.integers(products, size=noise))
    return Generated(src, dst, np.append(day[kept], random.uniform(0, days, noise)).clip(0), True)


def _cohort(random: Generator, events: int, days: float, horizon: float) -> Generated:
    """Pareto/NBD: customers join, perhaps all early, and buy at their rates until they lapse."""
    customers = int(events / log_uniform(random, 2, 12)) + 20
    joined = random.uniform(0, days * min(log_uniform(random, 0.05, 2), 1), customers)
    hazard = random.gamma(log_uniform(random, 0.4, 3), size=customers) + 1e-3
    life = np.minimum(
        random.exponential(days * log_uniform(random, 0.1, 3) / hazard), days - joined
    )
    effort = random.gamma(log_uniform(random, 0.3, 3), size=customers) * life
    src = np.arange(customers).repeat(
        random.poisson(effort / effort.sum() * abs(events - customers))
    )
    day = np.append(joined, joined[src] + life[src] * random.random(len(src)))
    dst = random.zipf(1.3, len(day)) % random.choice([1, 20, 500])
    return Generated(np.append(np.arange(customers), src), dst, day, True)


def _visits(
    random: Generator, count: int, sources: int, days: float, horizon: float
) -> tuple[Ints, Floats]:
    """Who acts when. Sources differ in rate, may come and go, and may act in bursts."""
    day, rate = (
        _times(random, count, days, horizon),
        random.lognormal(0, random.uniform(0.3, 1.6), sources),
    )
    born = random.uniform(-log_uniform(random, 0.1, 5), 1, sources) * days
    died = np.maximum(born, 0) + random.exponential(days * log_uniform(random, 0.1, 10), sources)
    src = np.zeros(count, int)
    for part in np.array_split(np.arange(count), min(count, 100)):
        chance = rate * ((born <= day[part[0]]) & (day[part[0]] < died)) + 1e-9
        src[part] = random.choice(sources, len(part), p=chance / chance.sum())
    lag = horizon * log_uniform(random, 0.01, 2) * random.exponential(size=count)
    echoed = day.searchsorted(day - lag) - 1
    for visit in np.flatnonzero((random.random(count) < random.uniform(-0.3, 0.6)) & (echoed >= 0)):
        src[visit] = src[echoed[visit]]
    return src, day


def _choices(random: Generator, events: int, days: float, horizon: float) -> Generated:
    """An event repeats, follows a topic, a sequence or a fashion, answers, or closes a triad."""
    two_kinds, basket = (
        random.random() < 0.6,
        1 + (random.random() < 0.4) * log_uniform(random, 0.3, 25),
    )
    visits = int(events / basket) + 10
    sources = int(visits / log_uniform(random, 3, 60)) + 8
    items = int(events / log_uniform(random, 4, 150)) + 8 if two_kinds else sources
    who, day = _visits(random, visits, sources, days, horizon)
    sizes = random.geometric(1 / basket, visits)
    src, day = who.repeat(sizes), day.repeat(sizes)

    topics = int(np.clip(items / log_uniform(random, 6, 80), 1, 150))
    topic = np.sort(random.integers(topics, size=items))
    liked = random.choice(topic, (sources, 3))
    liked[:, 0] = liked[:, 0] if two_kinds else topic
    appeal = random.lognormal(0, random.uniform(0.3, 1.6), items)
    born = random.uniform(-log_uniform(random, 0.3, 20), 1, items) * days
    life = days * log_uniform(random, 0.1, 10)
    # repeat, own topic, last item's topic, next in sequence, fashion, any, answer, triangle
    mix = random.dirichlet([2, 1, 0.6, 0.4, 0.5, 0.7, 1, 0.7]) * ([1] * 6 + [not two_kinds] * 2)
    mix[0] *= random.random() > 0.25
    ways = random.choice(len(mix), len(src), p=mix / mix.sum())
    own_topic = liked[src, random.choice(3, len(src), p=[0.6, 0.25, 0.15])]
    memory, draws = log_uniform(random, 0.3, 4), random.random((len(src), 2))
    dst = np.zeros(len(src), int)
    sent: dict[int, list[int]] = defaultdict(list)
    received: dict[int, list[int]] = defaultdict(list)
    edges = topic.searchsorted(np.arange(topics + 1))

    def recalled(past: list[int], draw: float) -> int:
        return past[-1 - int(draw ** (1 + memory) * len(past))]

    for i, (user, way, (draw, other)) in enumerate(
        zip(src.tolist(), ways.tolist(), draws.tolist(), strict=True)
    ):
        if i % (len(src) // 100 + 1) == 0:
            age = day[i] - born
            total = np.append(
                0, (appeal * (age > 0) * (0.1 + np.exp(-np.abs(age) / life)) + 1e-6).cumsum()
            )
        own = sent[user]
        if way == 0 and own:
            item = recalled(own, draw)
        elif way == 3 and own:
            item = (recalled(own[-3:], draw) + 1 + int(other**2 * 6)) % items
        elif way == 4 and i:
            item = dst[i - 1 - int(draw**3 * i / 4)]
        elif way == 6 and received[user]:
            item = recalled(received[user], draw)
        elif way == 7 and own and sent[friend := recalled(own, draw)]:
            item = recalled(sent[friend], other)
        else:
            chosen = topic[recalled(own, other)] if way == 2 and own else own_topic[i]
            low, high = (0, total[-1]) if way > 3 else total[edges[chosen : chosen + 2]]
            item = min(total.searchsorted(low + draw * (high - low), "right") - 1, items - 1)
        dst[i] = item
        own.append(item)
        received[item].append(user)

    kept = two_kinds | (src != dst)
    if not mix[0]:
        kept &= np.isin(np.arange(len(src)), np.unique(src * items + dst, return_index=True)[1])
    truths = (liked[:, 0], liked[:, 0] // 4), (topic, topic // 4, np.arange(items) // 5)
    tags = _noisy(random, truths[0]), _noisy(random, truths[1])
    return Generated(src[kept], dst[kept], day[kept], two_kinds, tags)


def _noisy(random: Generator, columns: tuple[Ints, ...]) -> Ints:
    """Categories of which some, or all, have been shuffled, and a few that never meant anything."""
    shuffled = random.choice([0.05, 0.3, 0.6, 1])
    count = len(columns[0])
    kept = [
        np.where(random.random(count) < shuffled, random.permutation(column), column)
        for column in columns
        if random.random() < 0.8
    ]
    return np.column_stack([*kept, random.integers(random.integers(2, 30), size=count)])

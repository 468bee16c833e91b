"""A made-up grocer's order log, for the demo and for tests."""

import numpy as np
import pandas as pd

from linkcast.arrays import Bools, Floats

_OPENING_DAY = np.datetime64("2024-01-01")  # A Monday.
_WEEKDAY_TRADE = np.array([0.8, 0.7, 0.8, 0.9, 1.3, 1.7, 0.8])
_FIRST_NAMES = """Alice Amir Ana Ben Carla Chen Dara Diego Elena Emeka Farah Felix Grace Hana Hugo
    Ines Ivan Jonas Kira Leo Lucia Maya Mei Noah Olga Omar Priya Rosa Sam Tomas Yuki Zoë"""
_LAST_NAMES = """Adams Baker Costa Diaz Evans Fischer Garcia Haddad Ito Jensen Khan Larsen Meyer
    Novak Okafor Patel Quinn Rossi Silva Tanaka Usman Varga Walsh Young"""
# Within an aisle, each product tends to lead to the next.
_AISLES = """
    espresso beans, filter coffee, paper filters, oat milk, biscotti, cocoa, decaf, cane sugar
    green tea, earl grey, chai, rooibos, honey, shortbread, lemon curd, ginger snaps
    bread flour, dried yeast, rye flour, butter, eggs, vanilla pods, dark chocolate, icing sugar
    spaghetti, passata, parmesan, olive oil, pesto, gnocchi, balsamic vinegar, risotto rice
    jasmine rice, soy sauce, tofu, miso, ramen, sesame oil, kimchi, nori
    granola, yoghurt, blueberries, bananas, porridge oats, maple syrup, peanut butter, orange juice
    sourdough, cheddar, chutney, brie, crackers, fig jam, olives, red wine
    tortillas, black beans, salsa, avocados, limes, chipotle paste, corn chips, lager
    red lentils, basmati rice, garam masala, coconut milk, naan, ghee, paneer, mango pickle
    chickpeas, tahini, pita, feta, couscous, harissa, dates, pistachios
    dish soap, sponges, laundry liquid, bin bags, kitchen roll, hand soap, candles, matches
    dog food, dog treats, chew toy, cat food, cat litter, catnip, bird seed, pet shampoo
"""


def shop_log(seed: int = 0, customers: int = 300, days: int = 182) -> pd.DataFrame:
    """A generated log of `customer, product, date`: about 15,000 purchases at the default size.

    Customers join and drift away, favour a few aisles and a weekday, come back for what they
    liked once it has run out, and move on to related products. Fashions come and go.
    """
    rng = np.random.default_rng(seed)
    aisles = [line.strip().split(", ") for line in _AISLES.strip().splitlines()]
    products = np.concatenate(aisles)
    aisle_of = np.repeat(np.arange(len(aisles)), [len(aisle) for aisle in aisles])
    tastes = rng.dirichlet(np.full(len(aisles), 0.2), customers)[:, aisle_of]
    tastes *= rng.lognormal(0, 0.7, len(products))
    baskets = _baskets(rng, _visits(rng, customers, days), tastes, aisle_of)
    day, customer, product = np.concatenate([np.zeros((3, 0), dtype=int), *baskets], axis=1)
    names, dates = _names(rng, customers), (_OPENING_DAY + day).astype("datetime64[us]")
    return pd.DataFrame({"customer": names[customer], "product": products[product], "date": dates})


def _names(rng: np.random.Generator, count: int) -> np.ndarray:
    names = [f"{first} {last}" for first in _FIRST_NAMES.split() for last in _LAST_NAMES.split()]
    rounds = range(1, count // len(names) + 2)
    namesakes = [
        name if n == 1 else f"{name} {n}" for n in rounds for name in rng.permutation(names)
    ]
    return np.array(namesakes[:count])


def _visits(rng: np.random.Generator, customers: int, days: int) -> Bools:
    """`[days, customers]`: who comes in when."""
    day = np.arange(days)[:, None]
    joins = rng.uniform(-0.7 * days, days, customers).clip(0).astype(int)
    active = (joins <= day) & (day < joins + rng.exponential(500, customers))
    usual_day = rng.choice(7, customers, p=_WEEKDAY_TRADE / _WEEKDAY_TRADE.sum())
    rhythm = _WEEKDAY_TRADE[day % 7] * np.where(day % 7 == usual_day, 3.0, 0.6)
    rate = rng.lognormal(np.log(0.085), 0.7, customers) * rhythm
    return active & ((rng.random(rate.shape) < rate) | ((day == joins) & (joins > 0)))


def _baskets(
    rng: np.random.Generator, visits: Bools, tastes: Floats, aisle_of: np.ndarray
) -> list[np.ndarray]:
    """For each day, `[3, purchases]`: the day, the customer and the product."""
    habits, baskets = np.zeros_like(tastes), []
    fashion, lasts = np.zeros(len(aisle_of)), rng.lognormal(np.log(8), 0.8, len(aisle_of))
    last_bought = np.full(tastes.shape, -np.inf)
    follows_previous = aisle_of == np.roll(aisle_of, 1)
    for day, present in enumerate(visits):
        shoppers = np.flatnonzero(present)
        habit = habits[shoppers]
        fashion = 0.98 * fashion + rng.normal(0, 0.16, len(fashion))
        related = np.roll(habit, 1, axis=1) * follows_previous
        run_out = -np.expm1((last_bought[shoppers] - day) / lasts)
        appeal = (0.1 * tastes[shoppers] + 0.003 + 0.3 * habit + 0.1 * related) * np.exp(fashion)
        appeal *= run_out
        bought = rng.random(appeal.shape) < 4 * appeal / appeal.sum(axis=1, keepdims=True)
        habits[shoppers] = 0.9 * habit + bought
        shopper, product = np.nonzero(bought)
        last_bought[shoppers[shopper], product] = day
        baskets.append(np.stack([np.full(len(product), day), shoppers[shopper], product]))
    return baskets

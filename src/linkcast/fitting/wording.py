"""A log's own words for its nodes, and lengths of time as a person would say them."""

from typing import NamedTuple, Self

from linkcast.data import Clock, Schema
from linkcast.data.names import stem

_SPANS = (("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1))
_SPELLED_OUT = {
    **dict.fromkeys(("stock", "sku", "prod", "asin"), "product"),
    **{"cust": "customer", "uid": "user", "iid": "item", "from": "sender", "to": "recipient"},
}
_ABBREVIATIONS = {"src", "dst", "dest", "tgt", "orig", "resp", "unnamed"}


class Noun(NamedTuple):
    one: str
    many: str

    @classmethod
    def of(cls, word: str) -> Self:
        if word.endswith("person"):
            return cls(word, word.removesuffix("person") + "people")
        if word.endswith("y") and word[-2:-1] not in "aeiou":
            return cls(word, word[:-1] + "ies")
        if word.endswith(("ss", "us", "x", "ch", "sh")):
            return cls(word, word + "es")
        return cls(word, word if word.endswith("s") else word + "s")

    def counted(self, count: int) -> str:
        return f"{count:,} {self.one if count == 1 else self.many}"


def nouns(schema: Schema) -> tuple[Noun, Noun]:
    """What the sources and the destinations are: customers, for a column named CustomerID."""
    src, dst = map(_word, schema.columns[:2])
    if schema.symmetric:
        return Noun.of(src if src and src == dst else "node"), Noun.of("partner")
    return Noun.of(src or "source"), Noun.of(dst if dst and dst != src else "destination")


def _word(column: str) -> str:
    """Empty where the name says nothing, as "u" and "0" don't."""
    words = (_SPELLED_OUT.get(word, word) for word in stem(column).split())
    return " ".join(x for x in words if x.isalpha() and len(x) > 2 and x not in _ABBREVIATIONS)


def counted(count: int, noun: str) -> str:
    return Noun.of(noun).counted(count)


def length_text(clock: Clock, ticks: int) -> str:
    """Exactly: "7 days", "3 months", "36 hours"."""
    if months := clock.span(ticks).months:
        return counted(months, "month") if months % 12 else counted(months // 12, "year")
    for unit, seconds in _SPANS if clock.dated else ():
        if ticks % (seconds * clock.scale) == 0:
            return counted(ticks // (seconds * clock.scale), unit)
    return _decimal(clock, ticks, "10g")


def rough_length(clock: Clock, ticks: float) -> str:
    """To the nearest of the largest unit that it holds: "9 days"."""
    for unit, seconds in _SPANS if clock.dated else ():
        # A day across a clock change is an hour short.
        if (amount := ticks / (seconds * clock.scale)) > 0.95:
            return counted(round(amount), unit)
    return _decimal(clock, ticks, "3g" if ticks < 1000 * clock.scale else "0f")


def ago(clock: Clock, ticks: float) -> str:
    if not ticks:
        return "today" if clock.whole_days else "just now"
    return f"{rough_length(clock, ticks)} ago"


def _decimal(clock: Clock, ticks: float, precision: str) -> str:
    unit, amount = "second" if clock.dated else "time unit", f"{ticks / clock.scale:,.{precision}}"
    return f"{amount} {unit}{'' if amount == '1' else 's'}"

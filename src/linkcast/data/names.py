"""The words that people name their columns with, and matching a name against them."""

import re


def _any_of(text: str) -> frozenset[str]:
    return frozenset(text.split())


SOURCE = _any_of("src source from sender origin u payer follower caller citing von orig")
DESTINATION = _any_of("""dst dest destination target tgt to receiver recipient v i payee followee
    callee cited nach resp""")
ACTOR = _any_of("""user uid customer cust client buyer shopper member visitor student reader
    listener viewer author editor player patient donor kunde cliente""")
ITEM = _any_of("""item iid product prod sku stock asin article movie film book isbn song track
    artist album video page subreddit course venue merchant game paper tag drug artikel produkt
    produit producto""")
RELATIVE = _any_of("next previous related similar parent child reference cites link friend other")
ENDS, DIRECTIONS = SOURCE | DESTINATION | ACTOR | ITEM, SOURCE | DESTINATION | RELATIVE
TIME_PARTS = ["year", "month", "day", "hour", "minute", "second"]
INSTANT = _any_of("""time timestamp ts t date datetime snapshot period step timestep epoch when at
    created since datum zeit uhrzeit fecha""")
TIME = INSTANT | _any_of("day week month year")
MEASURE = _any_of("""weight w rating score label quantity qty amount price value count sign total
    duration idx index unnamed""")
AMOUNT = _any_of("amount quantity qty price total revenue spend sales dollars units")
OUTCOME = _any_of("label click clicked y target outcome positive bought")
NODE = _any_of("id ids node nodes vertex name")

_ID_WORDS = _any_of("id ids code no nr num number key name node h")  # Zeek has id.orig_h.
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+")
KNOWN = ENDS | TIME | MEASURE | NODE  # Far likelier to be a column's name than an id.
_RUN_TOGETHER = re.compile(rf"(\w{{2,}}?)({'|'.join(_ID_WORDS - {'h'})}|date|time|s)")


def words(name: str) -> list[str]:
    """The words of a name: Customer ID, customerId and CUSTOMERID all give ["customer", "id"]."""
    return [part for word in _WORD.findall(name) for part in _parted(word.lower())]


def stem(name: str) -> str:
    """A name without its "id", "code" and the like."""
    return " ".join(word for word in words(name) if word not in _ID_WORDS) or name.lower()


def mentions(name: str, meanings: frozenset[str]) -> bool:
    return not meanings.isdisjoint(words(name))


def folded(name: str) -> str:
    """A name without what varies between exports: letter case, blanks and underscores."""
    return re.sub(r"[\s_]+", "", name).casefold()


def _parted(word: str) -> list[str]:
    parts = _RUN_TOGETHER.fullmatch(word)
    if word in KNOWN or not parts or not (parts[1] in KNOWN or parts[2] == "date"):
        return [word]
    return [parts[1]] if parts[2] == "s" else [parts[1], parts[2]]

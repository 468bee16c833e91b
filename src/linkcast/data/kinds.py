"""Whether sources and destinations are one kind of node or two."""

from linkcast.data.ids import IdColumn
from linkcast.data.names import ACTOR, DIRECTIONS, ITEM, NODE, mentions, words
from linkcast.data.rows import LogRows
from linkcast.data.schema import NO_DESTINATION
from linkcast.data.tables import Table


def decide_bipartite(
    table: Table, names: tuple[str, str], rows: LogRows, directed: bool, given: bool | None
) -> tuple[bool, str]:
    """Whether the log is bipartite, and the reason as a clause for the summary."""
    if given is not None or names[1] == NO_DESTINATION:
        return bool(given) or names[1] == NO_DESTINATION, "as asked"
    if "bipartite" in table.declared:
        return table.declared["bipartite"], "as the source says"
    bipartite, reason = _inferred(names, rows.src, rows.dst, directed)
    return bipartite, f"{reason} (--{'no-' * bipartite}bipartite overrides this)"


def _inferred(names: tuple, src: IdColumn, dst: IdColumn, directed: bool) -> tuple[bool, str]:
    others = [name for name in names if not mentions(name, ITEM)]
    if len(others) == 1 and (mentions(others[0], ACTOR) or not mentions(others[0], DIRECTIONS)):
        return True, "as the header says"  # `user, item` or `shop, product`; not `item, similar`.
    if not directed:
        return False, "as links are undirected"
    first, second = ({word for word in words(name) if word[1:].isalpha()} - NODE for name in names)
    if set(dst.texts).isdisjoint(src.texts):
        alike = first & second & (ACTOR | ITEM)  # from_user, to_user
        return (False, "as the header says") if alike else (True, "as no id is on both sides")
    # `person_id, org_id` are each counted from 1. `winner, loser` mix, but never meet themselves.
    if first and second and not first & second and not (first | second) & DIRECTIONS:
        loops = (src.texts[src.codes[: 10**6]] == dst.texts[dst.codes[: 10**6]]).any()
        shared = len(set(dst.texts).intersection(src.texts))
        mixed = 2 * shared > max(len(src.texts), len(dst.texts)) and not loops
        if not mixed and all(map(str.isdigit, [*src.texts[:1000], *dst.texts[:1000]])):
            return True, "as the header names two things, whose numbers overlap"
    return False, "as some ids are on both sides"

"""Whether sources and destinations are one kind of node or two."""

from linkcast.data.ids import IdColumn
from linkcast.data.names import ACTOR, DESTINATION, ITEM, RELATIVE, SOURCE, mentions, words


def infer_bipartite(
    names: tuple[str, str], src: IdColumn, dst: IdColumn, directed: bool
) -> tuple[bool, str]:
    """The decision, and its reason as a clause."""
    if _name_two_kinds(*names):
        return True, "as the header says"
    if not directed:
        return False, "as links are undirected"
    if not set(dst.texts).isdisjoint(src.texts):
        return False, "as some ids are on both sides"
    if _name_one_kind(*names):
        return False, "as the header says"
    return True, "as no id is on both sides"


def _name_two_kinds(first: str, second: str) -> bool:
    """`user, item` or `shop, product`, but not `item, similar_item` or `user, target`."""
    items = [mentions(name, ITEM) for name in (first, second)]
    other = second if items[0] else first
    if items[0] == items[1]:
        return False
    return mentions(other, ACTOR) or not mentions(other, SOURCE | DESTINATION | RELATIVE)


def _name_one_kind(first: str, second: str) -> bool:
    """`from_user, to_user` or `user1, user2`."""
    return bool(set(words(first)) & set(words(second)) & (ACTOR | ITEM))

"""Encoders: a node and a time in, an embedding out (Eq. 6)."""

from linkcast.models.stream.encoders.base import Blueprint, Encoder
from linkcast.models.stream.encoders.light import Light
from linkcast.models.stream.encoders.published import APAN, JODIE, TGAT, TGN, DySAT

ENCODERS: dict[str, type[Encoder]] = {
    "light": Light,
    "jodie": JODIE,
    "dysat": DySAT,
    "tgat": TGAT,
    "tgn": TGN,
    "apan": APAN,
}

__all__ = ["ENCODERS", "Blueprint", "Encoder"]

"""Encoders: a node or a pair and a time in, embeddings out (Eq. 6)."""

from linkcast.models.stream.encoders.base import AnyEncoder, Blueprint, Encoder, PairEncoder
from linkcast.models.stream.encoders.light import Light
from linkcast.models.stream.encoders.published import APAN, JODIE, TGAT, TGN, DySAT
from linkcast.models.stream.encoders.tpnet import TPNet

ENCODERS: dict[str, type[AnyEncoder]] = {
    "light": Light,
    "jodie": JODIE,
    "dysat": DySAT,
    "tgat": TGAT,
    "tgn": TGN,
    "apan": APAN,
    "tpnet": TPNet,
}

__all__ = ["ENCODERS", "AnyEncoder", "Blueprint", "Encoder", "PairEncoder"]

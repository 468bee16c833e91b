"""Candidate retrieval: many nodes from cheap generators, and a learned linear cut of them."""

from linkcast.retrieval.candidates import Candidates, Retrieval
from linkcast.retrieval.cut import Cut

__all__ = ["Candidates", "Cut", "Retrieval"]

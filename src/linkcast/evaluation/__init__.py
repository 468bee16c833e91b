"""Protocols that cannot leak, the back-test, and the papers' experiments."""

from linkcast.evaluation.backtesting import backtest
from linkcast.evaluation.compare import PROTOCOLS, evaluate
from linkcast.evaluation.protocol import Protocol
from linkcast.evaluation.verdict import Backtest

__all__ = ["PROTOCOLS", "Backtest", "Protocol", "backtest", "evaluate"]

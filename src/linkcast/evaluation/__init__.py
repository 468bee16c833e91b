"""Protocols that cannot leak, and the back-test."""

from linkcast.evaluation.backtesting import backtest
from linkcast.evaluation.compare import PROTOCOLS, evaluate
from linkcast.evaluation.protocol import Protocol
from linkcast.evaluation.verdict import Backtest

__all__ = ["PROTOCOLS", "Backtest", "Protocol", "backtest", "evaluate"]
